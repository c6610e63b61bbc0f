#include "gpucost/output/project_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "gpucost/core/readable.hpp"
#include "gpucost/output/assumptions.hpp"
#include "gpucost/output/caveats.hpp"
#include "gpucost/output/plan_json.hpp"
#include "gpucost/output/plan_sections.hpp"
#include "gpucost/output/unknown_report.hpp"
#include "gpucost/output/unread_report.hpp"

namespace gpucost {
namespace {

std::string_view standing_of(const EstimateAnswer& job) {
  if (!job.plan.fits) return "does not fit";
  if (job.verdict != Verdict::no) return "";
  return job.plan.judged_time > job.request.goal.time_allowed() ? "too slow" : "over budget";
}

std::string project_headline(const ProjectAnswer& answer, const Reading& reading) {
  const std::string jobs = counted(static_cast<double>(answer.jobs.size()), "job");
  const std::string total =
      answer.has_every_cost
          ? fmt::format("{}: {} ({})", jobs, readable(answer.cost.expected), low_to_high(answer.cost))
          : fmt::format("{}: {} for those that have a cost, and not all do", jobs,
                        readable(answer.cost.expected));
  if (answer.is_over_budget)
    return fmt::format("Over the budget of {}. {}", readable(reading.flags.money(Setting::budget).value()),
                       total);
  for (std::size_t i = 0; i < answer.jobs.size(); ++i) {
    if (const auto& job = answer.jobs[i]; job && job->verdict == Verdict::no)
      return fmt::format("{}. {}: {}", total, reading.jobs[i].name, standing_of(*job));
  }
  return answer.verdict == Verdict::cannot_tell ? "Cannot tell. " + total : total;
}

Table jobs_table(const ProjectAnswer& answer, const Reading& reading) {
  Table table{.alignment = "lrlrrrl", .header = {"Job", "Runs", "Each on", "Time", "Cost", "Up to", ""}};
  for (std::size_t i = 0; i < answer.jobs.size(); ++i) {
    const auto& job = answer.jobs[i];
    if (!job) {
      table.rows.push_back({reading.jobs[i].name, "", "", "", "", "", "cannot tell"});
      continue;
    }
    const Plan& plan = job->plan;
    table.rows.push_back({reading.jobs[i].name, with_commas(plan.repeats.runs), label_of(plan),
                          readable(plan.time.expected), cost_of(plan),
                          plan.is_priced() ? readable(plan.cost.high) : "", std::string(standing_of(*job))});
  }
  return table;
}

// The dearest jobs, and the rest together.
Bars shares_of_jobs(const ProjectAnswer& answer, const Reading& reading) {
  constexpr std::size_t most_named = 12;
  Bars bars;
  for (std::size_t i = 0; i < answer.jobs.size(); ++i) {
    if (const auto& job = answer.jobs[i]; job && job->plan.is_priced())
      bars.push_back({reading.jobs[i].name, job->plan.cost.expected / answer.cost.expected,
                      readable(job->plan.cost.expected)});
  }
  std::ranges::stable_sort(bars, std::greater{}, &Bar::share);
  if (bars.size() <= most_named) return bars;
  double rest = 0;
  for (const Bar& bar : std::span(bars).subspan(most_named)) rest += bar.share;
  bars.resize(most_named);
  bars.push_back({"the others", rest, readable(rest * answer.cost.expected)});
  return bars;
}

Paragraphs project_notes(const ProjectAnswer& answer, const Reading& reading) {
  Paragraphs notes{
      "A range holds four outcomes in five. The total's allows for the errors that the jobs share."};
  if (!reading.left_out.empty())
    notes.push_back(
        fmt::format("Not counted, as endpoints or jobs with no GPU: {}. `gpucost check` prices them.",
                    fmt::join(reading.left_out, ", ")));
  std::set<std::string> said;
  std::string not_priced;  // the fullest list
  for (std::size_t i = 0; i < answer.jobs.size(); ++i) {
    const JobEcho& echo = reading.jobs[i];
    for (const Gap& gap : echo.alternatives.front().gaps)
      notes.push_back(fmt::format("{}: {}", echo.name, gap.text()));
    if (!echo.unread.empty())
      notes.push_back(fmt::format("{}: {} not read, such as {}", echo.name,
                                  counted(static_cast<double>(echo.unread.size()), "item"),
                                  echo.unread.front().text()));
    const auto& job = answer.jobs[i];
    if (!job) continue;
    for (const std::string& note : notes_of(job->caveats)) {
      if (note.starts_with("Not priced")) {
        if (note.size() > not_priced.size()) not_priced = note;
      } else if (said.insert(note).second) {
        notes.push_back(fmt::format("{}: {}", echo.name, note));
      }
    }
  }
  if (!not_priced.empty()) notes.push_back(not_priced);
  return notes;
}

std::vector<Assumption> assumptions_of(const EstimateAnswer& job, const JobEcho& echo) {
  return assumptions_of(as_answered(echo.alternatives.at(job.alternative).used, job.request, job.plan),
                        &job.plan);
}

}  // namespace

Report project_report(const ProjectAnswer& answer, const Reading& reading, Room room) {
  Report report{.verdict = answer.verdict, .headline = project_headline(answer, reading)};
  Facts totals;
  if (answer.has_every_cost)
    totals.push_back({"Cost", fmt::format("{} is expected; one project in ten would cost over {}",
                                          readable(answer.cost.expected), readable(answer.cost.high))});
  if (answer.has_every_time)
    totals.push_back(
        {"GPU-hours",
         fmt::format("{} ({} to {})", short_count(answer.gpu_time.expected.in(hour)),
                     short_count(answer.gpu_time.low.in(hour)), short_count(answer.gpu_time.high.in(hour)))});
  report.add("", totals);
  report.add("Jobs", jobs_table(answer, reading));
  report.add("Where the money goes", shares_of_jobs(answer, reading));
  report.add("Notes", project_notes(answer, reading));
  for (std::size_t i = 0; room == Room::page && i < answer.jobs.size(); ++i) {
    const auto& job = answer.jobs[i];
    if (!job) continue;
    Facts facts = plan_facts(job->request, job->plan, job->outlook);
    for (std::string& inputs : assumptions_text(assumptions_of(*job, reading.jobs[i])))
      facts.push_back({"Inputs", std::move(inputs)});
    report.add("Job " + reading.jobs[i].name, std::move(facts));
  }
  return report;
}

Json project_json(const ProjectAnswer& answer, const Reading& reading) {
  Json jobs = Json::array();
  for (std::size_t i = 0; i < answer.jobs.size(); ++i) {
    const JobEcho& echo = reading.jobs[i];
    Json json{{"name", echo.name}};
    if (const auto& job = answer.jobs[i]) {
      const Plan& plan = job->plan;
      json["repeats"] = std::llround(plan.repeats.runs);
      json["cost_usd"] = plan.is_priced() ? in_unit(plan.cost, usd) : Json();
      json["gpu_hours"] = in_unit(gpu_time_of(plan), hour);
      json["model"] = model_json(job->request.job);
      json["job"] = job_json(job->request.job, &plan);
      json["assumptions"] = assumptions_json(assumptions_of(*job, echo));
      json["plan"] = plan_json(plan);
      json["notes"] = notes_of(job->caveats);
    } else {
      json.update(unknown_json(echo.alternatives.front().gaps));
      json["cost_usd"] = json["gpu_hours"] = nullptr;
    }
    jobs.push_back(with_reading(std::move(json), echo));
  }
  return {{"schema", json_schema},
          {"cost_usd", answer.has_every_cost ? in_unit(answer.cost, usd) : Json()},
          {"gpu_hours", answer.has_every_time ? in_unit(answer.gpu_time, hour) : Json()},
          {"left_out", reading.left_out},
          {"jobs", std::move(jobs)}};
}

Json project_rows(const ProjectAnswer& answer, const Reading& reading) {
  Json rows = Json::array();
  for (std::size_t i = 0; i < answer.jobs.size(); ++i) {
    Json& row = rows.emplace_back(Json{{"name", reading.jobs[i].name}});
    const auto& job = answer.jobs[i];
    if (job) row.update(plan_json(job->plan));
    row["notes"] = job ? Json(notes_of(job->caveats))
                       : unknown_json(reading.jobs[i].alternatives.front().gaps)["unknowns"];
  }
  return rows;
}

}  // namespace gpucost
