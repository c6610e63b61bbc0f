#include "gpucost/output/gate_report.hpp"
#include "gpucost/output/plan_json.hpp"
#include "gpucost/output/unknown_report.hpp"
#include "gpucost/output/unread_report.hpp"

namespace gpucost {
namespace {

Json summary_json(const WordedJob& job) {
  return object_of({{"name", job.name},
                    {"kind", job.is_endpoint ? "endpoint" : "training"},
                    {"verdict", verdict_word(job)},
                    {"basis", job.basis ? Json(name_of(*job.basis)) : Json()},
                    {"gated_usd", in_unit(job.gated, usd)},
                    {"ceiling_usd", in_unit(job.ceiling, usd)},
                    {"budget_usd", job.budget ? Json(job.budget->amount.in(usd)) : Json()},
                    {"missing", flags_json(job.missing)},
                    {"failures", job.failures},
                    {"unknowns", job.unknowns},
                    {"notes", job.notes}});
}

void add_settings(Json& json, const WordedJob& job) {
  const Settings& used = job.used;
  Json settings = Json::object();
  Json assumed = Json::array();
  for (const SettingInfo& setting : all_settings()) {
    const Settings::Entry* entry =
        job.settings.has(setting.id) ? job.settings.entry(setting.id) : used.entry(setting.id);
    if (entry == nullptr || setting.scope == Scope::output) continue;
    settings[std::string(setting.name)] = typed_value(setting.id, entry->text);
    if (!job.settings.has(setting.id)) assumed.push_back(setting.name);
  }
  if (job.forecast) settings["shape"] = job.forecast->request.job.model->shape;
  if (job.forecast && job.forecast->request.job.teacher)
    settings["teacher"] = job.forecast->request.job.teacher->shape;
  append(json, {{"settings", std::move(settings)},
                {"assumed", std::move(assumed)},
                {"assumptions",
                 assumptions_json(assumptions_of(used, job.forecast ? &job.forecast->plan : nullptr))}});
}

Json checked_job_json(const WordedJob& job) {
  Json json = summary_json(job);
  json["has_accelerator"] = job.has_accelerator;
  json["follows"] = job.follows;
  add_data(json, job.data);
  add_unread(json, job.unread, job.ignored);

  json["model"] = json["job"] = json["plan"] = nullptr;
  if (const auto& answer = job.forecast) {
    json["model"] = model_json(answer->request.job);
    json["job"] = job_json(answer->request.job, &answer->plan);
    json["plan"] = detailed_plan_json(answer->plan, answer->outlook);
  } else if (const auto& holding = job.holding) {
    Json& plan = json["plan"] = rental_json(holding->machine, holding->gpus, holding->nodes, holding->price);
    for (const char* key : {"layout", "tokens_per_second", "hours", "cost_usd", "memory_gib", "needed_gib",
                            "fits", "chance_of_fitting"})
      plan[key] = nullptr;
    if (job.is_endpoint) plan["usd_per_month"] = (holding->price * month).in(usd);
  }
  add_settings(json, job);
  return json;
}

Json comparison_json(const WordedGate& gate, const Comparison& baseline) {
  Json jobs = Json::array();
  for (const JobChange& change : baseline.changes) {
    Json settings = Json::array();
    for (const auto& [setting, before, after] : change.settings)
      settings.push_back({{"key", info(setting).name}, {"before", before}, {"after", after}});
    jobs.push_back(
        {{"name", change.name},
         {"before_usd", change.before ? in_unit(baseline.jobs[*change.before].gated, usd) : Json()},
         {"after_usd", change.after ? in_unit(gate.jobs[*change.after].gated, usd) : Json()},
         {"changed", settings}});
  }
  const bool is_known = baseline.totals.is_complete;
  return {{"gated_usd", is_known ? Json(baseline.totals.training.in(usd)) : Json()},
          {"gated_usd_per_month", is_known ? Json(baseline.totals.monthly.in(usd)) : Json()},
          {"change_usd", is_known && gate.totals.is_complete
                             ? Json((gate.totals.training - baseline.totals.training).in(usd))
                             : Json()},
          {"jobs", jobs}};
}

}  // namespace

Json gate_json(const WordedGate& gate) {
  const auto total = [&](bool of_endpoints, Dollars sum) {
    const bool is_known = std::ranges::all_of(gate.jobs, [&](const WordedJob& job) {
      return job.is_endpoint != of_endpoints || job.gated || job.is_skipped;
    });
    return is_known ? Json(sum.in(usd)) : Json();
  };
  Json json{{"schema", json_schema},
            {"verdict", verdict_word(gate.verdict)},
            {"gated_usd", total(false, gate.totals.training)},
            {"gated_usd_per_month", total(true, gate.totals.monthly)},
            {"budget_usd", in_unit(gate.budget, usd)},
            {"failures", gate.failures},
            {"unknowns", gate.unknowns},
            {"baseline", gate.baseline ? comparison_json(gate, *gate.baseline) : Json()}};
  Json& jobs = json["jobs"] = Json::array();
  for (const WordedJob& job : gate.jobs) jobs.push_back(checked_job_json(job));
  return json;
}

Json gate_rows(const WordedGate& gate) {
  Json rows = Json::array();
  for (const WordedJob& job : gate.jobs) rows.push_back(summary_json(job));
  for (std::size_t i = 0; gate.baseline && i < gate.jobs.size(); ++i) {
    const auto before = gate.baseline->changes[i].before;
    rows[i]["before_usd"] = before ? in_unit(gate.baseline->jobs[*before].gated, usd) : Json();
  }
  return rows;
}

}  // namespace gpucost
