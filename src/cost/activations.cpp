#include "gpucost/cost/activations.hpp"

#include <algorithm>

#include "gpucost/cost/elementwise.hpp"

// Each operator keeps what its own gradient needs. The sums agree with traces of transformers.
namespace gpucost {
namespace {

constexpr Bytes fp32_element = size_of(Format::fp32);
constexpr Bytes mask_element = byte;

// A matrix keeps its input only if something in it is trained.
Bytes saved_by_linears(const Setup& setup, const Trainable& trainable, const Slice& slice, const Block& block,
                       const LocalBlock& local) {
  const bool casts =
      slice.autocast && !setup.stack().fusions.compiled;  // then each matrix has a copy of its own
  const bool narrow = setup.numerics().has_narrow_matmul() && block.place == Place::layers;
  const Bytes input_element = narrow ? size_of(setup.numerics().matmul) : setup.element();
  Bytes saved;
  bool input_is_kept = false;
  for (const Linear& linear : block.linears) {
    if (linear.input == Input::own) input_is_kept = false;
    if (linear.input == Input::kept_by_attention) input_is_kept = !narrow;
    const bool adapted = trainable.adapts(linear);
    if (linear.role == Role::lookup || !(trainable.is_everything() || adapted)) continue;
    const bool is_fused = adapted && setup.stack().fusions.adapters;
    const bool copies = casts && !is_fused && (adapted || linear.input != Input::kept_by_attention);
    const bool is_made_again = is_fused && linear.role == Role::mlp && linear.split == Split::inputs;
    const double inputs = local.elements(linear.inputs, linear.split == Split::inputs);
    if ((!input_is_kept || copies) && !is_made_again) saved += inputs * input_element;
    input_is_kept = true;
    if (adapted) saved += local.rows * trainable.lora.rank * setup.element();
    if (adapted && !is_fused && setup.stack().autocast_adapters)
      saved += inputs * setup.k[Constant::adapter_saved] * byte;
  }
  return saved;
}

Bytes saved_by(const Setup& setup, const Trainable& trainable, const Slice& slice, const Block& block,
               const Elementwise& operation, const LocalBlock& local) {
  if (operation.op == Op::dropout && !setup.stack().dropout) return {};
  const auto& traits = traits_of(operation.op, setup.stack());
  const double trained = trainable.is_everything() ? 1 : 0;
  const FusedOrEager bytes{.fused = 1.0 * traits.fused_saved,
                           .eager = slice.fp32_stream
                                        ? traits.autocast_saved + trained * traits.autocast_saved_if_trained
                                        : traits.eager_saved + trained * traits.eager_saved_if_trained};
  // The table's bytes are for 16-bit elements.
  return local.elements(operation.width, operation.split) *
         bytes.at(has_eager_experts(setup.stack(), block) ? 1 : setup.k.cost(setup.stack().fusions.saved)) *
         setup.element() / 2;
}

// Queries, keys, values, outputs, and each head's fp32 log-sum-exp. Eager attention repeats the keys and
// values for every head.
Bytes saved_by(const Setup& setup, const Attention& attention, const LocalBlock& local) {
  const double heads = local.heads(attention.heads);
  const double kv_heads =
      setup.stack().attention == AttentionKernel::eager ? heads : local.heads(attention.kv_heads);
  const double width = (heads + kv_heads / attention.key_stride) * (attention.key_dim + attention.value_dim);
  return local.rows * (width * setup.element() + heads * fp32_element);
}

// Eager attention's probabilities. An unfused softmax keeps them in fp32, beside the 16-bit copy that the
// next GEMM reads. Dropout adds a mask, and its result is the copy that the GEMM reads.
Bytes saved_scores(const Setup& setup, const Attention& attention, const LocalBlock& local) {
  if (setup.stack().attention != AttentionKernel::eager) return {};
  const bool dropout = attention.dropout && setup.stack().dropout;
  const Bytes softmax = setup.stack().fusions.softmax ? setup.element() : fp32_element;
  const Bytes copy = dropout || softmax != setup.element() ? setup.element() : Bytes{};
  const Bytes each = softmax + copy + (dropout ? mask_element : Bytes{});
  return local.rows * local.heads(attention.heads) * keys_in(attention, local.length) * each;
}

void add_activations(Activations& sum, const Setup& setup, const Phase& phase, const Slice& slice) {
  const Model& model = setup.workload.model(phase);
  const double sequences = slice.micro_batch * phase.sequences_per_row;
  const double layers = phase.layer_share * setup.layers_of(model);
  const double with_predictors = layers / model.layers;
  for (const Block& block : model.blocks) {
    const LocalBlock local = local_block(block, slice, sequences, phase.lengths.longest_row(sequences));
    const Trainable trainable = phase.trainable.at(block.place);
    if (is_tiled(setup.stack(), block)) {
      sum.layers += block.count * with_predictors * local.elements(model.hidden, false) * setup.element();
      continue;
    }
    Bytes saved = saved_by_linears(setup, trainable, slice, block, local);
    Bytes scores;
    for (const Elementwise& operation : block.elementwise)
      saved += saved_by(setup, trainable, slice, block, operation, local);
    for (const Scan& scan : block.scans) saved += local.elements(scan.width, true) * setup.element();
    for (const Attention& attention : block.attentions) {
      saved += saved_by(setup, attention, local);
      scores += saved_scores(setup, attention, local);
    }
    if (block.place == Place::layers) {
      sum.layers += block.count * with_predictors * (saved + scores);
      sum.scores += block.count * with_predictors * scores;
    } else {
      sum.output += block.count * saved;
    }
    for (const Linear& linear : block.linears) {
      if (block.place == Place::layers)
        sum.widest = std::max(sum.widest, local.rows * local.inputs(linear) * setup.element());
      if (linear.role == Role::vocabulary)
        sum.logits += local.rows * local.outputs(linear) * (1 + setup.predictors_of(model));
    }
  }
  const LocalBlock stream = local_block({}, slice, sequences, phase.lengths.longest_row(sequences));
  sum.checkpoints +=
      layers * stream.elements(model.hidden, false) * (slice.fp32_stream ? fp32_element : setup.element());
}

}  // namespace

Activations activations_of(const Setup& setup, const Slice& slice) {
  Activations sum;
  for (const Phase& phase : setup.workload.step) {
    if (phase.pass == Pass::train && !phase.takes_its_turn) add_activations(sum, setup, phase, slice);
    if (!phase.keeps_logits) continue;
    Activations unkept;
    add_activations(unkept, setup, phase, slice);
    sum.logits += unkept.logits;
  }
  return sum;
}

}  // namespace gpucost
