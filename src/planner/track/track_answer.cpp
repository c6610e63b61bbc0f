#include "gpucost/planner/track/track_answer.hpp"

#include "gpucost/planner/machines.hpp"
#include "gpucost/planner/search/named_hardware.hpp"

namespace gpucost {
namespace {

OrRefused<Placement> cheapest_placement(const HardwareChoice& choice, const Catalog& catalog) {
  auto machines = select_machines(catalog, choice);
  if (!machines) return machines.refused();
  keep_priced(*machines);
  const auto found = placements(*machines, choice, {});
  if (!found) return found.refused();
  return *std::ranges::min_element(
      *found, {}, [](const Placement& each) { return rental_of(each.machine, each.gpus).price; });
}

// The hardware and its price, and the forecast where there is a job.
OrRefused<TrackAnswer> on_its_hardware(const TrackQuery& query, const Grounds& grounds) {
  TrackAnswer answer;
  if (query.rate) answer.rental = Rental{.price = *query.rate};
  std::optional<Placement> placement;
  if (query.job) {
    auto forecast = forecast_of(*query.job, grounds);
    if (!forecast) return forecast.refused();
    placement = Placement{forecast->plan.machine, forecast->plan.gpus()};
    answer.forecast = std::move(*forecast);
  } else if (query.hardware) {
    const auto cheapest = cheapest_placement(*query.hardware, *grounds.catalog);
    if (!cheapest) return cheapest.refused();
    placement = *cheapest;
  }
  if (!placement || !placement->machine.offer) return answer;
  answer.machine = placement->machine;
  answer.rental = rental_of(placement->machine, placement->gpus);
  add_price_caveats(answer.caveats, placement->machine, grounds.today);
  return answer;
}

}  // namespace

OrRefused<TrackAnswer> answer_to(const TrackQuery& query, const Knowledge& knowledge) {
  auto answer = on_its_hardware(query, knowledge[query.tables]);
  if (!answer) return answer;
  const RunProgress& run = query.run;
  const Goal& goal = query.goal;
  answer->pace = pace_of(run);
  const TimeLeft left = time_left(run, answer->pace, query.total_steps - run.step);
  answer->time = {run.elapsed + left.range.low, run.elapsed + left.range.expected,
                  run.elapsed + left.range.high};
  answer->judged_time = run.elapsed + left.at(goal.confidence);
  answer->is_late = answer->judged_time > goal.time_allowed();
  if (const auto& rental = answer->rental) {
    const auto cost_of = [&](Seconds time) { return cost_of_holding(*rental, {}, time); };
    answer->spent = rental->price * run.elapsed;
    answer->cost = {cost_of(answer->time.low), cost_of(answer->time.expected), cost_of(answer->time.high)};
    answer->judged_cost = cost_of(answer->judged_time);
    answer->is_over_budget = goal.budget && answer->judged_cost > *goal.budget;
  }
  if (goal.budget && !answer->rental) answer->verdict = Verdict::cannot_tell;
  if (answer->is_late || answer->is_over_budget) answer->verdict = Verdict::no;
  return answer;
}

}  // namespace gpucost
