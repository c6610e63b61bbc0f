#include "gpucost/cost/step_time.hpp"

#include "gpucost/cost/collectives.hpp"

namespace gpucost {
namespace {

using enum Constant;

// DeepSpeed gathers module by module, and a looped expert has a third of a layer's modules.
double sharded_units(const Setup& setup, const Layout& layout, double expert_layers) {
  const bool by_expert = setup.engine(layout).buckets && setup.stack().experts == ExpertKernel::loop;
  return setup.layers + (by_expert ? expert_layers * setup.workload.model().experts / 3 : 0);
}

// The host's time to issue one micro-batch. The device cannot finish sooner.
Seconds issue_time(const Setup& setup, const Layout& layout, const MicroBatchWork& work, const Work& layers,
                   const LayerTraffic& traffic) {
  const Constants& k = setup.k;
  const LoopCosts& loop = setup.stack().loop;
  const double kernels = layers.launches * k[loop.launch];
  if (setup.stack().compilation == Compilation::whole_graph) return kernels * microsecond;
  const double expert_layers = work.trained.exchanges.expert.count / 2;
  const double sharding =
      layout.zero == 3 ? sharded_units(setup, layout, expert_layers) * k[setup.engine(layout).layer_hooks]
                       : 0;
  const double routing = expert_layers * k[routing_launches] * k[loop.launch];
  double left_by_graphs = 1;
  for (int year = 0; year < loop.years_of_cuda_graphs; ++year) left_by_graphs *= k[launch_megatron_yearly];
  return (kernels + traffic.calls * k[launch_collective] + sharding + routing) * left_by_graphs * microsecond;
}

// One micro-batch through every stage.
struct Passage {
  Seconds input;
  Seconds layers;
  Seconds output;

