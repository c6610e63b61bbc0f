#include "gpucost/cost/work.hpp"

#include "gpucost/cost/elementwise.hpp"

namespace gpucost {
namespace {

// Forward and backward each take half of the loss's traffic.
Seconds loss_time(const Setup& setup, const Phase& phase, const Block& block, const LocalBlock& local) {
  if (phase.generates()) return {};
  const double unfused_if_plain = setup.stack().fusions.compiled ? 0.5 : 1;
  const FusedOrEager bytes{.fused = setup.k[Constant::loss_fused], .eager = setup.k[Constant::loss_python]};
  double logits = 0;
  for (const Linear& linear : block.linears) {
    if (linear.role == Role::vocabulary) logits += local.rows * local.outputs(linear);
  }
  const double share = phase.pass == Pass::train ? 1 : 0.5;
  return share *
         setup.device.traffic(logits * bytes.at(is_fused(setup.stack().loss) ? 0 : unfused_if_plain) * byte);
}

Exchanges exchanges_of(const Setup& setup, const Block& block, const LocalBlock& local) {
  const Bytes per_width = local.rows * setup.element();
  Exchanges exchanges;
  if (block.is_experts()) {
    exchanges.expert.add({block.linears.front().inputs * per_width, 1}, 2);  // to the experts and back
    exchanges.routed = block.routed;
    if (local.tp > 1) exchanges.tensor = {block.linears.back().outputs * per_width / block.routed, 1};
    return exchanges;
  }
  for (const Linear& linear : block.linears) {
    if (linear.split == Split::inputs) exchanges.tensor.add({linear.outputs * per_width, 1}, 1);
  }
  for (const Attention& attention : block.attentions) {
    const bool trades_heads = setup.stack().context == ContextKernel::all_to_all;
    const double heads = local.heads(attention.kv_heads) / attention.key_stride +
                         (trades_heads ? local.heads(attention.heads) : 0);
    exchanges.context.add(
        {heads * (attention.key_dim + attention.value_dim) * per_width, trades_heads ? 4.0 : 1.0}, 1);
  }
  return exchanges;
}

}  // namespace

PhaseWork phase_work(const Setup& setup, const Phase& phase, const Slice& slice, const Batch& batch) {
  const Model& model = setup.workload.model(phase);
  const double with_predictors = static_cast<double>(setup.layers_of(model)) / model.layers;
  PhaseWork work;
  for (const Block& block : model.blocks) {
    if (block.routed == 0 || (block.place != Place::layers && !phase.has_ends)) continue;
    // Only the last token of a prompt needs its logits.
    const bool last_only = phase.pass == Pass::prefill && block.place == Place::output;
    const LocalBlock local = local_block(block, slice, batch.sequences, last_only ? 1 : batch.tokens);
    const auto [forward, backward] = block_work(setup, phase, slice, batch, block, local);
    if (block.place == Place::layers) {
      const double count = block.count * with_predictors * phase.layer_share;
      work.forward.add(forward, count);
      work.backward.add(backward, count);
      work.exchanges.add(exchanges_of(setup, block, local), count);
      continue;
    }
    Work& end = block.place == Place::input ? work.input : work.output;
    const double count = block.count * (1 + setup.predictors_of(model));
    end.add(forward, count);
    end.add(backward, count);
    end.elementwise += count * loss_time(setup, phase, block, local);
  }
  return work;
}

MicroBatchWork least_row_work(const Setup& setup, const Slice& slice, double parts) {
  const double rows = setup.workload.global_batch;
  MicroBatchWork work;
  for (const Phase& phase : setup.workload.step) {
    const Batch batch{.sequences = rows * phase.sequences_per_row,
                      .tokens = phase.lengths.padded(phase.sequences_per_row),
                      .parts = rows * parts};
    (phase.pass == Pass::train ? work.trained : work.forward_only)
        .add(phase_work(setup, phase, slice, batch), phase.per_update / rows);
  }
  return work;
}

MicroBatchWork micro_batch_work(const Setup& setup, const Slice& slice) {
  MicroBatchWork work;
  for (const Phase& phase : setup.workload.step) {
    const double sequences = slice.micro_batch * phase.sequences_per_row;
    const Batch batch{.sequences = sequences, .tokens = phase.lengths.padded(sequences)};
    (phase.pass == Pass::train ? work.trained : work.forward_only)
        .add(phase_work(setup, phase, slice, batch), phase.per_update);
    if (&phase != &setup.workload.step.front()) continue;
    work.length = batch.tokens;
    work.stream = sequences * batch.tokens / slice.cp * setup.workload.model(phase).hidden * setup.element();
  }
  return work;
}

}  // namespace gpucost
