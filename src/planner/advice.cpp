#include "gpucost/planner/advice.hpp"

#include <algorithm>

#include "gpucost/core/bisect.hpp"
#include "gpucost/core/overloaded.hpp"
#include "gpucost/core/table.hpp"
#include "gpucost/planner/search/layouts.hpp"
#include "gpucost/planner/search/named_hardware.hpp"

namespace gpucost {
namespace {

void make_edit(Request& request, const Edit& change) {
  Job& job = request.job;
  HardwareChoice& hardware = request.hardware;
  std::visit(Overloaded{[&](edit::MicroBatch size) { job.pins.micro_batch = size.rows; },
                        [&](edit::Zero zero) { job.pins.zero = zero.stage; },
                        [&](edit::Length length) { job.lengths.limit = length.tokens; },
                        [&](edit::FusedAttention /*unused*/) { job.software.eager_attention = false; },
                        [&](edit::FusedLoss /*unused*/) { job.software.fused_loss = true; },
                        [&](edit::ActivationOffload /*unused*/) { job.software.activation_offload = true; },
                        [&](edit::Compile /*unused*/) { job.software.compile = true; },
                        [&](edit::Packing /*unused*/) { job.lengths.batching = Batching::packed; },
                        [&](edit::RolloutTp tp) { job.pins.rollout_tp = tp.degree; },
                        [&](edit::MemoryShare share) { job.rollouts.value().memory_share = share.share; },
                        [&](edit::RolloutSleep /*unused*/) { job.rollouts.value().sleeps = true; },
                        [&](Recompute recompute) { job.pins.recompute = recompute; },
                        [&](Offload offload) { job.pins.offload = offload; },
                        [&](Optimizer optimizer) { job.optimizer = optimizer; },
                        [&](Method method) { job.method = method; },
                        [&](Pricing pricing) { hardware.price.pricing = pricing; },
                        [&](const Accelerator* gpu) { hardware.accelerators = {gpu}; },
                        [&](edit::Gpus gpus) {
                          hardware.gpus = gpus.count;
                          hardware.nodes.reset();
                        }},
             change);
}

// Tries edits by making them and asking the question again, as the user would.
class Adviser {
 public:
  Adviser(Request request, const Grounds& grounds) : request_(std::move(request)), grounds_(grounds) {
    request_.batch = BatchOrigin::given;
    request_.hardware.price.choice = PriceChoice::cheapest;
  }

  // Records the first of the alternatives that fits.
  bool try_each(const std::vector<Edits>& alternatives, bool changes_training = false) {
    return std::ranges::any_of(alternatives, [&](const Edits& edits) {
      const auto plan = edits.empty() ? std::nullopt : plan_after(edits);
      const bool works = plan && plan->chance_of_fitting >= likely;
      if (!works) return false;
      const Bytes host = host_memory_needed(plan->estimate.memory, cluster_of(plan->machine, plan->gpus()));
      remedies.push_back(
          {edits, changes_training, *plan, host > Bytes{} ? std::optional(host) : std::nullopt});
      return true;
    });
  }

  bool try_one(const Edit& change, bool changes_training = false) {
    return try_each({{change}}, changes_training);
  }

  std::vector<Remedy> remedies;

 private:
  // Nothing if the edits are not possible here.
  [[nodiscard]] std::optional<Plan> plan_after(const Edits& edits) const {
    Request request = request_;
    for (const Edit& change : edits) make_edit(request, change);
    if (request.job.lengths.cuts_the_mean()) return std::nullopt;
    auto inquiry = open_inquiry(std::move(request), grounds_);
    if (!inquiry) return std::nullopt;
    SearchEffort unused;
    const auto plan = plan_on_named_hardware(*inquiry, unused);
    return plan ? std::optional(*plan) : std::nullopt;
  }

