#include "gpucost/output/plan_json.hpp"

#include "gpucost/core/parse.hpp"
#include "gpucost/output/plan_sections.hpp"
#include "gpucost/planner/billing/bill_lines.hpp"

namespace gpucost {
namespace {

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

// Counts are exact as doubles up to 2^53, and print without a fraction.
Json count_json(double value) {
  return value == std::floor(value) && std::abs(value) < 0x1p63 ? Json(std::llround(value)) : Json(value);
}

template <class Part, class Unit>
Json parts_json(const Breakdown<Part, Unit>& breakdown, Unit unit) {
  Json json;
  for (const Part part : Breakdown<Part, Unit>::parts())
    json[std::string(name_of(part))] = breakdown[part].in(unit);
  return json;
}

Json layout_json(const Plan& plan) {
  const Layout& layout = plan.estimate.layout;
  const bool generates = plan.estimate.rollouts.has_value();
  return object_of({{"framework", plan.software.trainer->name},
                    {"precision", plan.software.precision->name},
                    {"micro_batch", layout.micro_batch},
                    {"dp", layout.dp},
                    {"tp", layout.tp},
                    {"pp", layout.pp},
                    {"vp", layout.vp},
                    {"cp", layout.cp},
                    {"ep", layout.ep},
                    {"zero", layout.zero},
                    {"shard_size", layout.shard_size},
                    {"sequence_parallel", layout.sequence_parallel},
                    {"recompute", name_of(layout.recompute)},
                    {"offload", name_of(layout.offload)},
                    {"rollout_gpus", generates ? Json(layout.rollout.gpus) : Json()},
                    {"rollout_tp", generates ? Json(layout.rollout.tp) : Json()}});
}

Json rollouts_json(const RolloutEstimate& rollouts) {
  return {{"generation_seconds", rollouts.time.generation.in(second)},
          {"longest_completion", rollouts.time.longest},
          {"longest_completion_seconds", rollouts.time.longest_alone.in(second)},
          {"memory_share", rollouts.memory.share},
          {"engine_needed_gib", rollouts.memory.least.in(GiB)}};
}

Json bill_json(const Plan& plan) {
  Json lines;
  for (const BillLine& line : bill_lines(plan)) {
    lines.push_back(object_of({{"item", line.item},
                               {"quantity", line.quantity},
                               {"unit", line.unit},
                               {"usd_per_unit", in_unit(line.rate, usd)},
                               {"usd", in_unit(line.amount(), usd)}}));
  }
  return lines;
}

}  // namespace

Json typed_value(Setting setting, const std::string& text) {
  const ValueType type = info(setting).type;
  if (type == ValueType::on_off) return parse_switch(text).value_or(true);
  const auto number = type == ValueType::name || type == ValueType::names ? std::nullopt : parse_number(text);
  return number ? count_json(*number) : Json(text);
}

Json model_json(const Model& model) {
  return {{"name", model.name},
          {"parameters", count_json(total_parameters(model))},
          {"active_parameters", count_json(active_parameters(model))}};
}

Json model_json(const Job& job) {
  Json json = model_json(*job.model);
  const ForwardFlops flops = forward_flops(*job.model, job.lengths.mean());
  json["trainable_parameters"] = count_json(job.trainable_parameters());
  json["forward_flops_per_sequence"] = {{"matrices", flops.matrices.in(flop)},
                                        {"attention", flops.attention.in(flop)}};
  json["shape"] = job.model->shape;
  return json;
}

Json job_json(const Job& job, const Plan* plan) {
  const Precision& precision = plan != nullptr ? *plan->software.precision : precision_of(job, Format::bf16);
  const auto tokens = job.tokens();
  const auto steps = job.steps();
  Json json{{"tokens", tokens ? count_json(tokens->in(token)) : Json()},
            {"seq_len", job.lengths.limit},
            {"mean_len", or_null(job.lengths.ragged_mean())},
            {"global_batch", job.global_batch},
            {"steps", steps ? count_json(*steps) : Json()},
            {"method", name_of(job.method)},
            {"task", job.task->name},
            {"precision", precision.name},
            {"optimizer", name_of(job.optimizer)}};
  if (const auto& rollouts = job.rollouts) {
    json.update({{"rollouts", rollouts->per_prompt},
                 {"input_len", count_json(rollouts->prompt)},
                 {"output_len", count_json(rollouts->completion)},
                 {"max_output_len", count_json(rollouts->cap)},
                 {"mini_batch", job.rows_per_update()},
                 {"reference", rollouts->reference},
                 {"async", rollouts->async.value_or(false)},
                 {"rollout_engine", name_of(rollouts->engine)}});
  }
  return json;
}

Json assumptions_json(const std::vector<Assumption>& assumptions) {
  Json list = Json::array();
  for (const auto& [setting, value, from, is_ours] : assumptions) {
    list.push_back(
        object_of({{"key", info(setting).name}, {"value", typed_value(setting, value)}, {"from", from}}));
  }
  return list;
}

Json rental_json(const Machine& machine, int gpus, int nodes, std::optional<Price> price) {
  const Offer offer = machine.offer.value_or(Offer{});
  const bool rented = machine.instance != nullptr;
  return object_of({{"cloud", rented ? Json(machine.cloud()->name) : Json()},
                    {"region", text_or_null(offer.region)},
                    {"instance", rented ? Json(machine.instance->name) : Json()},
                    {"pricing", machine.offer ? Json(name_of(offer.pricing)) : Json()},
                    {"price_date", text_or_null(offer.date)},
                    {"price_source", text_or_null(source_of(offer))},
                    {"price_derived", offer.derived},
                    {"gpu", machine.hardware.accelerator.name},
                    {"mig", machine.partition != nullptr ? Json(machine.partition->name) : Json()},
                    {"gpus", gpus},
                    {"nodes", nodes},
                    {"usd_per_hour", in_unit(price, usd / hour)}});
}

Json plan_json(const Plan& plan) {
  const Memory& memory = plan.estimate.memory;
  Json json = rental_json(plan.machine, plan.gpus(), plan.nodes(), plan.machine.price_of(plan.gpus()));
  append(json, {{"repeats", count_json(plan.repeats.runs)},
                {"layout", layout_json(plan)},
                {"tokens_per_second", in_unit(plan.rate, token / second)},
                {"seconds_per_step", in_unit(plan.step, second)},
                {"hours", plan.is_timed() ? in_unit(plan.time, hour) : Json()},
                {"cost_usd", plan.is_timed() && plan.is_priced() ? in_unit(plan.cost, usd) : Json()},
                {"memory_gib", object_of({{"allocated", memory.allocated().in(GiB)},
                                          {"reserved", memory.reserved().in(GiB)},
                                          {"process", memory.process().in(GiB)},
                                          {"capacity", memory.capacity.in(GiB)},
                                          {"needed", memory.needed.in(GiB)},
                                          {"host", memory.host.in(GiB)}})},
                {"needed_gib", in_unit(plan.needed, GiB)},
                {"fits", plan.fits},
                {"chance_of_fitting", plan.chance_of_fitting},
                {"mfu", plan.utilisation}});
  return json;
}

Json detailed_plan_json(const Plan& plan, const Outlook& outlook) {
  const Memory& memory = plan.estimate.memory;
  Json json = plan_json(plan);
  Json memory_parts = parts_json(memory.live, GiB);
  append(memory_parts, {{"slack", memory.slack.in(GiB)}, {"context", memory.context.in(GiB)}});
  append(json, {{"step_seconds", parts_json(plan.estimate.step, second)},
                {"memory_parts_gib", std::move(memory_parts)},
                {"rollouts", plan.estimate.rollouts ? rollouts_json(*plan.estimate.rollouts) : Json()},
                {"bill", bill_json(plan)},
                {"checkpoint_interval_hours", plan.bill.checkpoint_interval().in(hour)},
                {"chance_within_budget", or_null(outlook.chance_within_budget)},
                {"chance_within_deadline", or_null(outlook.chance_within_deadline)},
                {"commitment_usd", in_unit(outlook.commitment, usd)},
                {"on_demand_cost_usd", outlook.spot ? in_unit(outlook.spot->on_demand.cost, usd) : Json()},
                {"break_even_interruptions_per_hour",
                 outlook.spot ? Json(outlook.spot->break_even_rate) : Json()}});
  return json;
}

}  // namespace gpucost
