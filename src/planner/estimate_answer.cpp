#include "gpucost/planner/estimate_answer.hpp"

#include <tuple>

#include "gpucost/planner/search/named_hardware.hpp"

namespace gpucost {
namespace {

auto rank_of(const Plan& plan) { return std::tuple(!plan.fits, !plan.is_priced(), plan.cost.expected); }

// Doubles the GPUs until the job fits, and leaves the inquiry at that count. Nothing if it never does.
std::optional<Plan> on_fewest_gpus(Inquiry& inquiry, int least, SearchEffort& effort) {
  constexpr int most_doublings = 9;
  for (int doubling = 1; doubling <= most_doublings && inquiry.job.global_batch <= most_gpus; ++doubling) {
    Inquiry larger = inquiry;
    larger.hardware.gpus = least << doubling;
    if (inquiry.batch_is_per_gpu) {
      larger.job.global_batch <<= doubling;
      larger.batch = BatchOrigin::raised;
    }
    if (const auto plan = plan_on_named_hardware(larger, effort); plan && plan->fits) {
      inquiry = std::move(larger);
      return *plan;
    }
  }
  return std::nullopt;
}

}  // namespace

OrRefused<Forecast> forecast_of(const Request& request, const Grounds& grounds) {
  auto inquiry = open_inquiry(request, grounds);
  if (!inquiry) return inquiry.refused();
  SearchEffort effort;
  auto plan = plan_on_named_hardware(*inquiry, effort);
  if (!plan) return plan.refused();
  const auto larger =
      request.may_add_gpus && !plan->fits ? on_fewest_gpus(*inquiry, plan->gpus(), effort) : std::nullopt;
  if (larger) plan = *larger;
  Forecast forecast{
      .request = static_cast<const Request&>(*inquiry),
      .plan = *plan,
      .outlook = outlook_of(*inquiry, *plan),
      .remedies = plan->chance_of_fitting >= likely ? std::vector<Remedy>{} : remedies_for(*inquiry, *plan),
      .effort = effort};
  if (larger) forecast.caveats.emplace_back(caveat::FewestGpus{plan->gpus()});
  add_plan_caveats(forecast.caveats, *inquiry, *plan, forecast.outlook);
  return forecast;
}

OrRefused<EstimateAnswer> answer_to(const EstimateQuery& query, const Knowledge& knowledge) {
  std::optional<EstimateAnswer> best;
  for (std::size_t i = 0; i < query.alternatives.size(); ++i) {
    auto forecast = forecast_of(query.alternatives[i], knowledge[query.alternatives[i].tables]);
    if (!forecast && !best && i + 1 == query.alternatives.size()) return Refused{forecast.refused().why, i};
    if (forecast && (!best || rank_of(forecast->plan) < rank_of(best->plan)))
      best = {std::move(*forecast), i};
  }
  EstimateAnswer& answer = best.value();
  const Plan& plan = answer.plan;
  const Inquiry inquiry{answer.request, knowledge[answer.request.tables], {plan.machine}};
  answer.verdict = verdict_on(plan, inquiry.goal);
  if (!query.with_headroom) return std::move(answer);
  answer.headroom = headroom_of(inquiry, plan);
  answer.nearest_run = &nearest_run(likeness_of(inquiry.job, plan.machine.hardware.accelerator), plan.gpus());
  if (query.with_scaling) answer.scaling = scaling_of(inquiry, plan);
  return std::move(answer);
}

}  // namespace gpucost
