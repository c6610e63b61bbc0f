#include "figures.hpp"

#include <fmt/format.h>

#include <functional>
#include <set>

#include "gpucost/core/readable.hpp"
#include "observations.hpp"
#include "widths.hpp"

namespace gpucost::fit {
namespace {

using Filter = std::function<bool(const Run&)>;
bool any_run(const Run& /*unused*/) { return true; }
bool is_adapted(const Run& run) { return !run.job.trains_all(); }

// `column` is "speed" or "memory" for ours, and "speed:NAME" or "memory:NAME" for a peer's.
Sample errors(const Predictions& predictions, const std::string& column, const Filter& filter) {
  const bool of_speed = column.starts_with("speed");
  Sample sample;
  for (const Prediction& each : predictions) {
    const Run& run = *each.run;
    const auto measured = of_speed ? run.speed : run.memory;
    const bool ours = !contains(column, ":");
    if (!measured || !filter(run) || !(ours || run.peers.contains(column))) continue;
    const double our_value = of_speed ? each.speed() : each.gib();
    sample.add(run.source, relative_error(ours ? our_value : run.peers.at(column), *measured));
  }
  return sample;
}

std::string share(double value) { return fmt::format("{:.1f}%", 100 * value); }
std::string median_of(const Sample& sample) { return sample.empty() ? "-" : share(sample.median()); }

bool is_recent(const Run& run) { return run.job.software.year >= first_recent_year; }

template <class Holds>
double share_of(const Predictions& predictions, const Filter& filter, Holds holds) {
  Sample sample;
  for (const Prediction& each : predictions) {
    if (filter(*each.run)) sample.add(each.run->source, holds(each) ? 1 : 0);
  }
  return sample.mean();
}

double speeds_inside(const Predictions& predictions, const Filter& filter) {
  return share_of(
      predictions, [&](const Run& run) { return run.speed && filter(run); },
      [](const Prediction& each) { return is_inside(each.log_time_error(), each.spread(each.widths)); });
}

bool peak_is_inside(const Prediction& each) {
  const double scale = memory_scale(each.memory, each.widths);
  return is_inside(std::log(each.run->memory.value_or(1) / each.gib()), {scale, scale});
}

// Where four or more layouts of one job were measured: the mean speed lost by taking the one ranked first.
double regret(const Predictions& predictions) {
  constexpr std::size_t least_layouts = 4;
  const auto measured = [](const Prediction* each) { return each->run->speed.value_or(1); };
  Sample losses(static_cast<double>(predictions.size()));
  for (const auto& sweep : sweeps_of(predictions)) {
    if (sweep.size() < least_layouts) continue;
    losses.add("", 1 - measured(std::ranges::max(sweep, {}, &Prediction::speed)) /
                           measured(std::ranges::max(sweep, {}, measured)));
  }
  return losses.mean();
}

std::string printed(const Headline& headline) {
  return headline.is_ratio ? fmt::format("{:.2f}", headline.figure) : share(headline.figure);
}

std::set<std::string> peer_columns(const Predictions& predictions, std::string_view quantity) {
  std::set<std::string> columns;
  for (const Prediction& each : predictions) {
    for (const auto& [column, value] : each.run->peers) {
      if (column.starts_with(quantity)) columns.insert(column);
    }
  }
  return columns;
}

// Of the peers that can express at least half of these runs.
std::string best_peer(const Predictions& predictions, const std::string& quantity, const Filter& filter) {
  const std::size_t runs = errors(predictions, quantity, filter).size();
  std::map<double, std::string> ranked;
  for (const std::string& column : peer_columns(predictions, quantity)) {
    const Sample sample = errors(predictions, column, filter);
    if (!sample.empty() && 2 * sample.size() >= runs)
      ranked[sample.median()] = column.substr(quantity.size() + 1);
  }
  return ranked.empty() ? "-" : fmt::format("{} {}", share(ranked.begin()->first), ranked.begin()->second);
}

}  // namespace

std::vector<Headline> headlines(const Predictions& predictions, const std::vector<WholeForecast>& whole) {
  constexpr Bounds of_a_range{0.7, 0.9};
  const auto ran_out = [](const Run& run) { return run.out_of_memory; };
  const auto top = [](const WholeForecast& each) { return each.high / each.expected; };
  const AfterPilot piloted = after_one_pilot(predictions);
  return {
      {"Throughput: median error", errors(predictions, "speed", any_run).median(), {0, 0.108}},
      {"Throughput: median error, software of 2025 and later",
       errors(predictions, "speed", is_recent).median(),
       {0, 0.13}},
      {"Throughput: median error, LoRA and QLoRA",
       errors(predictions, "speed", is_adapted).median(),
       {0, 0.11}},
      {"Throughput: 90th percentile of the error",
       errors(predictions, "speed", any_run).quantile(0.9),
       {0, 0.52}},
      {"Throughput inside the 80% range", speeds_inside(predictions, any_run), of_a_range},
      {"Throughput inside the 80% range, 2025 and later", speeds_inside(predictions, is_recent), of_a_range},
      {"Speed lost by taking the layout that is ranked first", regret(predictions), {0, 0.11}},
      {"Peak memory: median error", errors(predictions, "memory", any_run).median(), {0, 0.062}},
      {"Peak memory inside the 80% range",
       share_of(
           predictions, [](const Run& run) { return run.memory.has_value(); }, peak_is_inside),
       of_a_range},
      {"Out-of-memory runs given a chance of 90% or more",
       share_of(predictions, ran_out, [](const Prediction& each) { return each.chance() >= likely; }),
       {0, 0.1}},
      {"Finished runs said not to fit",
       share_of(predictions, std::not_fn(ran_out),
                [](const Prediction& each) { return !each.memory.fits(); }),
       {0, 0.04}},
      {"After one pilot: median error", piloted.errors.median(), {0, 0.095}},
      {"After the most alike pilot: median error", piloted.errors_by_nearest.median(), {0, 0.056}},
      {"After one pilot: throughput inside the 80% range", piloted.inside.mean(), of_a_range},
      {"Whole runs: real over expected hours, median",
       by_team(whole, real_over_expected).median(),
       {0.9, 1.1},
       true},
      {"Whole runs that end above the range", by_team(whole, ends_above_range).mean(), {0.1, 0.15}},
      {"Whole runs: the top of the range over expected hours, median",
       by_team(whole, top).median(),
       {1, 1.7},
       true}};
}

std::string headline_table(const std::vector<Headline>& headlines) {
  std::string table = "| With the organisation held out | |\n| --- | --: |\n";
  for (const Headline& each : headlines) table += fmt::format("| {} | {} |\n", each.what, printed(each));
  return table;
}

std::string regressions(const std::vector<Headline>& headlines) {
  std::string lines;
  for (const Headline& each : headlines) {
    if (each.figure < each.allowed.least || each.figure > each.allowed.most)
      lines += fmt::format("{}: now {}\n", each.what, printed(each));
  }
  return lines;
}

std::string peers_table(const Predictions& predictions) {
  std::string table =
      "| Quantity | Peer | Runs | Median: gpucost | peer | 90th percentile: gpucost | peer |\n| --- | --- | "
      "--: | --: | --: | --: | --: |\n";
  for (const std::string quantity : {"speed", "memory"}) {
    for (const std::string& column : peer_columns(predictions, quantity)) {
      const Sample theirs = errors(predictions, column, any_run);
      const Sample ours =
          errors(predictions, quantity, [&](const Run& run) { return run.peers.contains(column); });
      table += fmt::format("| {} | {} | {} | {} | {} | {} | {} |\n", quantity,
                           column.substr(quantity.size() + 1), ours.size(), median_of(ours),
                           median_of(theirs), share(ours.quantile(0.9)), share(theirs.quantile(0.9)));
    }
  }
  return table;
}

std::string breakdown_table(const Predictions& predictions) {
  using Key = std::function<std::string(const Run&)>;
  const std::vector<std::pair<std::string_view, Key>> cuts{
      {"Hardware", [](const Run& run) { return std::string(run.hardware.accelerator.generation->name); }},
      {"Trainer",
       [](const Run& run) { return std::string(likeness_of(run.job, run.hardware.accelerator).family); }},
      {"Method", [](const Run& run) { return run.record.at("method"); }}};
  std::string table =
      "| | | Runs | Speed: gpucost | best peer | Memory: gpucost | best peer |\n| --- | --- | --: | --: | "
      "--- | --: | --- |\n";
  for (const auto& cut : cuts) {
    std::map<std::string, int> counts;
    for (const Prediction& each : predictions) ++counts[cut.second(*each.run)];
    for (const auto& group : counts) {
      const Filter filter = [&](const Run& run) { return cut.second(run) == group.first; };
      table += fmt::format(
          "| {} | {} | {} | {} | {} | {} | {} |\n", &group == &*counts.begin() ? cut.first : "", group.first,
          group.second, median_of(errors(predictions, "speed", filter)),
          best_peer(predictions, "speed", filter), median_of(errors(predictions, "memory", filter)),
          best_peer(predictions, "memory", filter));
    }
  }
  return table;
}

std::string traces_line(const std::vector<Run>& traces, const Constants& constants) {
  Sample sample;
  for (const Run& run : traces) {
    const Memory memory = memory_under(run, constants);
    sample.add(run.source, relative_error(run.memory_of(memory), run.memory.value_or(1)));
  }
  return fmt::format("On {} traced steps the median error is {} and the 90th percentile {}.\n", traces.size(),
                     median_of(sample), share(sample.quantile(0.9)));
}

std::string images_line(const std::vector<Run>& runs, const Constants& constants, const Widths& widths) {
  Sample sample;
  int inside = 0;
  for (const Run& run : runs) {
    const Accelerator& chip = run.hardware.accelerator;
    const StepTime step = Evaluator(run.job, chip, {}, constants).step(run.hardware.topology, run.layout);
    const double ratio = measured_step(run) / step.total();
    sample.add(run.source, std::abs(1 / ratio - 1));
    if (is_inside(std::log(ratio), spread_of(evidence_for(run.job, chip, witnesses_of(chip.name)),
                                             exposed_share(step), widths)))
      ++inside;
  }
  return fmt::format(
      "On {} runs the median error of a step's time is {:.0f}%, and {} are inside the range.\n", runs.size(),
      100 * sample.median(), inside);
}

std::string whole_runs_table(const std::vector<WholeForecast>& forecasts) {
  std::map<std::string, std::vector<WholeForecast>> teams;
  for (const WholeForecast& each : forecasts) teams[each.run->organisation].push_back(each);
  std::string table =
      "| Team | Runs | Real over expected hours | Above the range |\n| --- | --: | --: | --: |\n";
  for (const auto& [team, runs] : teams) {
    const Sample ratios = by_team(runs, real_over_expected);
    const std::string range = runs.size() > 1 ? fmt::format("{:.2f} to ", ratios.quantile(0)) : "";
    table += fmt::format("| {} | {} | {}{:.2f} | {} |\n", team, runs.size(), range, ratios.quantile(1),
                         std::ranges::count(runs, 1.0, ends_above_range));
  }
  return table;
}

std::string scatter_plot(const Predictions& predictions) {
  constexpr double decades = 6;  // from one token a second
  const auto x = [](double rate) { return 70 + 440 * std::log10(rate) / decades; };
  const auto y = [&x](double rate) { return 530 - x(rate); };
  std::string svg =
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 540 510" width="540" font-family="sans-serif" font-size="13">
<rect width="540" height="510" fill="white"/>
<text x="290" y="500" text-anchor="middle">Measured tokens a second on each GPU</text>
<text transform="translate(18 240) rotate(-90)" text-anchor="middle">Predicted, with the organisation held out</text>
<text x="85" y="45" fill="#3566b0">Full training</text><text x="85" y="65" fill="#c4621a">LoRA and QLoRA</text>
<path d="M70 460 510 20" stroke="#566273"/>
)svg";
  for (int decade = 0; decade <= decades; ++decade) {
    const double rate = std::pow(10, decade);
    svg +=
        fmt::format(
            R"(<path d="M{0:.0f} 20V460M70 {1:.0f}H510" stroke="#dde2e8"/><text x="{0:.0f}" y="478" text-anchor="middle">{2}</text><text x="64" y="{1:.0f}" text-anchor="end">{2}</text>)",
            x(rate), y(rate), short_count(rate)) +
        "\n";
  }
  for (const Prediction& each : predictions) {
    if (!each.run->speed) continue;
    const double gpus = each.run->layout.gpus();
    svg += fmt::format(R"(<circle cx="{:.0f}" cy="{:.0f}" r="2" fill="{}" opacity=".55"/>)",
                       x(*each.run->speed / gpus), y(each.speed() / gpus),
                       is_adapted(*each.run) ? "#c4621a" : "#3566b0") +
           "\n";
  }
  return svg + "</svg>\n";
}

std::string residuals_csv(const Predictions& predictions) {
  std::string csv = "run,source,measured_speed,speed,measured_gib,gib,needed_over_capacity,out_of_memory";
  for (const TimePart part : StepTime::parts()) csv += fmt::format(",{}", name_of(part));
  for (const std::string_view part : names_of(MemoryPart{})) csv += fmt::format(",{}_gib", part);
  for (const Prediction& each : predictions) {
    const Run& run = *each.run;
    const auto cell = [](std::optional<double> value) { return value ? fmt::format("{}", *value) : ""; };
    csv += fmt::format("\n{},{},{},{},{},{},{},{}", run.name, run.source, cell(run.speed), each.speed(),
                       cell(run.memory), each.gib(), each.memory.needed / each.memory.capacity,
                       run.out_of_memory);
    for (const TimePart part : StepTime::parts())
      csv += fmt::format(",{:.4f}", each.step[part] / each.step.total());
    for (const MemoryPart part : decltype(each.memory.live)::parts())
      csv += fmt::format(",{:.3f}", each.memory.live[part].in(GiB));
  }
  return csv + "\n";
}

}  // namespace gpucost::fit
