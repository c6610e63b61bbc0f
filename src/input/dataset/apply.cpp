#include "gpucost/input/dataset/apply.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gpucost/core/parse.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/fragment.hpp"
#include "gpucost/input/jobfile/sources.hpp"
#include "gpucost/input/read_job.hpp"
#include "gpucost/input/read_rollouts.hpp"
#include "gpucost/input/shell/expansion.hpp"

namespace gpucost {
namespace {

namespace fs = std::filesystem;

bool is_training_file(const fs::path& path) {
  const std::string name = lowercase(path.filename().string());
  const bool is_data = is_one_of((name.ends_with(".gz") ? path.stem() : path).extension().string(),
                                 ".jsonl .json .csv .tsv .txt .parquet .arrow");
  return is_data && !name.starts_with('.') &&
         std::ranges::none_of(split("test val eval dev. info state.json", ' '),
                              [&](std::string_view part) { return contains(name, part); });
}

// A file, a folder of them, or a pattern for the files of one folder.
std::vector<fs::path> files_named(const std::string& name, const Origin& origin) {
  const Node place{
      .file = std::make_shared<const std::string>(
          origin.kind == Origin::Kind::file ? origin.where.substr(0, origin.where.rfind(':')) : "")};
  const bool is_pattern = contains(fs::path(name).filename().string(), "*");
  const auto found = locate(place.with("", is_pattern ? (fs::path(name).parent_path() / ".").string() : name),
                            "", Wanted::file_or_folder);
  std::error_code ignored;
  if (!found || !fs::is_directory(*found, ignored))
    return found ? std::vector{*found} : std::vector<fs::path>{};
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(*found, ignored)) {
    const bool is_meant =
        is_pattern ? shell::matches_glob(fs::path(name).filename().string(), entry.path().filename().string())
                   : is_training_file(entry.path());
    if (is_meant && entry.is_regular_file(ignored)) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

bool is_at_hand(const Settings& settings) {
  return std::ranges::all_of(settings.list(Setting::dataset), [&](std::string_view name) {
    return !files_named(std::string(name), settings.origin(Setting::dataset)).empty() || measure_cached(name);
  });
}

DataSize measure_all(const Settings& settings, const Tokenizer& tokenizer, const Progress& progress) {
  const bool wants_prompts = has_rollouts(settings) && !settings.has(Setting::fields);
  const auto listed = wants_prompts
                          ? split("prompt question problem query instruction input system messages", ' ')
                          : settings.list(Setting::fields);
  const std::vector<std::string> fields(listed.begin(), listed.end());
  DataSize all;
  for (const std::string_view name : settings.list(Setting::dataset)) {
    const auto files = files_named(std::string(name), settings.origin(Setting::dataset));
    for (const fs::path& file : files) all.add(measure_file(file, fields, tokenizer, progress));
    if (!files.empty()) continue;
    const auto cached = measure_cached(name);
    if (!cached)
      throw settings.problem(Setting::dataset,
                             fmt::format("{:.100} is no file here, and no cached dataset", name),
                             "give its file with --dataset, or its size with --tokens");
    all.add(*cached);
  }
  return all;
}

// With no limit given, one that holds nearly all rows.
double limit_for(const DataSize& size, const Model& model) {
  constexpr double usual = 2048;
  const double limit = std::max(
      usual,
      std::exp2(std::ceil(std::log2(size.has_lengths ? size.length_at(0.95) : 2 * size.length_at(0.5)))));
  return std::min(limit, model.max_length > 0 ? model.max_length : info(Setting::seq_len).bounds.most);
}

// Packed plain text runs on from one row into the next. Any other row is cut at the limit.
void set_lengths(Settings& settings, DataSummary& summary, const Origin& origin) {
  const DataSize& size = summary.size;
  const double limit = settings.number(Setting::seq_len).value();
  const bool packs = settings.on(Setting::packing).value_or(false);
  double all = 0;
  double kept = 0;
  double squares = 0;
  for (const auto& [length, count, is_plain] : size.lengths) {
    const double cut = packs && is_plain ? length : std::min(length, limit);
    all += count * length;
    kept += count * cut;
    squares += count * cut * cut;
    summary.rows_cut += cut < length ? count / size.rows : 0;
  }
  summary.mean_len = all / size.rows;
  summary.tokens_cut = 1 - kept / all;
  if (settings.has(Setting::mean_len)) return;
  const double mean = std::max(1.0, kept / size.rows);
  const auto set = [&](Setting setting, double value) {
    if (!settings.has(setting))
      settings.set(setting, fmt::format("{:.5g}", std::min(value, info(setting).bounds.most)), origin);
  };
  set(Setting::mean_len, packs ? mean : std::min(mean, limit));
  set(Setting::data_error, size.error / std::max(1.0, size.text_tokens));
  if (!size.has_lengths) return;
  set(Setting::len_spread, std::sqrt(std::max(0.0, squares / size.rows / (mean * mean) - 1)));
  set(Setting::longest_len,
      std::ceil(std::min(limit, size.longest * (1 + size.error / std::max(1.0, size.text_tokens)))));
}

// Only the prompts are in the data.
void set_prompt_length(Settings& settings, DataSummary& summary, const Origin& origin) {
  const double cap = settings.number(Setting::max_input_len).value_or(info(Setting::input_len).bounds.most);
  double kept = 0;
  summary.mean_len = 0;
  for (const auto& [length, count, is_plain] : summary.size.lengths) {
    summary.mean_len += count * length / summary.size.rows;
    kept += count * std::min(length, cap) / summary.size.rows;
  }
  if (!settings.has(Setting::input_len))
    settings.set(Setting::input_len, number_text(std::clamp(std::round(kept), 1.0, cap)), origin);
}

void set_amount(Settings& settings, double rows, const Origin& origin, bool is_gate,
                std::vector<std::string>& notes) {
  if (settings.has(Setting::steps) || (settings.has(Setting::tokens) && has_rollouts(settings))) return;
  const Setting stated = settings.has(Setting::tokens) ? Setting::tokens : Setting::examples;
  if (settings.has(stated)) {
    const double found = stated == Setting::tokens ? rows * settings.number(Setting::mean_len).value() : rows;
    if (!is_gate || found <= settings.number(stated)) return;
    notes.push_back(
        fmt::format("The data is larger than {} says, and is priced as it is.", settings.subject(stated)));
    settings.erase(stated);
  }
  settings.set(Setting::examples, number_text(rows), origin);
}

}  // namespace

void apply_datasets(JobSpec& job, StoredFiles& files, bool is_gate, const Progress& progress) {
  const Settings& first = job.alternatives.front();
  const auto name = first.text(Setting::model);
  if (!first.has(Setting::dataset) || (name ? !files.model(*name) : !first.has(Setting::params))) return;
  const auto model = read_model(first, Setting::model, files);
  const Tokenizer& tokenizer = tokenizer_of(*model);
  const bool is_stated = first.has(Setting::tokens) || first.has(Setting::examples) ||
                         first.has(Setting::steps) || first.has(Setting::max_examples);
  try {
    // This case is common, and a program's first exception takes longer than an estimate.
    if (is_stated && !is_at_hand(first)) return;
    job.data = {.size = measure_all(first, tokenizer, progress), .tokenizer = tokenizer.name};
  } catch (const Problem& problem) {
    if (first.kind(Setting::dataset) == Origin::Kind::flag && !is_stated) throw;
    if (!is_stated)
      job.gaps.push_back({fmt::format("{}; {}", problem.what(), problem.fix()),
                          "",
                          {has_rollouts(first) ? Setting::examples : Setting::tokens, Setting::tokens},
                          Gap::Blocks::amount});
    return;
  }
  const Origin origin{Origin::Kind::file, "the data", "dataset"};
  for (Settings& settings : job.alternatives) {
    const bool generates = has_rollouts(settings);
    if (!settings.has(Setting::seq_len) && !generates)
      settings.set(Setting::seq_len, number_text(limit_for(job.data->size, *model)), origin);
    if (const DataSize& size = job.data->size;
        model->vision && size.images > 0 && !settings.has(Setting::images))
      settings.set(
          Setting::images,
          fmt::format("{:.3g}", std::min(size.images / size.rows, info(Setting::images).bounds.most)),
          origin);
    job.data->rows_cut = 0;
    generates ? set_prompt_length(settings, *job.data, origin) : set_lengths(settings, *job.data, origin);
    set_amount(settings, job.data->size.rows, origin, is_gate, job.notes);
  }
}

}  // namespace gpucost
