#pragma once

#include <string_view>

#include "gpucost/input/jobfile/fragment.hpp"

// The deep configs that verl and NeMo RL load with OmegaConf.
namespace gpucost::formats {

// With each value such as ${policy.precision} replaced by the one that it names, where there is one.
Node with_references_resolved(Node document);

// Lists each key, at any depth, that no reader has marked and whose dotted path the schema does not call
// harmless. Nothing in a section that is switched off counts.
void account_paths(Fragment& fragment, const Node& map, std::string_view schema,
                   const std::string& above = "");

// Gives the fragment its GPUs, from those that train and any that only generate.
struct Pool {
  double nodes = 0;
  double gpus_per_node = 0;
  [[nodiscard]] double gpus() const { return nodes * gpus_per_node; }
};
void state_pools(Fragment& fragment, const Node& place, Pool training, Pool generating);

}  // namespace gpucost::formats
