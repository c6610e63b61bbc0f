#include "gpucost/cost/kernels.hpp"

#include <cmath>

#include "gpucost/cost/elementwise.hpp"
#include "gpucost/cost/kv_cache.hpp"

namespace gpucost {
namespace {

using enum Constant;

// A count or a size, in each direction.
struct EachWay {
  double forward = 0;
  double backward = 0;
};

// A cost in each direction that depends on how much is fused.
struct FusibleEachWay {
  FusedOrEager forward;
  FusedOrEager backward;

  [[nodiscard]] EachWay at(double unfused) const { return {forward.at(unfused), backward.at(unfused)}; }
};

// Backward computes the scores again: five GEMMs to forward's two.
constexpr double recomputing_backward = 2.5;

// Bytes moved for each 16-bit element around a LoRA adapter. Forward reads the input once. Backward reads it
// for the weight gradient, and adds to its gradient: in place if fused, through a temporary if not.
constexpr FusibleEachWay adapter_input_bytes{.forward = {.fused = 2, .eager = 2},
                                             .backward = {.fused = 6, .eager = 10}};
// A fused kernel adds to the base's output in place. Eager mode writes the adapter's output, scales it and
// adds it.
constexpr FusibleEachWay adapter_output_bytes{.forward = {.fused = 4, .eager = 12},
                                              .backward = {.fused = 4, .eager = 8}};
// Two GEMMs forward and four back; eager mode adds dropout, the scaling and the addition.
constexpr FusibleEachWay adapter_launches{.forward = {.fused = 2, .eager = 5},
                                          .backward = {.fused = 4, .eager = 7}};
// Eager mode wraps the fused kernel in transposes and copies.
constexpr FusibleEachWay fused_attention_launches{.forward = {.fused = 2, .eager = 5},
                                                  .backward = {.fused = 3, .eager = 7}};
// The scales are expanded and then the weights; bitsandbytes' own wrapper adds casts and copies.
constexpr FusibleEachWay dequantization_launches{.forward = {.fused = 2, .eager = 6},
                                                 .backward = {.fused = 2, .eager = 6}};
constexpr EachWay eager_attention_launches{.forward = 8, .backward = 10};
constexpr EachWay chunked_scan_launches{.forward = 8, .backward = 12};
constexpr EachWay one_kernel{.forward = 1};

class BlockTimer {
 public:
  BlockTimer(const Setup& setup, const Phase& phase, const Slice& slice, const Batch& batch,
             const Block& block, const LocalBlock& local)
      : setup_(setup),
        stack_(setup.stack()),
        device_(setup.device),
        k_(setup.k),
        phase_(phase),
        trainable_(phase.trainable.at(block.place)),
        slice_(slice),
        batch_(batch),
        block_(block),
        local_(local),
        unfused_(has_eager_experts(stack_, block) ? 1 : setup.k.cost(stack_.fusions.unfused)),
        widening_(setup.element() / size_of(Format::bf16)),
        kernels_per_product_(stack_.experts == ExpertKernel::loop ? local.copies : 1) {}

  BlockWork time() && {
    for (const Linear& linear : block_.linears)
      linear.role == Role::lookup ? add_lookup(linear) : add(linear);
    for (const Attention& attention : block_.attentions) add(attention);
    for (const Scan& scan : block_.scans) add(scan);
    for (const Elementwise& operation : block_.elementwise) add(operation);
    if (block_.is_experts() && !phase_.generates()) add_routing_stalls();
    for (Work* pass : {&forward_, &backward_}) pass->elementwise += pass->launches * device_.kernel_floor();
    if (is_tiled(stack_, block_)) backward_.add(forward_, 1);
    return {forward_, trains() ? backward_ : Work{}};
  }

 private:
  [[nodiscard]] bool trains() const { return phase_.pass == Pass::train; }
  [[nodiscard]] EachWay paid(const FusibleEachWay& cost) const { return cost.at(unfused_); }

  // `elements` is the size of the tensor that the kernels pass over.
  void add_traffic(double elements, EachWay bytes, double scale = 1) {
    const Seconds each_byte =
        scale * device_.traffic(elements * byte, elements * setup_.element() / batch_.parts);
    forward_.elementwise += bytes.forward * each_byte;
    backward_.elementwise += bytes.backward * each_byte;
  }

  void add_launches(EachWay kernels, double times = 1) {
    forward_.launches += times * kernels.forward;
    backward_.launches += times * kernels.backward;
  }

