#include "gpucost/cost/memory.hpp"

#include <algorithm>
#include <utility>

namespace gpucost {
namespace {

using enum Constant;
using Live = Breakdown<MemoryPart, Bytes>;

struct ModelStates {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;
  Bytes host;

  [[nodiscard]] Bytes on_device() const { return weights + gradients + optimizer; }
};

// Each ZeRO stage shards one more of the three.
ModelStates model_states(const Layout& layout, const StageWeights& held, const StateSizes& sizes) {
  const WeightSet shard = sharded(held, layout);
  const auto trained = [&](int stage) { return layout.shards(stage) ? shard.trained : held.trained(); };
  ModelStates states{.weights = trained(3) * sizes.weight + (layout.shards(3) ? shard.frozen : held.frozen()),
                     .gradients = trained(2) * sizes.gradient,
                     .optimizer = trained(1) * sizes.optimizer};
  const auto move_to_host = [&states](Bytes& part) { states.host += std::exchange(part, {}); };
  if (layout.offload != Offload::none) {
    move_to_host(states.optimizer);
    if (layout.zero >= 2 || layout.replicas() == 1)
      move_to_host(states.gradients);  // they leave as they are made
  }
  if (layout.offload == Offload::all) move_to_host(states.weights);
  return states;
}

// How many micro-batches have passed forward through a stage but not yet back, under the one-forward,
// one-backward schedule. Interleaving adds to them.
double in_flight(const Layout& layout, const Stage& stage, int micro_batches) {
  const double pp = layout.pp;
  const double vp = layout.vp;
  double ahead = stage.is_last ? 1 : pp;
  if (vp > 1) ahead = stage.is_last ? pp - (pp - 1) / vp : pp + (pp - 1) / vp;
  return std::min<double>(micro_batches, stage.is_first || stage.is_last ? ahead : ahead - 1);
}

Bytes saved_by_layers(const Setup& setup, Recompute recompute, const Activations& activations) {
  if (recompute == Recompute::none) return activations.layers;
  if (recompute == Recompute::full) return activations.checkpoints;
  // Under eager attention it is the scores that are computed again.
  if (activations.scores > Bytes{} && setup.stack().fusions.softmax)
    return activations.layers - activations.scores;
  return std::max(activations.checkpoints,
                  setup.stack().selective.kept * (activations.layers - activations.scores));
}

// Offloading leaves on the GPU only what one layer saved.
Bytes kept_by_layers(const Setup& setup, Recompute recompute, const Activations& activations) {
  const bool offloads = setup.stack().offloads_activations ||
                        (recompute == Recompute::full && setup.stack().offloads_checkpoints);
  return saved_by_layers(setup, recompute, activations) / (offloads ? setup.layers : 1);
}

// At the start of backward. The plain loss has three fp32 copies of the logits then: the saved log-softmax
// and two gradients. Soft-capping keeps one more, in 16 bits.
Bytes logits_peak(const Setup& setup, const Layout& layout, const Weights& weights,
                  const Activations& activations) {
  constexpr Bytes plain = 3 * size_of(Format::fp32);
  const LossKernel loss = setup.stack().loss;
  const Bytes in_place = activations.logits * setup.k[logits_fused] * byte;
  if (loss == LossKernel::chunked && setup.stack().fine_loss_chunks) {
    // Beside a small chunk are the output layer's gradient, and the chunk's part of it in 16 and in 32 bits.
    constexpr double usual_fine_chunks = 32;
    return in_place / usual_fine_chunks +
           (weights.output.trained + weights.tied_output.trained) * (2 + 2 + 4) * byte;
  }
  if (is_fused(loss)) return loss == LossKernel::chunked ? in_place / usual_loss_chunks : in_place;
  const Bytes capped = setup.workload.model().caps_logits ? size_of(Format::bf16) : Bytes{};
  return (loss == LossKernel::gathered ? layout.tp : 1) * activations.logits *
         (plain + capped + setup.k[logits_kept] * byte);
}

// Sharded or offloaded layers, while they are whole.
Bytes gathered_weights(const Setup& setup, const Layout& layout, const Weights& weights,
                       const StateSizes& sizes) {
  if (!layout.shards(3) && layout.offload != Offload::all) return {};
  const auto whole = [&](const WeightSet& set) { return set.trained * sizes.gathered + set.frozen; };
  const Bytes layer = (whole(weights.layers) + whole(weights.experts)) / setup.layers;
  // A pipeline stage keeps all its weights and gradients whole between micro-batches.
  const double layers = layout.pp > 1 ? 2.0 * setup.layers / layout.pp : setup.k[gathered_layers];
  const Bytes reducing = setup.k[gathered_gradients] * (weights.layers.trained + weights.experts.trained) *
                         sizes.reduced / setup.layers;
  // FSDP gathers the two ends together, and keeps them through the step.
  const Bytes input = whole(weights.input);
  const Bytes output = whole(weights.output);
  return layers * layer + reducing + (setup.stack().separate_ends ? std::max(input, output) : input + output);
}

// What lies beside the model's states at one moment of a step.
struct Moment {
  Bytes gradients;
  Bytes activations;
  Bytes logits;
  Bytes buffers;

