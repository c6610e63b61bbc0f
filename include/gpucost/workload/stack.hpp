#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "gpucost/core/choice.hpp"
#include "tables/constants_keys.hpp"
#include "tables/engines.hpp"
#include "tables/engines_keys.hpp"

// What the software does, with no word of which software it is. A `Constant` names a fitted value; an absent
// one stands for a cost that this software does not have.
namespace gpucost {

// Where mixed precision keeps the fp32 weights.
enum class MasterWeights : std::uint8_t {
  none,       // one format throughout
  in_model,   // autocast makes 16-bit copies as it goes
  in_shards,  // they are cast as they are gathered
  in_optimizer
};
constexpr auto names_of(MasterWeights /*unused*/) {
  return std::to_array<std::string_view>({"none", "in_model", "in_shards", "in_optimizer"});
}

// How a sharding engine keeps weights and gradients: a row of data/estimate/engines.csv.
struct EngineTraits {
  MasterWeights master{};
  bool half_gradients = false;
  bool holds_frozen_inputs = false;
  bool buckets = false;
  Constant layer_hooks{};
};

constexpr EngineTraits traits_of(Engine engine) {
  const auto& row = tables::engines[static_cast<std::size_t>(engine)];
  return {.master = exact_choice<MasterWeights>(row.master_weights),
          .half_gradients = row.half_gradients,
          .holds_frozen_inputs = row.holds_frozen_inputs,
          .buckets = row.buckets,
          .layer_hooks = static_cast<Constant>(row.layer_hooks)};
}

// The layout is searched, and one trainer hands different layouts to different engines.
struct Engines {
  EngineTraits replicated;   // every GPU holds the whole model and its optimizer
  EngineTraits partitioned;  // ZeRO 1 or 2, or tensor or pipeline parallelism
  EngineTraits sharded;      // ZeRO 3
  EngineTraits offloading;   // ZeRO 3 with only the optimizer on the host, which FSDP cannot do
};

enum class AttentionKernel : std::uint8_t {
  eager,         // the whole square of scores goes through memory
  early_flash,   // fused kernels from before FlashAttention-2
  flash,         // FlashAttention-2
  partly_tuned,  // a tuned kernel for some shapes and masks only
  tuned          // cuDNN, FlashAttention-3 or later
};
constexpr auto names_of(AttentionKernel /*unused*/) {
  return std::to_array<std::string_view>({"eager", "early_flash", "flash", "partly_tuned", "tuned"});
}

enum class LossKernel : std::uint8_t {
  plain,     // cross-entropy on fp32 logits
  gathered,  // the plain loss, after the tensor group has gathered whole rows of logits
  in_place,  // turns the logits into their own gradient
  chunked    // takes a few tokens at a time, and never holds all the logits
};
constexpr auto names_of(LossKernel /*unused*/) {
  return std::to_array<std::string_view>({"plain", "gathered", "in_place", "chunked"});
}
inline constexpr double usual_loss_chunks = 8;  // torchtune's and torchtitan's default

constexpr bool is_fused(LossKernel loss) {
  return loss == LossKernel::in_place || loss == LossKernel::chunked;
}

enum class ExpertKernel : std::uint8_t {
  loop,     // a GEMM for each expert
  indexed,  // one GEMM for all, amid eager indexing that no other kernel fuses
  grouped,  // one GEMM for all, with each expert's rows padded to a tile
  fused     // an inference engine's, which adds the bias and reads only the experts that have tokens
};
constexpr auto names_of(ExpertKernel /*unused*/) {
  return std::to_array<std::string_view>({"loop", "indexed", "grouped", "fused"});
}

// How attention spans a sequence that is split over GPUs.
enum class ContextKernel : std::uint8_t {
  ring,         // keys and values go round, and each GPU has as many early queries as late ones
  uneven_ring,  // each GPU has one stretch of the sequence, so all wait for the last
  all_to_all    // GPUs trade their stretch of all heads for the whole of a few (Ulysses)
};
constexpr auto names_of(ContextKernel /*unused*/) {
  return std::to_array<std::string_view>({"ring", "uneven_ring", "all_to_all"});
}

enum class Compilation : std::uint8_t { none, kernels, whole_graph };

// Which work shares a kernel. data/estimate/features.csv explains the switches.
struct Fusions {
  std::optional<Constant> unfused;  // the share of eager mode's extra traffic and launches that is paid
  std::optional<Constant> saved;    // the share of eager mode's extra saved activations that is kept
  bool compiled = false;
  bool projections = false;
  bool softmax = false;
  bool gelu = false;
  bool optimizer = false;
  bool adapters = false;  // an MLP and its adapters are one operator, which computes its activation again
  bool casts = false;     // a narrow GEMM's operands are cast by the kernel that makes them
  bool residual = false;  // the addition is a part of the next norm
  bool dispatch = false;  // a token crosses to a node once for all its experts there, as in DeepEP
};

// Which traffic runs beside compute.
struct Overlap {
  std::optional<Constant> data;     // the share of data-parallel traffic that is hidden
  std::optional<Constant> offload;  // the share of the host link's traffic that is hidden
  bool update = false;              // ZeRO-1's gather and a pipeline's gradient reduction
  bool tensor = false;
};

// What selective recomputation runs again, and keeps, as shares of a layer's forward pass.
struct SelectiveRecompute {
  double matmuls = 0;
  bool attention = false;
  double elementwise = 0;
  double kept = 1;
};

// The constants that describe kernels' speed on the device.
struct KernelCosts {
  Constant floor = Constant::kernel_floor;
  std::optional<Constant> matmul_time;   // a factor on compute-bound GEMMs
  std::optional<Constant> weight_reads;  // a factor on the bytes of weights that a GEMM reads
  std::optional<Constant> cache_gain;
  std::optional<Constant> copies;  // around each residual addition
  std::optional<Constant> early_copies;
  int years_on_chip = 0;  // for which the kernels have been tuned to this generation
};

// The constants that describe a training loop.
struct LoopCosts {
  Constant launch{};
  Constant step{};
  Constant slack{};
  int years_of_cuda_graphs = 0;
};

struct Stack {
  Engines engines;
  AttentionKernel attention = AttentionKernel::flash;
  LossKernel loss = LossKernel::plain;
  ExpertKernel experts = ExpertKernel::grouped;
  ContextKernel context = ContextKernel::ring;
  Compilation compilation = Compilation::none;
  Fusions fusions;
  Overlap overlap;
  SelectiveRecompute selective;
  KernelCosts kernels;
  LoopCosts loop;

  bool dropout = false;  // where the model's config has any
  bool pads_vocabulary = false;
  bool autocast_adapters = false;
  bool fp32_adapters = false;
  bool widens_base = false;
  bool masks_documents = false;
  bool tiles_mlp = false;
  bool splits_stream = false;
  bool separate_ends = false;
  bool balances_stages = false;
  bool fine_loss_chunks = false;
  bool offloads_checkpoints = false;
  bool offloads_activations =
      false;  // on request, and so at a cost that the trainer's own speed does not hold
  bool multi_token_prediction = false;
};

}  // namespace gpucost
