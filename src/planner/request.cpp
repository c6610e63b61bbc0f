#include "gpucost/planner/request.hpp"

#include <algorithm>
#include <cmath>

#include "gpucost/planner/machines.hpp"

namespace gpucost {
namespace {

std::optional<refusal::CannotRun> first_incapable(std::span<const Machine> machines, const Job& job) {
  for (const Machine& machine : machines) {
    const Accelerator& chip = machine.hardware.accelerator;
    if (const auto obstacle = why_impossible(job, chip)) {
      return refusal::CannotRun{.obstacle = *obstacle,
                                .gpu = chip.name,
                                .trainer = job.software.trainer,
                                .matmul = precision_of(job, chip.usual_format()).numerics.matmul};
    }
  }
  return std::nullopt;
}

// Leaves out the machines that cannot run the job. Those that would only emulate its precision or stand in
// another trainer stay if there are no others.
std::optional<refusal::CannotRun> keep_capable(std::vector<Machine>& machines, const Job& job, bool named) {
  const auto is_native = [&job](const Machine& machine) {
    return runs_natively(job, machine.hardware.accelerator);
  };
  if (std::ranges::any_of(machines, is_native)) {
    std::erase_if(machines, std::not_fn(is_native));
    return std::nullopt;
  }
  const auto obstacle = first_incapable({machines.data(), 1}, job);
  std::erase_if(machines, [&job](const Machine& machine) {
    return why_impossible(job, machine.hardware.accelerator).has_value();
  });
  return named && !machines.empty() ? std::nullopt : obstacle;
}

}  // namespace

OrRefused<Inquiry> open_inquiry(Request request, const Grounds& grounds) {
  auto machines = select_machines(*grounds.catalog, request.hardware);
  if (!machines) return machines.refused();
  // The worst case has to hold on every GPU that is named.
  const bool any_may_be_used =
      request.hardware.price.choice == PriceChoice::dearest && request.hardware.names_hardware();
  if (const auto obstacle = any_may_be_used
                                ? first_incapable(*machines, request.job)
                                : keep_capable(*machines, request.job, request.hardware.names_hardware()))
    return Refused{*obstacle};
  keep_priced(*machines);
  return Inquiry{std::move(request), grounds, std::move(*machines)};
}

bool raise_own_batch(Request& request, int gpus) {
  constexpr double largest_raise = 1e7;
  Job& job = request.job;
  const double at_once =
      std::floor((gpus - job.pins.rollout_gpus.value_or(0)) / job.pins.gpus_of_a_replica()) *
      job.pins.micro_batch.value_or(1);
  if (request.batch == BatchOrigin::given || at_once < 1 || at_once > largest_raise) return false;
  job.global_batch = static_cast<int>(std::ceil(job.global_batch / at_once) * at_once);
  request.batch = BatchOrigin::raised;
  return true;
}

}  // namespace gpucost
