#include "gpucost/cost/replica.hpp"

#include <numeric>

#include "gpucost/cost/kv_cache.hpp"
#include "gpucost/cost/weights.hpp"

namespace gpucost {
namespace {

constexpr double most_sequences = 2048;  // that engines schedule at once
constexpr int longest_searched_draft = 16;
constexpr double prompt_tokens_at_once = 8192;

}  // namespace

double expected_tokens(double acceptance, int drafted) {
  return acceptance < 1 ? (1 - std::pow(acceptance, drafted + 1)) / (1 - acceptance) : drafted + 1;
}

// Engines have all-reduce kernels of their own, with a latency of a few hops.
Seconds time_of_sums(const Route& route, const Exchange& sums, const Constants& k) {
  return route.send({}, sums.count * k[Constant::serve_hops]) + route.all_reduce(sums.bytes, 0);
}

Generator::Generator(Workload workload, const Hardware& hardware, int tp, const Constants& constants)
    : setup_(std::move(workload), hardware.accelerator, constants),
      route_(hardware.topology, {.size = tp}, constants),
      slice_{.tp = tp} {}

Bytes Generator::weights() const { return stage_weights(weights_of(setup_, slice_), Stage{}).frozen(); }

Bytes Generator::cache(double length) const { return kv_cache_of(setup_, slice_.tp, length); }

Seconds Generator::prefill(double sequences) const {
  const Phase& prompts = phase(Pass::prefill);
  return time_of(prompts, {.sequences = sequences, .tokens = prompts.lengths.mean()});
}

Seconds Generator::decode(double sequences, double tokens) const {
  return time_of(phase(Pass::decode), {.sequences = sequences, .tokens = tokens});
}

const Phase& Generator::phase(Pass pass) const {
  return *std::ranges::find(setup_.workload.step, pass, &Phase::pass);
}

// Nothing overlaps in a captured graph.
Seconds Generator::time_of(const Phase& phase, const Batch& batch) const {
  const PhaseWork work = phase_work(setup_, phase, slice_, batch);
  return work.total() + batch.sequences * setup_.k[Constant::serve_sequence] * microsecond +
         time_of_sums(route_, work.exchanges.tensor, setup_.k);
}

Replica::Replica(const Service& service, const Hardware& hardware, int tp, const Constants& constants)
    : service_(service),
      room_(service.memory_share * hardware.accelerator.memory),
      target_(workload_of(service, service.model, hardware.accelerator), hardware, tp, constants) {
  if (const auto& draft = service.draft) {
    draft_.emplace(workload_of(service, draft->model, hardware.accelerator), hardware,
                   std::gcd(tp, draft->model->heads), constants);
  }
  const double length = service.input_len + service.output_len;
  weights_ = target_.weights() + (draft_ ? draft_->weights() : Bytes{});
  cache_of_a_request_ = target_.cache(length) + (draft_ ? draft_->cache(length) : Bytes{});
}

int Replica::largest_batch() const {
  const double most = std::max<double>(most_sequences, service_.batch.value_or(0));
  return static_cast<int>(std::clamp((room_ - weights()) / (cache_of_a_request() + byte), 0.0, most));
}

Seconds Replica::prefill(double prompts) const {
  return target_.prefill(prompts) + (draft_ ? draft_->prefill(prompts) : Seconds{});
}

Seconds Replica::prompts_time(int batch) const {
  const double together = std::clamp<double>(prompt_tokens_at_once / service_.input_len, 1, batch);
  return batch / together * prefill(together);
}

Pace Replica::pace(int batch) const {
  const Seconds prompts = prompts_time(batch);
  const Seconds first_token = prefill(1) / service_.correction;
  const Seconds draft_step = draft_ ? draft_->decode(batch, 1) : Seconds{};
  const auto with_draft_of = [&](int drafted) {
    const double yield = service_.draft ? expected_tokens(service_.draft->acceptance, drafted) : 1;
    const Seconds per_token = (target_.decode(batch, drafted + 1) + drafted * draft_step) / yield;
    // The pass over the prompt gives the first token.
    const Seconds latency = (prompts + (service_.output_len - 1) * per_token) / service_.correction;
    return Pace{.batch = batch,
                .draft_tokens = drafted,
                .first_token = first_token,
                .latency = latency,
                .rate = batch * service_.output_len * token / latency};
  };
  if (!service_.draft) return with_draft_of(0);
  if (service_.draft->tokens) return with_draft_of(*service_.draft->tokens);
  // Each further token adds the same time and less yield, so the first turn for the worse is the last.
  Pace best = with_draft_of(1);
  for (int drafted = 2; drafted <= longest_searched_draft; ++drafted) {
    const Pace longer = with_draft_of(drafted);
    if (longer.latency >= best.latency) break;
    best = longer;
  }
  return best;
}

}  // namespace gpucost
