#pragma once

#include <nlohmann/json.hpp>

#include "gpucost/io/json.hpp"
#include "gpucost/output/assumptions.hpp"

// The JSON that scripts rely on; docs/json.md describes it. Only source files that build JSON include this.
namespace gpucost {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T>
Json in_unit(const std::optional<T>& value, T unit) {
  return value ? Json(value->in(unit)) : Json();
}

template <class T>
Json in_unit(const Range<T>& range, T unit) {
  return object_of(
      {{"low", range.low.in(unit)}, {"expected", range.expected.in(unit)}, {"high", range.high.in(unit)}});
}

// A setting's value: a number or a boolean where the text is one.
Json typed_value(Setting setting, const std::string& text);

Json model_json(const Model& model);
Json model_json(const Job& job);
Json job_json(const Job& job, const Plan* plan);
Json assumptions_json(const std::vector<Assumption>& assumptions);
Json rental_json(const Machine& machine, int gpus, int nodes, std::optional<Price> price);
Json plan_json(const Plan& plan);

// With the breakdowns and the outlook.
Json detailed_plan_json(const Plan& plan, const Outlook& outlook);

}  // namespace gpucost