  // A read and a write of 16 bits, and twice that to add up the table's gradient. In generation it is a part
  // of the engine's fitted cost for each sequence.
  void add_lookup(const Linear& table) {
    if (phase_.generates()) return;
    add_traffic(local_.rows * local_.outputs(table),
                {.forward = 4, .backward = trainable_.is_everything() ? 8.0 : 0.0});
    add_launches({.forward = 1, .backward = 2});
  }

  [[nodiscard]] Product forward_product(const Linear& linear) const {
    Product product{local_.rows, local_.outputs(linear), local_.inputs(linear)};
    if (!block_.is_experts()) return product;
    if (stack_.experts == ExpertKernel::fused) {
      // Only the experts that at least one token is routed to are read.
      const double missed = 1 - std::min(1.0, block_.routed / block_.experts);
      product.groups = local_.copies * (1 - std::pow(missed, local_.rows / block_.routed));
      product.rows /= product.groups;
    } else {
      // An expert's rows fill its last tile only halfway.
      product.groups = local_.copies;
      product.rows = local_.rows / local_.copies + setup_.accelerator.generation->tile / 2;
    }
    return product;
  }

  // What a GEMM seems to read for each weight.
  [[nodiscard]] Bytes weight_read(bool in_layers, bool narrow) const {
    const Numerics& numerics = setup_.numerics();
    if (const auto widening = widening_cost(numerics.frozen_weights);
        widening && in_layers && !narrow && !numerics.expands_weights)
      return k_[*widening] * size_of(numerics.frozen_weights);
    return k_.factor(stack_.kernels.weight_reads) * size_of(narrow ? numerics.matmul : numerics.weights);
  }

  // Matrix units need dimensions in multiples of 8, and experts get uneven numbers of tokens.
  [[nodiscard]] double slowdown(const Linear& linear) const {
    const bool unaligned =
        linear.role == Role::vocabulary && !stack_.pads_vocabulary && std::fmod(linear.outputs, 8) != 0;
    return 1 + (unaligned ? k_[matmul_unaligned] : 0) +
           (block_.is_experts() && stack_.experts != ExpertKernel::fused ? k_[matmul_grouped] : 0);
  }

  // A chunked loss runs the output layer once for each chunk. Liger rounds a chunk's rows up to a power of
  // two.
  [[nodiscard]] double loss_chunks(const Linear& output) const {
    if (stack_.loss != LossKernel::chunked || stack_.compilation == Compilation::whole_graph) return 1;
    if (!stack_.fine_loss_chunks) return usual_loss_chunks;
    const double rows = std::max(1.0, local_.rows / std::ceil(output.outputs / output.inputs));
    return std::ceil(local_.rows / std::exp2(std::ceil(std::log2(rows))));
  }

  // Each chunk adds to the whole matrix's gradient. Liger first widens its part to fp32.
  void add_chunks_gradients(double weights, double chunks) {
    add_traffic(weights, {.backward = stack_.fine_loss_chunks ? 14.0 : 6.0}, chunks - 1);
  }

  void add(const Linear& linear) {
    const bool in_layers = block_.place == Place::layers && linear.role != Role::unadapted;
    const bool narrow = in_layers && setup_.numerics().has_narrow_matmul();
    const double chunks = linear.role == Role::vocabulary ? loss_chunks(linear) : 1;
    const auto [all_rows, outputs, inputs, groups] = forward_product(linear);
    const double rows = all_rows / chunks;
    const auto time_of = [&, slower = slowdown(linear),
                          read = weight_read(in_layers, narrow)](Product product) {
      return chunks * slower * device_.matmul(product, narrow, read);
    };
    forward_.matmul += time_of({rows, outputs, inputs, groups});
    if (trains()) backward_.matmul += time_of({rows, inputs, outputs, groups});
    if (trains() && trainable_.trains_whole(linear))
      backward_.matmul += time_of({inputs, outputs, rows, groups});

    if (chunks > 1 && trainable_.trains_whole(linear)) add_chunks_gradients(inputs * outputs, chunks);

    const bool merged = linear.input == Input::shared_with_previous && stack_.fusions.projections;
    if (!merged)
      add_launches({.forward = 1, .backward = trainable_.is_everything() ? 2.0 : 1.0}, kernels_per_product_);
    if (linear.bias && block_.is_experts() && stack_.experts != ExpertKernel::fused) add_expert_bias(outputs);
    if (narrow && !stack_.fusions.casts) add_narrowing(merged ? 0 : inputs, outputs);
    if (slice_.autocast && trainable_.is_everything()) add_autocast(linear, inputs, outputs);
    if (in_layers && setup_.numerics().expands_weights &&
        !(block_.is_experts() && setup_.numerics().skips_experts))
      add_dequantization(inputs * outputs * groups);
    if (trainable_.adapts(linear)) add_adapter(inputs, outputs);
  }