  Request request_;
  Grounds grounds_;
};

template <class Kind>
std::vector<Edits> halvings(int from, int least) {
  std::vector<Edits> alternatives;
  for (int value = from / 2; value >= least; value /= 2) alternatives.push_back({Kind{value}});
  return alternatives;
}

// Each pinned choice that costs memory, set to its leanest value.
Edits lean_edits(const Job& job, const Plan& plan) {
  const Layout& layout = plan.estimate.layout;
  Edits edits;
  if (layout.micro_batch > 1) edits.emplace_back(edit::MicroBatch{1});
  if (job.pins.recompute && layout.recompute != Recompute::full) edits.emplace_back(Recompute::full);
  if (job.pins.zero && layout.zero < 3 && layout.replicas() > 1) edits.emplace_back(edit::Zero{3});
  if (job.software.eager_attention) edits.emplace_back(edit::FusedAttention{});
  if (job.rollouts && job.rollouts->engine != RolloutEngine::hf && !engine_sleeps(job))
    edits.emplace_back(edit::RolloutSleep{});
  if (plan.software.loss != LossKernel::chunked) edits.emplace_back(edit::FusedLoss{});
  return edits;
}

// The edits alone, then with the lean edits added one at a time.
std::vector<Edits> with_more_and_more(Edits edits, const Edits& lean) {
  std::vector<Edits> alternatives{edits};
  for (const Edit& change : lean) {
    edits.push_back(change);
    alternatives.push_back(edits);
  }
  return alternatives;
}

void try_layout_changes(Adviser& adviser, const Plan& plan, const Edits& lean) {
  adviser.try_each(halvings<edit::MicroBatch>(plan.estimate.layout.micro_batch, 1));
  for (const Edit& change : lean) {
    if (std::holds_alternative<edit::Zero>(change)) {
      adviser.try_each({{edit::Zero{1}}, {edit::Zero{2}}, {change}});
    } else if (!std::holds_alternative<edit::MicroBatch>(change)) {
      adviser.try_one(change);
    }
  }
  if (adviser.remedies.empty()) adviser.try_each(with_more_and_more({}, lean));
}

void try_more_for_the_engine(Adviser& adviser, const Job& job, const Plan& plan) {
  if (!plan.estimate.rollouts || job.rollouts.value().engine == RolloutEngine::hf) return;
  const int tp = plan.estimate.layout.rollout.tp;
  if (job.pins.rollout_tp)
    adviser.try_each({{edit::RolloutTp{2 * tp}}, {edit::RolloutTp{4 * tp}}, {edit::RolloutTp{8 * tp}}});
  if (job.rollouts.value().memory_share)
    adviser.try_each({{edit::MemoryShare{0.2}},
                      {edit::MemoryShare{0.4}},
                      {edit::MemoryShare{0.6}},
                      {edit::MemoryShare{0.8}}});
}

// The least that has to move to the host. Trainers offload as a part of ZeRO.
void try_offload(Adviser& adviser, const Job& job, const Plan& plan, Edits lean) {
  const Abilities can = abilities_of(*plan.software.trainer, job.software);
  if (!can.offload) return;
  const auto offloading = [&](Offload offload, int stage) {
    return job.pins.zero.value_or(stage) < stage ? Edits{edit::Zero{stage}, offload} : Edits{offload};
  };
  std::erase_if(lean, [](const Edit& change) { return std::holds_alternative<edit::Zero>(change); });
  if (job.trains_all() && can.offloads_optimizer_alone &&
      adviser.try_each(with_more_and_more(offloading(Offload::optimizer, 2), lean)))
    return;
  lean.emplace_back(edit::ActivationOffload{});
  adviser.try_each(with_more_and_more(offloading(Offload::all, 3), lean));
}

void try_more_gpus(Adviser& adviser, const Job& job, const Plan& plan, const Edits& lean) {
  constexpr int most_doublings = 10;
  std::vector<Edits> counts;
  std::vector<Edits> sharded_counts;
  for (int doubling = 1; doubling <= most_doublings; ++doubling) {
    const edit::Gpus more{plan.gpus() << doubling};
    counts.push_back({more});
    Edits& sharded = sharded_counts.emplace_back(Edits{more, edit::Zero{3}});
    std::ranges::remove_copy_if(lean, std::back_inserter(sharded), [](const Edit& change) {
      return std::holds_alternative<edit::Zero>(change) || std::holds_alternative<edit::FusedLoss>(change);
    });
  }
  if (!adviser.try_each(counts) && (job.pins.zero || !lean.empty())) adviser.try_each(sharded_counts);
}

// The GPU of each memory size that is easiest to rent.
void try_larger_gpus(Adviser& adviser, const Plan& plan) {
  std::vector<Edits> larger;
  for (const std::string_view name : {"L40S", "A100-80GB", "H200", "B200"}) {
    const Accelerator* gpu = find_named(accelerators(), name);
    if (gpu->memory >= plan.estimate.memory.needed) larger.push_back({gpu});
  }
  adviser.try_each(larger);
}

void try_recipe_changes(Adviser& adviser, const Job& job, const Edits& lean) {
  constexpr int shortest_advised = 256;
  constexpr int deepest_cut = 8;
  const int limit = job.lengths.limit;
  if (job.trains_all() && job.optimizer == Optimizer::adamw) adviser.try_one(Optimizer::adamw_8bit, true);
  if (!job.rollouts)
    adviser.try_each(halvings<edit::Length>(limit, std::max(shortest_advised, limit / deepest_cut)), true);
  if (job.trains_all() && adviser.try_each(with_more_and_more({Method::lora}, lean), true)) return;
  if (job.method != Method::qlora) adviser.try_each(with_more_and_more({Method::qlora}, lean), true);
}

int fastest_micro_batch(const Inquiry& inquiry, const Plan& plan) {
  const Hardware& hardware = plan.machine.hardware;
  Job job = inquiry.job;
  job.pins.micro_batch.reset();
  Evaluator evaluator = inquiry.grounds.evaluator(job, hardware.accelerator);
  Layout layout = plan.estimate.layout;
  int fastest = 0;
  Seconds shortest = forever;
  for (const int size : micro_batches(job, layout)) {
    layout.micro_batch = size;
    const Memory memory = evaluator.memory(layout);
    if (fastest > 0 ? !evaluator.is_likely_to_fit(memory) : !memory.fits()) continue;
    const Seconds step = evaluator.step(hardware.topology, layout).total();
    if (step < shortest) fastest = size;
    shortest = std::min(shortest, step);
  }
  return fastest;
}

}  // namespace

Headroom headroom_of(const Inquiry& inquiry, const Plan& plan) {
  constexpr int largest_tried = 1 << 24;
  const Job& job = inquiry.job;
  Layout layout = plan.estimate.layout;
  const int micro_batch = layout.micro_batch;
  // The largest micro-batch may not divide the batch, so it is tried with gradients adding up.
  Job probe = job;
  const auto fits = [&](int size, int length, int passes) {
    layout.micro_batch = size;
    probe.lengths.limit = length;
    (probe.rollouts ? probe.rollouts->mini_batch.emplace() : probe.global_batch) = layout.dp * size * passes;
    return inquiry.grounds.evaluator(probe, plan.machine.hardware.accelerator).memory(layout).fits();
  };
  const int most_in_flight = 2 * layout.pp;
  const int per_replica = job.rows_per_update() / layout.dp;
  const auto fits_batch = [&](int size) {
    return fits(size, job.lengths.limit, std::clamp((per_replica + size - 1) / size, 1, most_in_flight));
  };
  const auto fits_length = [&](int length) {
    probe.lengths.longest_document.reset();
    return fits(micro_batch, length, std::min(per_replica / micro_batch, most_in_flight));
  };
  return {.fastest_micro_batch = fastest_micro_batch(inquiry, plan),
          .largest_micro_batch = last_where(0, largest_tried / layout.dp / most_in_flight, fits_batch),
          .longest_sequence = job.rollouts ? 0 : last_where(0, largest_tried, fits_length)};
}

std::vector<Remedy> savings_for(const Inquiry& inquiry, const Plan& plan) {
  constexpr double clearly_less = 0.9;
  const Job& job = inquiry.job;
  Request in_place = static_cast<const Request&>(inquiry);
  in_place.hardware.gpus = plan.gpus();
  if (plan.machine.instance != nullptr) in_place.hardware.instances = {plan.machine.instance};
  Adviser adviser(std::move(in_place), inquiry.grounds);
  if (!plan.software.compiled) adviser.try_one(edit::Compile{});
  if (job.software.eager_attention) adviser.try_one(edit::FusedAttention{});
  if (plan.bill.rental().pricing == Pricing::on_demand) adviser.try_one(Pricing::spot);
  if (job.lengths.ragged_mean() && !job.rollouts) adviser.try_one(edit::Packing{}, true);
  if (job.method == Method::qlora) adviser.try_one(Method::lora, true);

  std::vector<Remedy> savings = std::move(adviser.remedies);
  std::erase_if(savings, [&](const Remedy& each) {
    return !each.plan.is_priced() || each.plan.judged_cost > clearly_less * plan.judged_cost;
  });
  std::ranges::sort(savings, {}, [](const Remedy& each) { return each.plan.judged_cost; });
  return savings;
}

std::vector<Remedy> remedies_for(const Inquiry& inquiry, const Plan& plan) {
  Request in_place = static_cast<const Request&>(inquiry);
  if (!in_place.hardware.nodes) in_place.hardware.gpus = plan.gpus();
  Adviser adviser(std::move(in_place), inquiry.grounds);
  const Edits lean = lean_edits(inquiry.job, plan);
  try_layout_changes(adviser, plan, lean);
  try_more_for_the_engine(adviser, inquiry.job, plan);
  try_offload(adviser, inquiry.job, plan, lean);
  try_recipe_changes(adviser, inquiry.job, lean);
  try_more_gpus(adviser, inquiry.job, plan, lean);
  if (!inquiry.hardware.accelerators.empty() && inquiry.hardware.instances.empty())
    try_larger_gpus(adviser, plan);
  return std::move(adviser.remedies);
}

}  // namespace gpucost