  [[nodiscard]] Seconds total() const { return input + layers + output; }
};

// The last stage takes only the layers that the others leave, and they take the mean, rounded either way.
Seconds slowest_balanced_stage(int layers, int pp, const Passage& passage) {
  const Seconds layer = passage.layers / layers;
  const auto slowest_with = [&](double on_others) {
    const double on_last = std::max(0.0, layers - (pp - 1) * on_others);
    return std::max(on_others * layer + passage.input, on_last * layer + passage.output);
  };
  const double mean = std::floor((passage.total() / pp - passage.input) / layer);
  return std::min(slowest_with(mean), slowest_with(mean + 1));
}

Seconds slowest_stage(const Setup& setup, const Layout& layout, const Passage& passage) {
  const Stages stages = stages_of(setup.layers, layout.pp);
  const Seconds by_count =
      std::max({stages.first.share * passage.layers + passage.input, stages.fullest.share * passage.layers,
                stages.last.share * passage.layers + passage.output});
  return setup.stack().balances_stages
             ? std::min(by_count, slowest_balanced_stage(setup.layers, layout.pp, passage))
             : by_count;
}

// What a pipeline adds to the mean stage's time: the wait for the slowest stage, and filling and draining.
Seconds pipeline_idle(const Setup& setup, const Layout& layout, const Passage& passage) {
  if (layout.pp == 1) return {};
  const Seconds all = passage.total();
  const Seconds slowest = slowest_stage(setup, layout, passage);
  const double micro_batches = setup.micro_batches(layout);
  const Seconds imbalance = micro_batches * (slowest - all / layout.pp);
  // Interleaving needs a micro-batch for every stage; with fewer, each one simply takes its whole path.
  return imbalance + std::max((all - slowest) / layout.vp, all - micro_batches * slowest);
}

Seconds pipeline_handoffs(const Setup& setup, const Topology& topology, const Layout& layout,
                          const MicroBatchWork& work, const Passage& passage) {
  if (layout.pp == 1) return {};
  const Seconds slowest = slowest_stage(setup, layout, passage);
  const double micro_batches = setup.micro_batches(layout);
  const Route route(topology, {layout.pp, layout.gpus() / layout.pp}, setup.k);
  const Seconds hop = route.send(work.stream / layout.tp, 1);
  const bool overlaps = layout.vp > 1;  // there is always another chunk to work on
  const Seconds handoff = exposed(2 * hop + setup.k[pipeline_handoff] * microsecond, slowest / layout.vp,
                                  overlaps ? setup.k[overlap_pipeline] : 0);
  return (micro_batches * layout.vp + layout.pp - 1) * handoff;
}

Seconds accumulation_time(const Setup& setup, const Weights& weights) {
  const double trained =
      weights.layers.trained + weights.experts.trained + weights.input.trained + weights.output.trained;
  return setup.device.traffic(trained * setup.k[gradient_traffic] * byte);
}

double straggler_wait(const Setup& setup, const Layout& layout) {
  return setup.k[straggler] * std::log2(layout.gpus());
}

// The share of its own time that a replica waits for the one that drew the longest rows, when they meet after
// every `micro_batches`.
double ragged_wait(const Lengths& lengths, double padded, int replicas, int micro_batches) {
  if (!lengths.ragged_mean()) return 0;
  return std::min(lengths.excess_of_longest(replicas) / std::sqrt(micro_batches), lengths.limit - padded) /
         padded;
}

// The training loop's own work on the host.
Seconds loop_time(const Setup& setup, int micro_batches) {
  return setup.k[setup.stack().loop.step] * (1 + setup.k[step_micro_batch] * micro_batches) * millisecond;
}

Seconds least_passes_time(const Setup& setup, const Layout& layout, const MicroBatchWork& work,
                          const LayerPass& pass, Seconds accumulation) {
  const auto& [layers, traffic] = pass;
  Layout unsharded = layout;
  unsharded.zero = 0;
  const Seconds on_device = pass.total() + accumulation;
  const Seconds in_layers = concurrently(on_device, issue_time(setup, unsharded, work, layers, traffic));
  const Passage passage{work.input(), in_layers, work.output()};
  return (1 + straggler_wait(setup, layout)) * setup.micro_batches(layout) * passage.total() / layout.pp +
         pipeline_idle(setup, layout, passage);
}

}  // namespace

Seconds least_step_time(const Setup& setup, const Layout& layout, const Weights& weights,
                        const MicroBatchWork& work, const LayerPass& pass) {
  return least_passes_time(setup, layout, work, pass, accumulation_time(setup, weights)) +
         loop_time(setup, setup.micro_batches(layout)) + least_offload_time(setup, layout, weights);
}

// Rows that go one by one fill a pipeline soonest.
Seconds least_time_of_rows(const Setup& setup, Layout layout, const MicroBatchWork& row,
                           const LayerPass& pass) {
  layout.micro_batch = 1;
  return least_passes_time(setup, layout, row, pass, {}) + loop_time(setup, 1);
}

StepTime step_time(const Setup& setup, const Topology& topology, const Layout& layout, const Weights& weights,
                   const MicroBatchWork& work, const LayerPass& pass) {
  const auto& [layers, traffic] = pass;

  // First for one micro-batch through every stage.
  StepTime time;
  time[TimePart::matmul] = layers.matmul;
  time[TimePart::attention] = layers.attention;
  time[TimePart::elementwise] = layers.elementwise + accumulation_time(setup, weights);
  time[TimePart::dequantize] = layers.dequantize;
  time[TimePart::host] = layers.stalls;
  time[TimePart::tensor_parallel] = traffic.tensor;
  time[TimePart::context_parallel] = traffic.context;
  time[TimePart::expert_parallel] = traffic.expert;
  const Seconds on_device = time.total();
  const Seconds in_layers = concurrently(on_device, issue_time(setup, layout, work, layers, traffic));
  const Passage passage{work.input(), in_layers, work.output()};
  time[TimePart::host] += in_layers - on_device;
  time[TimePart::elementwise] += passage.input;
  time[TimePart::output_and_loss] = passage.output;
  const Seconds per_stage = passage.total() / layout.pp;

  // Then for one stage's whole step.
  const int micro_batches = setup.micro_batches(layout);
  time *= static_cast<double>(micro_batches) / layout.pp;
  time[TimePart::pipeline] =
      pipeline_idle(setup, layout, passage) + pipeline_handoffs(setup, topology, layout, work, passage);
  const double ragged = ragged_wait(setup.workload.step.front().lengths, work.length, layout.dp,
                                    layout.shards(2) ? 1 : micro_batches);
  time[TimePart::waiting] = (straggler_wait(setup, layout) + ragged) * micro_batches * per_stage;
  time[TimePart::host] += loop_time(setup, micro_batches);
  if (setup.engine(layout).buckets) time[TimePart::host] += setup.k[step_zero] * millisecond;
  add_weight_updates(time, setup, topology, layout, weights, per_stage);
  return time;
}

}  // namespace gpucost
