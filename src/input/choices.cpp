#include "gpucost/input/choices.hpp"

#include "gpucost/core/table.hpp"
#include "gpucost/input/settings.hpp"
#include "gpucost/planner/launch_terms.hpp"

namespace gpucost {
namespace {

template <class Enum>
std::vector<std::string_view> all_names() {
  const auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

std::vector<std::string_view> formats_that(bool tables::FormatsRow::* can) {
  std::vector<std::string_view> names;
  for (const tables::FormatsRow& row : tables::formats) {
    if (row.*can) names.push_back(row.format);
  }
  return names;
}

}  // namespace

std::vector<std::string_view> choices_of(Setting setting) {
  switch (setting) {
    case Setting::method: return all_names<Method>();
    case Setting::task: return names_in(tasks());
    case Setting::lora_targets: return all_names<LoraTargets>();
    case Setting::precision: return names_in(precisions());
    case Setting::load_dtype: return all_names<LoadDtype>();
    case Setting::optimizer: return all_names<Optimizer>();
    case Setting::framework: return names_in(trainers());
    case Setting::engine: return all_names<Engine>();
    case Setting::attention: return all_names<AttentionChoice>();
    case Setting::rollout_engine: return all_names<RolloutEngine>();
    case Setting::recompute: return all_names<Recompute>();
    case Setting::offload: return all_names<Offload>();
    case Setting::weights: return formats_that(&tables::FormatsRow::serves);
    case Setting::kv_cache: return formats_that(&tables::FormatsRow::caches);
    case Setting::vendor: return all_names<Vendor>();
    case Setting::pricing: return all_names<Pricing>();
    case Setting::memory_kind: return all_names<MemoryKind>();
    case Setting::emit: return all_names<Target>();
    case Setting::format: return all_names<OutputFormat>();
    default: return {};
  }
}

}  // namespace gpucost