  // The host cannot issue an expert's GEMM, or size an exchange, until it has the count of tokens.
  void add_routing_stalls() {
    if (stack_.experts == ExpertKernel::loop)
      forward_.stalls += local_.copies * k_[stall_expert] * microsecond;
    if (slice_.ep > 1 && stack_.compilation != Compilation::whole_graph)
      forward_.stalls += k_[stall_dispatch] * microsecond;
  }

  // No grouped GEMM fuses a bias, so the output is read and written again, and so is its repeated bias.
  // PyTorch adds up the gradient of an indexed tensor one repeat of an index after another.
  void add_expert_bias(double outputs) {
    add_traffic(local_.rows * outputs, {.forward = 8, .backward = 8});
    if (stack_.experts == ExpertKernel::indexed && trainable_.is_everything())
      backward_.elementwise += local_.rows / block_.routed * k_[stall_expert_bias] * microsecond;
  }

  // Forward scales and casts the input; backward does so to the output's gradient.
  void add_narrowing(double inputs, double outputs) {
    add_traffic(local_.rows * inputs, {.forward = k_[fp8_casts]});
    add_traffic(local_.rows * outputs, {.backward = k_[fp8_casts]});
    add_launches({.forward = 1, .backward = 1});
  }

  // The weight is cast, and so is an input that comes from the fp32 stream. A cast reads 4 bytes and
  // writes 2.
  void add_autocast(const Linear& linear, double inputs, double outputs) {
    const double stream = linear.split == Split::inputs ? 0 : unfused_ * local_.rows * inputs;
    add_traffic(inputs * outputs * local_.copies + stream, {.forward = 6, .backward = 6});
    add_launches({.forward = 2, .backward = 2}, unfused_);
  }

  // The 4-bit weights are expanded for every GEMM that reads them.
  void add_dequantization(double weights) {
    // Training's fitted cost is mostly that of its wrappers. An engine only reads 4 bits and writes 16.
    const Bytes each = phase_.generates() ? size_of(Format::nf4) + setup_.element() : k_[dequantize] * byte;
    const Seconds time = device_.traffic(weights * each, weights * setup_.element());
    forward_.dequantize += time;
    backward_.dequantize += time;
    add_launches(paid(dequantization_launches), kernels_per_product_);
  }

  // Two thin GEMMs, a scaling and an addition. They do little arithmetic but pass over whole activations, and
  // fp32 adapters under autocast cast their input up and down again.
  void add_adapter(double inputs, double outputs) {
    constexpr double kernels_of_casts = 4;
    const double unfused = stack_.fusions.adapters && !block_.is_experts() ? k_[unfused_compiled] : unfused_;
    const double casts = slice_.autocast && stack_.fp32_adapters ? unfused : 0;
    const auto plus = [](EachWay cost, double more) {
      return EachWay{cost.forward + more, cost.backward + more};
    };
    const double scale = k_[adapter_traffic] * widening_;
    add_traffic(local_.rows * inputs, plus(adapter_input_bytes.at(unfused), casts * k_[adapter_casts]),
                scale);
    add_traffic(local_.rows * outputs, adapter_output_bytes.at(unfused), scale);
    const Seconds arithmetic =
        device_.arithmetic(2 * local_.rows * trainable_.lora.rank * (inputs + outputs) * flop);
    forward_.matmul += arithmetic;
    backward_.matmul += 2 * arithmetic;
    add_launches(plus(adapter_launches.at(unfused), casts * kernels_of_casts), kernels_per_product_);
  }

  void add(const Attention& attention) {
    const double queries = local_.rows * local_.heads(attention.heads);
    if (phase_.pass == Pass::decode) {
      add_cached_attention(attention, queries);
    } else if (stack_.attention == AttentionKernel::eager) {
      add_eager_attention(attention, queries);
    } else {
      const Seconds time = device_.fused_attention(attention, queries, keys_of_busiest_gpu(attention));
      forward_.attention += time;
      backward_.attention += recomputing_backward * time;
      add_launches(phase_.generates() ? one_kernel : paid(fused_attention_launches));
    }
  }

  // For each of its queries, on average. The last stretch of a causal sequence sees nearly all of it.
  [[nodiscard]] double keys_of_busiest_gpu(const Attention& attention) const {
    const double length = phase_.lengths.attended(local_.length);
    const double mean = mean_visible_keys(attention, length);
    if (stack_.context != ContextKernel::uneven_ring || length < local_.length) return mean;
    return std::lerp(visible_keys(attention, length), mean, 1.0 / slice_.cp);
  }

