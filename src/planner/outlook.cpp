#include "gpucost/planner/outlook.hpp"

#include "gpucost/core/bisect.hpp"
#include "gpucost/planner/offers.hpp"

namespace gpucost {
namespace {

std::optional<SpotComparison> compare_spot(const Inquiry& inquiry, const Plan& plan) {
  Machine machine = plan.machine;
  if (machine.instance == nullptr || !machine.offer || machine.offer->pricing != Pricing::spot)
    return std::nullopt;
  machine.offer = on_demand_offer(*inquiry.grounds.catalog, inquiry.hardware, machine, PriceChoice::cheapest);
  if (!machine.offer) return std::nullopt;
  Evaluator evaluator = inquiry.grounds.evaluator(inquiry.job, machine.hardware.accelerator);
  const Payload payload = payload_of(evaluator.setup().workload);
  const Plan on_demand = make_plan(inquiry, evaluator, machine, plan.estimate.layout);
  constexpr double highest_rate = 100;
  const double rate = last_where(0.0, highest_rate, [&](double reclaims) {
    BillingOptions options = inquiry.billing;
    options.time_between_reclaims = hour / reclaims;
    const Bill bill(payload, plan.bill.rental(), options, openness_of(evaluator, plan.gpus()));
    return plan.repeats.runs * bill.cost(bill.timeline(plan.training).total()) < on_demand.cost.expected;
  });
  return SpotComparison{on_demand, rate};
}

}  // namespace

Outlook outlook_of(const Inquiry& inquiry, const Plan& plan) {
  Outlook outlook;
  if (!plan.is_timed()) return outlook;
  const auto chance = [&](Seconds limit) {
    return chance_within(plan.bill, plan.training, plan.spread, limit);
  };
  if (inquiry.goal.deadline)
    outlook.chance_within_deadline = chance(*inquiry.goal.deadline / plan.repeats.rounds);
  if (!plan.machine.offer) return outlook;
  if (inquiry.goal.budget)
    outlook.chance_within_budget =
        chance(plan.bill.affordable_time(*inquiry.goal.budget / plan.repeats.runs));
  outlook.spot = compare_spot(inquiry, plan);
  const Rental& rental = plan.bill.rental();
  if (rental.pricing == Pricing::reserved_1y) outlook.commitment = rental.price * 12 * month;
  if (rental.pricing == Pricing::reserved_3y) outlook.commitment = rental.price * 36 * month;
  outlook.doubtful_price = plan.machine.instance != nullptr &&
                           is_doubtful(*inquiry.grounds.catalog, *plan.machine.instance, *plan.machine.offer);
  return outlook;
}

}  // namespace gpucost
