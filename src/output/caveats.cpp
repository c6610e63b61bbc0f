#include "gpucost/output/caveats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gpucost/core/readable.hpp"
#include "gpucost/output/plan_sections.hpp"

namespace gpucost {
namespace {

struct CaveatWords {
  std::string operator()(caveat::DerivedSpotPrice /*unused*/) const {
    return "Managed spot has no price list: this is EC2's spot price times SageMaker's usual markup.";
  }
  std::string operator()(caveat::StalePrice price) const {
    return fmt::format("The price is {}; `gpucost prices import` brings in newer ones.",
                       price.undated ? "undated" : "more than six months old");
  }
  std::string operator()(caveat::RetiredInstance retired) const {
    return fmt::format("{} is retired.", retired.instance);
  }
  std::string operator()(caveat::DoubtfulPrice price) const {
    return price.is_spot ? "This spot quote is old or implausibly low; no better one matches."
                         : "This instance has a list price, but is sold only as spot or flex-start.";
  }
  std::string operator()(caveat::NeedsPort port) const {
    constexpr std::array software{"CUDA", "AMD's ROCm", "Intel's Gaudi software", "AWS Neuron",
                                  "XLA (JAX, MaxText)"};
    return fmt::format("{} needs {}, not CUDA. Few runs measure it, so its range is wider.", port.gpu,
                       software.at(static_cast<std::size_t>(port.stack)));
  }
  std::string operator()(const caveat::OtherTrainer& other) const {
    return fmt::format("On {}, {} is estimated as {}.", other.gpu, other.asked->name, other.used->name);
  }
  std::string operator()(const caveat::NotNative& emulated) const {
    return fmt::format("{} does not run {} with {} natively.", emulated.gpu,
                       emulated.software.precision->name, emulated.software.trainer->name);
  }
  std::string operator()(caveat::ThinEvidence thin) const {
    return fmt::format("{}, so the range is wider. A pilot would narrow it.",
                       thin.has_images ? "Few measured runs have images" : "No measured run has a teacher");
  }
  std::string operator()(caveat::TowersLeftOut towers) const {
    if (towers.takes_images)
      return "This is text alone, with no vision or audio tower. Give --images if the rows have any.";
    return "Only the language model is counted; the vision and audio towers are left out.";
  }
  std::string operator()(caveat::UnmeasuredArchitecture /*unused*/) const {
    return "No measured run has this architecture, so the range is wider.";
  }
  std::string operator()(caveat::PastContext past) const {
    return fmt::format("The sequences are longer than the model's context of {}.", past.context);
  }
  std::string operator()(caveat::IdleGpus gpus) const {
    return fmt::format("The job uses {} of the {} that are billed.", gpus.used, counted(gpus.billed, "GPU"));
  }
  std::string operator()(caveat::MinimumTerm least) const {
    return fmt::format("It is sold for at least {}.", readable(least.term));
  }
  std::string operator()(caveat::WholeDays /*unused*/) const {
    return "It is sold in prepaid capacity blocks of whole days.";
  }
  std::string operator()(caveat::Commitment commitment) const {
    return fmt::format("This rate commits you to {} over its term, used or not.",
                       readable(commitment.amount));
  }
  std::string operator()(caveat::NeedsCheckpoints checkpoints) const {
    return fmt::format("Spot works only with checkpoints: write one every {}.",
                       readable(checkpoints.interval));
  }
  std::string operator()(const caveat::UnpricedItems& unpriced) const {
    std::string items;
    for (const std::string_view item : unpriced.bill_items) items += replace_all(item, "_", " ") + ", ";
    return fmt::format("Not priced: {}data transfer and tax. A price does not prove capacity.", items);
  }
  std::string operator()(const caveat::Calibrated& pilots) const {
    std::vector<std::string> runs;
    runs.reserve(pilots.runs.size());
    for (const auto& [model, gpu, gpus, weight] : pilots.runs)
      runs.push_back(fmt::format("{:.40} on {} × {} counts {:.0f}%", model, gpus, gpu, 100 * weight));
    return fmt::format("Calibrated by {}, by likeness to this job: {}.",
                       counted(static_cast<double>(pilots.all), "pilot"), fmt::join(runs, "; "));
  }
  std::string operator()(caveat::FewestGpus fewest) const {
    return fmt::format(
        "The files give no GPU count. Of 1, 2, 4 and so on, {} is the fewest on which it fits.",
        fewest.count);
  }
  std::string operator()(caveat::UnmeasuredRecipe /*unused*/) const {
    return "No measured run has a base in this format or --trained-layers. A pilot would check "
           "this.";
  }
  std::string operator()(caveat::OneOfSeveralRuns several) const {
    return fmt::format(
        "This is one of the job's {}, with its part of any budget and deadline. `gpucost estimate` adds them "
        "up.",
        counted(several.runs, "run"));
  }
  std::string operator()(caveat::UncheckedRollouts /*unused*/) const {
    return "No measurement checks the memory of an engine beside a trainer. Rewards are taken to be quick "
           "rules: reward models, tools and long validations are not priced.";
  }
  std::string operator()(caveat::GuessedCompletions guess) const {
    return fmt::format(
        "The completions' length is a guess, so the range reaches to their cap of {}. --output-len would "
        "narrow it.",
        with_commas(guess.cap));
  }
  std::string operator()(const caveat::AsyncIsFaster& async) const {
    return fmt::format(
        "With --async these GPUs take {} for {}, but it trains on older rollouts, which changes what is "
        "learned.",
        readable(async.plan.time.expected), cost_of(async.plan));
  }
  std::string operator()(const caveat::Tie& tie) const {
    if (tie.cheapest)
      return fmt::format("A tie, within the estimate's error, costs less: {}.", summary_of(*tie.cheapest));
    return fmt::format("A tie: {} within {} of the pick, less than the estimate's error.",
                       counted(static_cast<double>(tie.plans), "other plan"), percent(tie.margin));
  }
  std::string operator()(const caveat::CapHoldsBack& held) const {
    return fmt::format("The cap of {} holds this back: --max-gpus {} allows {}.", counted(held.cap, "GPU"),
                       held.beyond.gpus(), summary_of(held.beyond));
  }
  std::string operator()(const caveat::BatchHoldsBack& held) const {
    return fmt::format("The batch of {} holds this back: --global-batch {} allows {}, but changes training.",
                       held.batch, held.larger, summary_of(held.beyond));
  }
  std::string operator()(const caveat::SoonerForLess& sooner) const {
    return fmt::format("Within a month it buys {}: {}.", readable(sooner.tokens), summary_of(sooner.plan));
  }
  std::string operator()(caveat::UnmeasuredServing serving) const {
    return fmt::format("No serving run measures {}, so its range is wider.", serving.gpu);
  }
  std::string operator()(const caveat::WidenedWeights& weights) const {
    return fmt::format("{} has no {} arithmetic, so the weights are widened as they are read.", weights.gpu,
                       name_of(weights.format));
  }
  std::string operator()(caveat::EvenArrivals /*unused*/) const {
    return "Requests are taken to arrive evenly. Not priced: disks, data transfer and tax.";
  }
  std::string operator()(const caveat::HoldsPartitions& held) const {
    return fmt::format("The endpoint holds {} of {}.", counted(held.count, "partition"), held.partition);
  }
};

}  // namespace

std::vector<std::string> notes_of(const Caveats& caveats) {
  std::vector<std::string> notes;
  notes.reserve(caveats.size());
  for (const Caveat& caveat : caveats) notes.push_back(std::visit(CaveatWords{}, caveat));
  return notes;
}

}  // namespace gpucost
