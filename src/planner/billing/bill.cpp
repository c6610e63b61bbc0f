#include "gpucost/planner/billing/bill.hpp"

#include "gpucost/core/bisect.hpp"
#include "gpucost/planner/billing/allowances.hpp"

namespace gpucost {
namespace {

using enum Allowance;

Seconds compile_time(Compilation compilation) {
  if (compilation == Compilation::whole_graph) return allowance(graph_compile) * minute;
  return compilation == Compilation::kernels ? allowance(torch_compile) * minute : Seconds{};
}

// From 0 to 1. A large run breaks more often, and its team has taken more care over its layout.
double largeness(const Rental& rental) { return rental.gpus / (rental.gpus + allowance(large_run)); }

// Spot nodes add to the GPUs' own failures, and are replaced by a whole new start.
Hazard hazard_of(const Rental& rental, const BillingOptions& options, Seconds checkpoint, Seconds startup) {
  const double failures = rental.gpus / allowance(gpu_hours_per_failure);
  const double per_node =
      options.time_between_reclaims ? hour / *options.time_between_reclaims : allowance(spot_interruptions);
  const double reclaims = rental.pricing == Pricing::spot ? rental.nodes * per_node : 0;
  return {.mean_time_between = hour / (failures + reclaims),
          .checkpoint = checkpoint,
          .restart = (failures * allowance(restart) * minute + reclaims * startup) / (failures + reclaims)};
}

}  // namespace

Payload payload_of(const Workload& workload) {
  return {.parameters = total_parameters(workload.model()),
          .trained_parameters = workload.trainable().parameters(workload.model()),
          // A rollout engine compiles its kernels and captures its graphs as it starts.
          .compilation = std::max(
              workload.stack.compilation,
              workload.sampling && workload.sampling->has_graphs ? Compilation::kernels : Compilation::none)};
}

Bill::Bill(const Payload& payload, const Rental& rental, const BillingOptions& options, Openness openness,
           const Shortfalls& shortfalls)
    : rental_(rental),
      layout_{
          openness.layout * shortfalls[Shortfall::layout],
          std::lerp(shortfalls[Shortfall::layout_spread], shortfalls[Shortfall::spread], largeness(rental))},
      optimism_(openness.layout * shortfalls[Shortfall::optimism]),
      trainer_spread_(std::lerp(1.0, shortfalls[Shortfall::trainer], openness.trainer)),
      evaluation_{allowance(evaluation), allowance(evaluation_spread)},
      idle_{shortfalls[Shortfall::idle] * largeness(rental), shortfalls[Shortfall::spread]},
      idle_duration_(allowance(idle_duration) * hour) {
  if (options.evaluation_share) evaluation_ = {.share = *options.evaluation_share};
  if (options.idle_share) {
    idle_ = {.share = *options.idle_share};
    idle_duration_ = {};
  }
  constexpr Bytes published_weight = size_of(Format::bf16);
  constexpr Bytes checkpointed_weight = 3 * size_of(Format::fp32);  // with Adam's two moments
  const Bytes weights = payload.parameters * published_weight;
  const Bandwidth transfer_rate = rental.nodes * allowance(transfer) * GB / second;
  const Seconds provision = rental.cloud != nullptr ? allowance(provisioning) * minute : Seconds{};
  startup_ = options.startup.value_or(provision + std::log2(rental.nodes) * allowance(rendezvous) * minute +
                                      weights / transfer_rate + compile_time(payload.compilation));
  upload_ = payload.trained_parameters * published_weight / transfer_rate;
  stored_ = payload.trained_parameters * checkpointed_weight;
  const Seconds write = allowance(checkpoint_pause) * second +
                        stored_ / (rental.nodes * allowance(checkpoint_write) * GB / second);
  hazard_ = hazard_of(rental, options, write, startup_);
  interval_ = best_checkpoint_interval(hazard_);
  least_stretch_ = 1 + run_under(hazard_, interval_, interval_).lost / interval_;
  // A new checkpoint is written before the old one goes.
  disk_ = options.disk ? rental.nodes * *options.disk
                       : rental.nodes * allowance(system_disk) * GB + weights + 2 * stored_;
}

std::optional<Price> Bill::disk_price() const {
  if (rental_.cloud == nullptr || !rental_.cloud->disk) return std::nullopt;
  return *rental_.cloud->disk * disk_;
}

std::optional<Price> Bill::storage_price() const {
  if (rental_.cloud == nullptr || !rental_.cloud->storage) return std::nullopt;
  return *rental_.cloud->storage * stored_;
}

// A short run is watched to its end.
double Bill::idle_share(Seconds working) const {
  return working > Seconds{} ? idle_.share * (working / (working + idle_duration_)) : 0;
}

Timeline Bill::timeline(Seconds training) const {
  Timeline timeline;
  timeline[Period::training] = training;
  timeline[Period::optimism] = optimism_ * timeline.total();
  timeline[Period::untuned_layout] = layout_.share * timeline.total();
  timeline[Period::evaluation] = evaluation_.share * timeline.total();
  const Seconds working = timeline.total();
  const InterruptedRun run = run_under(hazard_, working, interval_);
  timeline[Period::checkpoints] = run.checkpoints;
  timeline[Period::interruptions] = run.lost;
  timeline[Period::idle] = idle_share(working) * working;
  timeline[Period::startup] = startup_;
  timeline[Period::upload] = upload_;
  return timeline;
}

// Solves time = work x (stretch + idle_share(work)), which is a quadratic.
Seconds Bill::most_training(Seconds time) const {
  if (time <= Seconds{}) return time;
  const auto work_under = [&](double stretch) {
    const double half = (1 - stretch * (idle_duration_ / time)) / 2;
    const double slope = stretch + idle_.share;
    return time * (half + std::sqrt(half * half + slope * (idle_duration_ / time))) / slope;
  };
  const Seconds broken = work_under(least_stretch_);
  const Seconds working = broken >= interval_ ? broken : std::min(interval_, work_under(1));
  return working / ((1 + optimism_) * (1 + layout_.share) * (1 + evaluation_.share));
}

// The risks are independent, so their effects on the log of the time add in quadrature.
Seconds Bill::wall_time(Seconds training, Spread spread, double quantile) const {
  constexpr double logistic_per_deviation = 0.583;  // matches a normal law at the 90th percentile
  const Timeline usual = timeline(training);
  const Seconds expected = usual.total();
  const double log_odds = std::log(quantile / (1 - quantile));
  const auto effect_of = [&](Seconds part, double its_spread) {
    return std::log1p((std::pow(its_spread, log_odds / std::log(9)) - 1) * (part / expected));
  };
  const Seconds tuning = usual[Period::untuned_layout] + usual[Period::optimism];
  const Seconds deviation =
      run_under(hazard_, training + tuning + usual[Period::evaluation], interval_).deviation;
  double sum = 0;
  for (const double effect :
       {std::log(timeline(training * for_a_team(spread).factor(quantile)).total() / expected),
        effect_of(startup_, allowance(startup_spread)), effect_of(tuning, layout_.spread),
        effect_of(usual[Period::evaluation], evaluation_.spread),
        effect_of(usual[Period::idle], idle_.spread),
        std::log1p(logistic_per_deviation * std::abs(log_odds) * (deviation / expected))})
    sum += effect * effect;
  return expected * std::exp(std::copysign(std::sqrt(sum), log_odds));
}

Seconds billed_time(const Rental& rental, Seconds wall_time) {
  if (rental.cloud == nullptr) return wall_time;
  const Seconds step = rental.pricing == Pricing::capacity_block ? day : rental.cloud->billing_step;
  return std::max({std::ceil(wall_time / step) * step, rental.cloud->billing_minimum, rental.min_term});
}

Dollars cost_of_holding(const Rental& rental, Bytes disk, Seconds wall_time) {
  const StoragePrice disk_rate =
      rental.cloud != nullptr ? rental.cloud->disk.value_or(StoragePrice{}) : StoragePrice{};
  return rental.price * billed_time(rental, wall_time) + disk_rate * disk * wall_time;
}

Dollars Bill::cost(Seconds wall_time) const {
  return cost_of_holding(rental_, disk_, wall_time) + storage_price().value_or(Price{}) * wall_time;
}

Seconds Bill::affordable_time(Dollars budget) const {
  return last_where(Seconds{}, budget / rental_.price + second,
                    [&](Seconds time) { return cost(time) <= budget; });
}

double chance_within(const Bill& bill, Seconds training, Spread spread, Seconds limit) {
  constexpr double tail = 1e-4;
  const double chance = last_where(
      tail, 1 - tail, [&](double quantile) { return bill.wall_time(training, spread, quantile) <= limit; });
  return chance == tail ? 0 : chance;
}

}  // namespace gpucost
