#include "gpucost/planner/plan.hpp"

namespace gpucost {

Cluster cluster_of(const Machine& machine, int gpus) {
  return {machine.hardware.topology, gpus, machine.host_memory()};
}

Rental rental_of(const Machine& machine, int gpus) {
  return {.cloud = machine.cloud(),
          .pricing = machine.offer ? machine.offer->pricing : Pricing::on_demand,
          .price = machine.price_of(gpus).value_or(gpus * usd / hour),
          .nodes = machine.limits().rented(machine.nodes_for(gpus)),
          .gpus = gpus,
          .min_term = machine.limits().min_term};
}

Plan make_plan(const Request& request, Evaluator& evaluator, const Machine& machine, const Layout& layout) {
  constexpr double low = 0.1;
  constexpr double high = 0.9;
  const Job& job = request.job;
  const int gpus = layout.all_gpus();
  const Estimate estimate = evaluator.estimate(machine.hardware.topology, layout);
  const Seconds step = estimate.step.total();
  Spread spread = evaluator.spread(estimate.step);
  // Completions of unknown length may all run to the cap, or be as much shorter than the guess.
  if (const auto& rollouts = estimate.rollouts) {
    const double reach = std::log(std::max(1.0, rollouts->at_the_cap)) / std::log(high / low);
    spread = {.slow = spread.slow + reach, .fast = std::hypot(spread.fast, reach)};
  }
  // The fast end of the range stops at the hardware's peak.
  spread.fast =
      std::clamp(std::log(step / evaluator.step_at_peak(gpus)) / std::log(high / low), 0.0, spread.fast);

  const TokenRate rate = job.tokens_per_step() / step;
  const bool host_has_room = fits_host(estimate.memory, cluster_of(machine, gpus));
  const double memory_spread = evaluator.memory_spread(estimate.memory);
  Plan plan{.machine = machine,
            .software = evaluator.software(),
            .estimate = estimate,
            .fits = estimate.memory.fits() && host_has_room,
            .chance_of_fitting = host_has_room ? chance_of_fitting(estimate.memory, memory_spread) : 0,
            .needed = needed_range(estimate.memory, memory_spread),
            .spread = spread,
            .utilisation = evaluator.utilisation(step, gpus),
            .rate = {rate / spread.factor(high), rate, rate / spread.factor(low)},
            .step = {step * spread.factor(low), step, step * spread.factor(high)},
            .bill = Bill(payload_of(evaluator.setup().workload), rental_of(machine, gpus), request.billing,
                         openness_of(evaluator, gpus))};
  const auto tokens = job.tokens();
  if (!tokens) return plan;

  plan.spread = spread = spread.widened(1 + job.amount.error);
  const Bill& bill = plan.bill;
  plan.training = *tokens / rate;
  const auto time_at = [&](double quantile) { return bill.wall_time(plan.training, spread, quantile); };
  const Range<Seconds> once{time_at(low), bill.timeline(plan.training).total(), time_at(high)};
  const Seconds judged = request.goal.confidence == high ? once.high : time_at(request.goal.confidence);
  const auto [runs, rounds] = plan.repeats = request.repeats;
  plan.time = {rounds * once.low, rounds * once.expected, rounds * once.high};
  plan.cost = {runs * bill.cost(once.low), runs * bill.cost(once.expected), runs * bill.cost(once.high)};
  plan.judged_time = rounds * judged;
  plan.judged_cost = runs * bill.cost(judged);
  return plan;
}

std::optional<Plan> plan_on(const Request& request, Evaluator& evaluator, const Machine& machine, int gpus) {
  SearchEffort unused;
  const auto layout = best_layout(evaluator, cluster_of(machine, gpus), unused);
  return layout ? std::optional(make_plan(request, evaluator, machine, *layout)) : std::nullopt;
}

std::vector<Plan> scaling_of(const Inquiry& inquiry, const Plan& plan) {
  constexpr int doublings = 3;
  Evaluator evaluator = inquiry.grounds.evaluator(inquiry.job, plan.machine.hardware.accelerator);
  std::vector<Plan> plans;
  for (int shift = -doublings; shift <= doublings; ++shift) {
    const double gpus = std::ldexp(plan.gpus(), shift);
    if (gpus != std::floor(gpus) || gpus > most_gpus || !plan.machine.can_supply(static_cast<int>(gpus)))
      continue;
    const auto scaled = shift == 0 ? plan : plan_on(inquiry, evaluator, plan.machine, static_cast<int>(gpus));
    if (scaled && (shift == 0 ? scaled->fits : scaled->chance_of_fitting >= likely)) plans.push_back(*scaled);
  }
  return plans;
}

Verdict verdict_on(const Plan& plan, const Goal& goal) {
  if (!plan.meets(goal)) return Verdict::no;
  return goal.budget && !plan.is_priced() ? Verdict::cannot_tell : Verdict::yes;
}

}  // namespace gpucost