  // A new token's attention is mostly bound by reading the KV cache.
  void add_cached_attention(const Attention& attention, double queries) {
    const double keys = visible_keys(attention, phase_.lengths.mean());
    const Bytes cache = batch_.sequences * keys * cached_per_key(setup_, attention, slice_.tp);
    const Flops work = 2 * queries * keys * (attention.key_dim + attention.value_dim) * flop;
    forward_.attention += concurrently(device_.traffic(k_[serve_cache] * cache), device_.arithmetic(work));
    add_launches(one_kernel);
  }

  // Eager attention computes and stores the whole square of scores, masked or not.
  void add_eager_attention(const Attention& attention, double queries) {
    constexpr double backward_traffic = 1.4;  // backward reads the saved probabilities too
    const double scores = queries * keys_in(attention, local_.length);
    const double per_score =
        stack_.fusions.softmax || stack_.fusions.compiled ? k_[scores_fused] : k_[scores_python];
    const Seconds products = device_.arithmetic(
        2 * scores * (padded_head(attention.key_dim) + padded_head(attention.value_dim)) * flop);
    const double unaligned = std::fmod(attention.key_dim, 8) != 0 ? 1 + k_[matmul_unaligned] : 1;
    const Seconds passes = device_.traffic(unaligned * per_score * widening_ * scores * byte,
                                           scores * setup_.element() / batch_.parts);
    forward_.attention += products + passes;
    backward_.attention += 2 * products + backward_traffic * passes;
    add_launches(eager_attention_launches);
  }

  void add(const Scan& scan) {
    const double rows = local_.rows / local_.tp;
    const Flops work = rows * scan.flops_per_token * flop;
    const Bytes tokens = rows * scan.width * setup_.element();
    if (phase_.generates()) {
      // One kernel reads and writes the tokens and each sequence's state.
      const Bytes state = batch_.sequences * scan.state / local_.tp * scan_state_element;
      forward_.attention += device_.arithmetic(work) + device_.traffic(2 * (state + tokens));
      add_launches(one_kernel);
      return;
    }
    // Chunked scans run at about the efficiency of attention over one short window.
    constexpr double efficiency = 0.25;
    constexpr double passes = 4;
    const Seconds time = device_.arithmetic(work / efficiency) + device_.traffic(passes * tokens);
    forward_.attention += time;
    backward_.attention += recomputing_backward * time;
    add_launches(chunked_scan_launches);
  }

  void add(const Elementwise& operation) {
    // An fp32 residual stream is read or written beside 16-bit tensors, which is half as much traffic again.
    constexpr double mixed_widening = 1.5;
    if (operation.op == Op::dropout && !stack_.dropout) return;
    const auto& traits = traits_of(operation.op, stack_);
    const bool is_residual = operation.op == Op::residual;
    const double copies =
        is_residual ? k_.cost(stack_.kernels.copies) + k_.cost(stack_.kernels.early_copies) : 0;
    const EachWay bytes = paid({.forward = {1.0 * traits.fused_forward, 1.0 * traits.eager_forward},
                                .backward = {1.0 * traits.fused_backward, 1.0 * traits.eager_backward}});
    add_traffic(local_.elements(operation.width, operation.split),
                {.forward = bytes.forward + copies / 2, .backward = bytes.backward + copies},
                slice_.fp32_stream && !operation.split ? mixed_widening : widening_);
    if (is_residual && stack_.fusions.residual) return;
    const FusedOrEager kernels{.fused = 1, .eager = 1.0 * traits.eager_kernels};
    add_launches({.forward = 1, .backward = 1.5}, kernels.at(unfused_) * kernels_per_product_);
  }

  const Setup& setup_;
  const Stack& stack_;
  const Device& device_;
  const Constants& k_;
  const Phase& phase_;
  Trainable trainable_;
  const Slice& slice_;
  const Batch& batch_;
  const Block& block_;
  const LocalBlock& local_;
  double unfused_;
  double widening_;  // the size of an activation, over 16 bits
  double kernels_per_product_;
  Work forward_;
  Work backward_;
};

}  // namespace

BlockWork block_work(const Setup& setup, const Phase& phase, const Slice& slice, const Batch& batch,
                     const Block& block, const LocalBlock& local) {
  return BlockTimer(setup, phase, slice, batch, block, local).time();
}

}  // namespace gpucost