  [[nodiscard]] Bytes total() const { return gradients + activations + logits + buffers; }
};

// One layer in the middle of its backward pass: what was computed again, and the gradients in flight.
Bytes layer_in_backward(const Setup& setup, const Activations& activations, Bytes kept_by_all_layers) {
  constexpr double if_fused = 0.3;  // a fused softmax turns most of its scores into their gradient in place
  const double scores_in_flight = setup.stack().fusions.softmax ? if_fused : 1;
  return (activations.layers - kept_by_all_layers + scores_in_flight * activations.scores) /
             (setup.layers * setup.workload.trainable().layer_share) +
         setup.k[backward_temporaries] * activations.widest;
}

// Autocast keeps a 16-bit copy of each trained matrix until forward ends, or as long as backward needs it.
std::pair<Bytes, Bytes> weight_casts(const Layout& layout, const Weights& weights, MasterWeights master) {
  const Bytes each = (master == MasterWeights::in_model ? 2 : 0) * byte;
  const Bytes head = (weights.output.trained + weights.tied_output.trained) * each;
  const Bytes all = head + (weights.layers.trained + weights.experts.trained) * each;
  return {all, layout.recompute == Recompute::full ? head : all};
}

// What is there throughout: workspaces, the expanded copy of a 4-bit matrix, and the buckets that
// DistributedDataParallel copies gradients into.
Bytes standing_buffers(const Setup& setup, const Layout& layout, const Weights& weights, Bytes gradients) {
  Bytes buffers = layout.gpus() > 1 ? setup.k[workspace] * GiB : Bytes{};
  if (setup.numerics().expands_weights) buffers += weights.largest_matrix * setup.element();
  if (setup.engine(layout).buckets && setup.trains_all()) buffers += setup.k[zero_buckets] * GiB;
  const bool buckets = layout.replicas() > 1 && !layout.shards(1) &&
                       setup.master_weights(layout) != MasterWeights::in_optimizer;
  return buffers + (buckets ? gradients : Bytes{});
}

// The terms of the peak that are the same on every stage.
struct AnyStage {
  int micro_batches = 1;
  bool gradients_persist = false;
  Bytes all_layers;  // of one micro-batch's activations
  Bytes working;
  Bytes gathered;
  std::pair<Bytes, Bytes> casts;
};

AnyStage any_stage(const Setup& setup, const Layout& layout, const Weights& weights,
                   const Activations& activations, const StateSizes& sizes) {
  const int micro_batches = setup.micro_batches(layout);
  const MasterWeights master = setup.master_weights(layout);
  const Bytes all_layers = kept_by_layers(setup, layout.recompute, activations);
  return {.micro_batches = micro_batches,
          .gradients_persist = micro_batches > 1 || master == MasterWeights::in_optimizer,
          .all_layers = all_layers,
          .working = layer_in_backward(setup, activations, all_layers),
          .gathered = gathered_weights(setup, layout, weights, sizes),
          .casts = weight_casts(layout, weights, master)};
}

// The peak is a maximum over moments, not a sum: activations are gone by the time all gradients exist.
Live stage_peak(const Setup& setup, const Layout& layout, const Weights& weights,
                const Activations& activations, const Stage& stage, const ModelStates& states,
                const AnyStage& any) {
  const auto& [micro_batches, gradients_persist, all_layers, working, gathered, casts] = any;
  const auto [casts_in_forward, casts_in_backward] = casts;
  const Bytes earlier_gradients = gradients_persist ? states.gradients : Bytes{};
  const Bytes one_batch = stage.share * all_layers;
  const Bytes kept = in_flight(layout, stage, micro_batches) * one_batch;
  const Bytes logits = stage.is_last ? logits_peak(setup, layout, weights, activations) : Bytes{};
  const Bytes output = stage.is_last ? activations.output : Bytes{};

  // Some engines hold every frozen layer's input and its gradient until backward ends.
  const bool holds_inputs = setup.engine(layout).holds_frozen_inputs && !setup.trains_all();
  const Bytes held = kept - one_batch + (holds_inputs ? 2 * activations.checkpoints : Bytes{});
  // The embedding's gradient is made whole before it is added. A tied one comes from both ends.
  const double untied_copies = gradients_persist ? 1 : 0;
  const double embedding_copies = weights.tied_output.trained > 0 ? 2 : untied_copies;
  const Bytes embedding =
      stage.is_first ? embedding_copies * weights.input.trained * setup.element() : Bytes{};
  // An unfused AdamW makes a temporary as large as one of its two moments.
  const Bytes update = setup.has_fused_update(layout) ? Bytes{} : states.optimizer / 2;

  // When forward ends, the logits are there in 16 bits and twice in fp32: 10 of their 12 bytes at the peak.
  const Moment end_of_forward{.gradients = earlier_gradients,
                              .activations = kept + output,
                              .logits = logits * (10.0 / 12),
                              .buffers = gathered + casts_in_forward};
  const Moment start_of_backward{.gradients = earlier_gradients,
                                 .activations = kept + output,
                                 .logits = logits,
                                 .buffers = gathered + casts_in_backward};
  const Moment top_layer{
      .gradients = earlier_gradients, .activations = kept + working, .buffers = gathered + casts_in_backward};
  const Moment bottom_layer{
      .gradients = states.gradients, .activations = held + working, .buffers = gathered};
  const Moment at_embedding{
      .gradients = states.gradients, .activations = held, .buffers = gathered + embedding};
  const Moment at_update{.gradients = states.gradients, .buffers = update};
  const std::array moments{end_of_forward, start_of_backward, top_layer,
                           bottom_layer,   at_embedding,      at_update};
  const Moment peak = std::ranges::max(moments, {}, [](const Moment& moment) { return moment.total(); });

  Live live;
  live[MemoryPart::weights] = states.weights;
  live[MemoryPart::gradients] = peak.gradients;
  live[MemoryPart::optimizer] = states.optimizer;
  live[MemoryPart::activations] = peak.activations;
  live[MemoryPart::logits] = peak.logits;
  live[MemoryPart::buffers] = peak.buffers + standing_buffers(setup, layout, weights, states.gradients);
  return live;
}

// The caching allocator holds on to freed blocks while there is room, and gives most back when there is not.
void settle_slack(Memory& memory, Bytes usual, Bytes least) {
  const Bytes used = memory.allocated() + memory.context;
  memory.needed = used + least;
  memory.slack = std::clamp(memory.capacity - used, least, usual);
}

}  // namespace

void Memory::scale(double factor) {
  const Bytes least = needed - allocated() - context;
  for (const MemoryPart part : {MemoryPart::activations, MemoryPart::logits, MemoryPart::buffers})
    live[part] *= factor;
  settle_slack(*this, factor * slack, factor * std::min(least, slack));
}

void Memory::share_with_engine(Bytes held, Bytes its_context) {
  const Bytes least = needed - allocated() - context;
  live[MemoryPart::rollout_engine] = held;
  context += its_context;
  settle_slack(*this, slack, std::min(least, slack));
}

Bytes offloaded_activations(const Setup& setup, const Layout& layout, const Activations& activations) {
  return setup.stack().offloads_activations ? saved_by_layers(setup, layout.recompute, activations) : Bytes{};
}

Memory peak_memory(const Setup& setup, const Layout& layout, const Weights& weights,
                   const Activations& activations) {
  const StateSizes sizes = state_sizes(setup, layout);
  const AnyStage any = any_stage(setup, layout, weights, activations, sizes);
  const Stages stages = stages_of(setup.layers, layout.pp);
  Memory memory{.context = (setup.k[context] + (layout.gpus() > 1 ? setup.k[context_collectives] : 0)) * GiB,
                .capacity = setup.accelerator.memory};
  for (const Stage& stage : {stages.first, stages.last, stages.fullest}) {
    if (stage.share == 0) continue;
    const ModelStates states = model_states(layout, stage_weights(weights, stage), sizes);
    const Live live = stage_peak(setup, layout, weights, activations, stage, states, any);
    if (memory.allocated() < live.total()) memory.live = live;
    memory.model_states = std::max(memory.model_states, states.on_device());
    memory.host = std::max(memory.host, states.host);
    if (layout.pp == 1) break;
  }
  memory.host += offloaded_activations(setup, layout, activations);
  const Bytes freed_each_step =
      memory.allocated() - memory.live[MemoryPart::weights] - memory.live[MemoryPart::optimizer];
  const Bytes usual = setup.k[slack_fixed] * GiB + setup.k[setup.stack().loop.slack] * freed_each_step;
  settle_slack(memory, usual, setup.k[slack_needed] * usual);
  return memory;
}

// Of the fullest stage, like the states.
Bytes least_activations(const Setup& setup, const Layout& layout, const Activations& activations) {
  const double held = std::clamp(layout.pp - 1, 1, setup.micro_batches(layout));
  return held * stages_of(setup.layers, layout.pp).fullest.share *
         kept_by_layers(setup, layout.recompute, activations);
}

Bytes least_resident(const Setup& setup, const Layout& layout, const Weights& weights) {
  return least_model_states(setup, layout, weights) +
         gathered_weights(setup, layout, weights, state_sizes(setup, layout));
}

Bytes least_model_states(const Setup& setup, const Layout& layout, const Weights& weights) {
  const Stage stage = stages_of(setup.layers, layout.pp).fullest;
  return model_states(layout, stage_weights(weights, stage), state_sizes(setup, layout)).on_device();
}

}  // namespace gpucost
