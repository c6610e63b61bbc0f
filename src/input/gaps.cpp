#include "gpucost/input/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpucost/input/read_request.hpp"

#include "gpucost/input/read_images.hpp"
#include "gpucost/input/read_rollouts.hpp"

namespace gpucost {
namespace {

using enum Gap::Blocks;

std::vector<Gap> lacking_facts(const Settings& settings, Needs needs, StoredFiles& files) {
  std::vector<Gap> gaps;
  const auto model = settings.text(Setting::model);
  if (!model && !settings.has(Setting::params)) gaps.push_back({"no model is given", "", {Setting::model}});
  const auto found = model ? files.model(*model) : nullptr;
  if (const auto lacking = found ? lacking_for_images(settings, *found) : std::nullopt) {
    gaps.push_back({*lacking == Setting::images
                        ? "the images in a row are not given; --images 0 is text alone"
                        : "the size of the images is not given",
                    "",
                    {*lacking}});
  }
  if (model && settings.kind(Setting::model) <= Origin::Kind::file && !found) {
    gaps.push_back(
        {fmt::format("the model {:.100} is not a preset or cached; give its config.json, or --params",
                     *model),
         settings.origin(Setting::model).where,
         {Setting::model}});
  }
  const bool has_rows = settings.has(Setting::examples) || settings.has(Setting::max_examples);
  const bool has_tokens = settings.has(Setting::tokens) || settings.has(Setting::steps) ||
                          (settings.has(Setting::max_steps) && !settings.has(Setting::examples));
  if (needs.data && !has_tokens && !has_rows) {
    if (has_rollouts(settings))
      gaps.push_back({"the amount of training is not given (--steps, or --examples for the prompts)",
                      "",
                      {Setting::steps, Setting::examples},
                      amount});
    else
      gaps.push_back({"the amount of data is not given (--tokens, or --examples with --mean-len)",
                      "",
                      {Setting::tokens},
                      amount});
  }
  if (has_rollouts(settings)) {
    std::ranges::move(lacking_for_rollouts(settings, needs), std::back_inserter(gaps));
  } else if (needs.data && !has_tokens && has_rows && !settings.has(Setting::mean_len)) {
    gaps.push_back(
        {"rows need their mean length; a length limit is not a mean", "", {Setting::mean_len}, amount});
  }
  const bool pads =
      settings.on(Setting::pad_to_limit).value_or(false) && !settings.on(Setting::packing).value_or(false);
  if (needs.data && pads && settings.has(Setting::tokens) && !settings.has(Setting::mean_len))
    gaps.push_back({"rows are padded to the limit, so the work depends on their mean length",
                    settings.origin(Setting::pad_to_limit).where,
                    {Setting::mean_len},
                    amount});
  if (needs.hardware && !names_hardware(settings))
    gaps.push_back({"no GPU type or instance is named", "", {Setting::gpu}, everything});
  return gaps;
}

}  // namespace

void erase_amount(Settings& settings) {
  for (const Setting amount :
       {Setting::examples, Setting::tokens, Setting::steps, Setting::max_steps, Setting::max_examples})
    settings.erase(amount);
}

std::vector<Gap> all_gaps(const std::vector<Gap>& of_files, const Settings& settings, Needs needs,
                          StoredFiles& files) {
  std::vector<Gap> gaps = of_files;
  for (Gap& gap : lacking_facts(settings, needs, files)) {
    const auto covers = [&](const Gap& known) {
      return std::ranges::count(known.settled_by, gap.settled_by.front()) > 0 ||
             (known.blocks == everything && gap.blocks == everything);
    };
    if (std::ranges::none_of(of_files, covers)) gaps.push_back(std::move(gap));
  }
  return gaps;
}

}  // namespace gpucost
