#pragma once

#include "gpucost/cost/device.hpp"
#include "gpucost/cost/layout.hpp"

namespace gpucost {

// One workload on one kind of accelerator: what every formula starts from. It borrows the constants.
struct Setup {
  Setup(Workload given, const Accelerator& accelerator, const Constants& constants = fitted_constants())
      : workload(std::move(given)),
        k(constants),
        accelerator(accelerator),
        device(accelerator, workload.numerics, workload.stack, constants),
        layers(layers_of(workload.model())) {}

  Workload workload;
  const Constants& k;
  Accelerator accelerator;
  Device device;
  int layers;  // of the first tower

  [[nodiscard]] const Stack& stack() const { return workload.stack; }
  [[nodiscard]] const Numerics& numerics() const { return workload.numerics; }
  [[nodiscard]] Bytes element() const { return workload.numerics.element(); }
  [[nodiscard]] bool trains_all() const { return workload.trainable().is_everything(); }
  [[nodiscard]] int micro_batches(const Layout& layout) const {
    return layout.micro_batches(workload.global_batch);
  }

  // A model's multi-token prediction layers, if this stack runs them. Each is one more layer, embedding and
  // loss.
  [[nodiscard]] int predictors_of(const Model& model) const {
    return workload.stack.multi_token_prediction ? model.extra_predictors : 0;
  }
  [[nodiscard]] int layers_of(const Model& model) const { return model.layers + predictors_of(model); }

  [[nodiscard]] const EngineTraits& engine(const Layout& layout) const {
    const Engines& engines = workload.stack.engines;
    if (layout.zero == 3) return layout.offload == Offload::optimizer ? engines.offloading : engines.sharded;
    return layout.zero > 0 || layout.tp > 1 || layout.pp > 1 ? engines.partitioned : engines.replicated;
  }
  [[nodiscard]] MasterWeights master_weights(const Layout& layout) const {
    return numerics().is_mixed() ? engine(layout).master : MasterWeights::none;
  }
  // Whether the optimizer updates each weight in one pass, with no temporary copy.
  [[nodiscard]] bool has_fused_update(const Layout& layout) const {
    return stack().fusions.optimizer || workload.optimizer == Optimizer::adamw_8bit ||
           master_weights(layout) == MasterWeights::in_optimizer;
  }
};

inline Bandwidth host_link_of(const Setup& setup) {
  return setup.k[Constant::host_link] * setup.accelerator.generation->host_link;
}

}  // namespace gpucost
