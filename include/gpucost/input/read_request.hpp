#pragma once

#include "gpucost/input/stored_files.hpp"
#include "gpucost/planner/request.hpp"

// Each of these adds the defaults that it uses to the settings, as assumptions.
namespace gpucost {

// A GPU, cloud or instance that the catalog lacks.
class NotInCatalog : public Problem {
 public:
  explicit NotInCatalog(const Problem& problem) : Problem(problem) {}
};

PriceTerms read_price_terms(const Settings& settings, PriceChoice choice);

bool names_hardware(const Settings& settings);

HardwareChoice read_hardware(Settings& settings, const Catalog& catalog,
                             PriceChoice choice = PriceChoice::cheapest);
Request read_request(Settings& settings, StoredFiles& files, PriceChoice choice = PriceChoice::cheapest);

Goal read_goal(Settings& settings);
Repeats read_repeats(const Settings& settings);

// For the commands that do not search the whole catalog.
Request read_request_on_named_hardware(Settings& settings, StoredFiles& files);

}  // namespace gpucost
