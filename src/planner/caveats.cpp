#include "gpucost/planner/caveats.hpp"

#include <algorithm>
#include <functional>

#include "gpucost/core/dates.hpp"
#include "gpucost/planner/billing/bill_lines.hpp"

namespace gpucost {
namespace {

void add_context_caveat(Caveats& caveats, const Model& model, double length) {
  if (model.max_length > 0 && length > model.max_length)
    caveats.emplace_back(caveat::PastContext{model.max_length});
}

void add_pilots(Caveats& caveats, std::span<const Pilot> pilots, const Likeness& job) {
  constexpr std::size_t most_named = 3;
  caveat::Calibrated calibrated{.all = pilots.size()};
  for (const Pilot& pilot : pilots) {
    const double weight = pilot.measured ? relevance(pilot.run, job) : memory_relevance(pilot.run, job);
    calibrated.runs.push_back({pilot.model, pilot.run.gpu, pilot.gpus, weight});
  }
  std::ranges::stable_sort(calibrated.runs, std::greater{}, &caveat::Calibrated::Run::weight);
  calibrated.runs.resize(std::min(most_named, pilots.size()));
  caveats.emplace_back(std::move(calibrated));
}

void add_terms(Caveats& caveats, const Plan& plan, const Outlook& outlook) {
  const Rental& rental = plan.bill.rental();
  const bool is_spot = rental.pricing == Pricing::spot;
  const int rented = rental.nodes * plan.machine.gpus_sold();
  if (rental.cloud != nullptr && rented > plan.gpus())
    caveats.emplace_back(caveat::IdleGpus{.used = plan.gpus(), .billed = rented});
  if (rental.min_term > plan.time.expected) caveats.emplace_back(caveat::MinimumTerm{rental.min_term});
  if (rental.pricing == Pricing::capacity_block) caveats.emplace_back(caveat::WholeDays{});
  if (outlook.commitment) caveats.emplace_back(caveat::Commitment{*outlook.commitment});
  if (outlook.doubtful_price) caveats.emplace_back(caveat::DoubtfulPrice{is_spot});
  if (is_spot && plan.is_timed())
    caveats.emplace_back(caveat::NeedsCheckpoints{std::min(plan.bill.checkpoint_interval(), plan.training)});
}

// It changes what is learned, so it is never picked unasked.
void offer_async(Caveats& caveats, const Inquiry& inquiry, const Plan& plan) {
  constexpr double clearly_less = 0.9;
  const auto& rollouts = inquiry.job.rollouts;
  if (!rollouts || rollouts->async || rollouts->engine == RolloutEngine::hf || plan.gpus() == 1 ||
      !plan.fits || !plan.is_timed())
    return;
  Request async = static_cast<const Request&>(inquiry);
  async.job.rollouts.value().async = true;
  Evaluator evaluator = inquiry.grounds.evaluator(async.job, plan.machine.hardware.accelerator);
  const auto faster = plan_on(async, evaluator, plan.machine, plan.gpus());
  if (faster && faster->chance_of_fitting >= likely && faster->training < clearly_less * plan.training)
    caveats.emplace_back(caveat::AsyncIsFaster{*faster});
}

}  // namespace

void add_price_caveats(Caveats& caveats, const Machine& machine, std::chrono::sys_days today) {
  if (!machine.offer) return;
  const Offer& offer = *machine.offer;
  if (offer.derived && offer.pricing == Pricing::spot) caveats.emplace_back(caveat::DerivedSpotPrice{});
  if (is_stale(offer.date, today) && !(offer.from_user && offer.date.empty()))
    caveats.emplace_back(caveat::StalePrice{.undated = offer.date.empty()});
  if (machine.instance != nullptr && machine.instance->retired)
    caveats.emplace_back(caveat::RetiredInstance{machine.instance->name});
}

void add_job_caveats(Caveats& caveats, const Job& job, const Plan& plan) {
  const Accelerator& chip = plan.machine.hardware.accelerator;
  const Trainer* asked = job.software.trainer;
  if (!chip.runs_cuda())
    caveats.emplace_back(caveat::NeedsPort{.gpu = chip.name, .stack = chip.generation->stack});
  if (asked != nullptr && asked != plan.software.trainer) {
    caveats.emplace_back(
        caveat::OtherTrainer{.gpu = chip.name, .asked = asked, .used = plan.software.trainer});
  } else if (!runs_natively(job, chip)) {
    caveats.emplace_back(caveat::NotNative{.gpu = chip.name, .software = plan.software});
  }
  if (job.model->has_towers && !job.images)
    caveats.emplace_back(caveat::TowersLeftOut{.takes_images = job.model->vision != nullptr});
  if (job.images || job.teacher)
    caveats.emplace_back(caveat::ThinEvidence{.has_images = job.images.has_value()});
  if (job.quantised_base.value_or(Format::fp8) != Format::fp8 || job.trained_layer_share < 1)
    caveats.emplace_back(caveat::UnmeasuredRecipe{});
  if (job.rollouts && job.rollouts->completion_is_guessed)
    caveats.emplace_back(caveat::GuessedCompletions{job.rollouts->cap});
  if (job.rollouts) caveats.emplace_back(caveat::UncheckedRollouts{});
  if (job.model->novel) caveats.emplace_back(caveat::UnmeasuredArchitecture{});
  add_context_caveat(caveats, *job.model, job.lengths.limit);
}

void add_plan_caveats(Caveats& caveats, const Inquiry& inquiry, const Plan& plan, const Outlook& outlook) {
  add_price_caveats(caveats, plan.machine, inquiry.grounds.today);
  if (inquiry.shared_by.runs > 1) caveats.emplace_back(caveat::OneOfSeveralRuns{inquiry.shared_by.runs});
  offer_async(caveats, inquiry, plan);
  add_job_caveats(caveats, inquiry.job, plan);
  if (const auto pilots = inquiry.grounds.pilots; !pilots.empty())
    add_pilots(caveats, pilots, likeness_of(inquiry.job, plan.machine.hardware.accelerator));
  add_terms(caveats, plan, outlook);
  if (!plan.is_priced() || !plan.is_timed()) return;
  caveat::UnpricedItems unpriced;
  for (const BillLine& line : bill_lines(plan)) {
    if (!line.rate) unpriced.bill_items.push_back(line.item);
  }
  caveats.emplace_back(std::move(unpriced));
}

Caveats hosting_caveats(const Service& service, const Machine& machine, std::chrono::sys_days today) {
  const Accelerator& chip = machine.hardware.accelerator;
  Caveats caveats;
  add_price_caveats(caveats, machine, today);
  if (!chip.runs_cuda()) caveats.emplace_back(caveat::UnmeasuredServing{chip.name});
  // Only a format that some GPU multiplies in raises the hope of faster GEMMs.
  const auto multiplies = [&](const Accelerator& any) { return any.peak(service.weights).has_value(); };
  if (widening_cost(service.weights) && !multiplies(chip) && std::ranges::any_of(accelerators(), multiplies))
    caveats.emplace_back(caveat::WidenedWeights{.gpu = chip.name, .format = service.weights});
  if (service.model->has_towers) caveats.emplace_back(caveat::TowersLeftOut{});
  add_context_caveat(caveats, *service.model, service.input_len + service.output_len);
  caveats.emplace_back(caveat::EvenArrivals{});
  return caveats;
}

}  // namespace gpucost
