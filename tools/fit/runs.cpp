#include "runs.hpp"

#include "gpucost/core/parse.hpp"
#include "gpucost/core/table.hpp"
#include "gpucost/io/csv.hpp"
#include "gpucost/io/files.hpp"

namespace gpucost::fit {
namespace {

std::map<std::string, Record> by_key(const std::vector<Record>& records, const std::string& key) {
  std::map<std::string, Record> index;
  for (const Record& record : records) index[record.at(key)] = record;
  return index;
}

std::string text_in(const Record& record, std::string_view column) {
  const auto found = record.find(column);
  return found == record.end() ? "" : found->second;
}

}  // namespace

std::vector<Record> read_records(const std::filesystem::path& path) {
  const std::vector<CsvRow> rows = parse_csv(read_text(path), path.string());
  std::vector<Record> records;
  for (const CsvRow& row : std::span(rows).subspan(1)) {
    Record& record = records.emplace_back();
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const std::string& heading = rows[0].cells.at(i);
      if (!row.cells[i].empty()) record[heading.substr(0, heading.find("->"))] = row.cells[i];
    }
  }
  return records;
}

std::optional<double> number_in(const Record& record, std::string_view column) {
  return parse_number(text_in(record, column));
}

std::vector<Run> read_table(const std::filesystem::path& data, const std::string& table) {
  const auto shapes = by_key(read_records(data / "runs/shapes.csv"), "shape");
  const auto sources = by_key(read_records(data / "runs/sources.csv"), "source");
  auto peers = by_key(read_records(data / "runs/peers.csv"), "run");
  std::vector<Run> runs;
  for (const Record& record : read_records(data / "runs" / table)) {
    Run run{
        .name = record.at("run"),
        .source = text_in(record, "source"),
        .organisation =
            record.contains("team") ? record.at("team") : sources.at(record.at("source")).at("organisation"),
        .record = record,
        .speed = number_in(record, "measured_tokens_per_second"),
        .memory = number_in(record, "measured_memory_gib"),
        .memory_kind =
            find_choice<MemoryKind>(text_in(record, "measured_memory_kind")).value_or(MemoryKind::reserved),
        .out_of_memory = text_in(record, "measured_out_of_memory") == "yes"};
    if (record.contains("shape")) run.settings.set(Setting::model, shapes.at(record.at("shape")).at("keys"));
    for (const auto& [column, text] : record) {
      const SettingInfo* setting = find_named(all_settings(), column);
      if (setting != nullptr)
        run.settings.set(setting->id, column == "draft_model" ? shapes.at(text).at("keys") : text);
    }
    for (const auto& [column, text] : peers[run.name]) {
      if (column != "run") run.peers[column] = std::stod(text);
    }
    runs.push_back(std::move(run));
  }
  return runs;
}

Run with_layout(Run run, const Constants& constants) {
  StoredFiles files;
  files.tables.constants = &constants;
  Settings settings = run.settings;
  const auto estimate =
      ask<EstimateAnswer>(EstimateQuery{{read_request(settings, files)}}, files.tables, run);
  run.job = estimate.request.job;
  run.hardware = estimate.plan.machine.hardware;
  run.layout = estimate.plan.estimate.layout;
  return run;
}

std::vector<Run> read_training_runs(const std::filesystem::path& data, const std::string& table,
                                    const Constants& constants) {
  std::vector<Run> runs = read_table(data, table);
  for (Run& run : runs) run = with_layout(std::move(run), constants);
  return runs;
}

}  // namespace gpucost::fit
