#include "gpucost/input/log/console_log.hpp"

#include <algorithm>
#include <deque>
#include <tuple>

#include "gpucost/core/text.hpp"
#include "gpucost/input/log/lines.hpp"
#include "gpucost/input/log/series.hpp"

namespace gpucost {
namespace {

using logs::Mark;
using logs::number_after;
using logs::Style;

// Bars that are labelled so are not the training's.
bool is_other_work(std::string_view label) {
  const std::string name = lowercase(label);
  return std::ranges::any_of(
      split("load map fetch tokeniz filter generat captur process eval val test predict writ pack pars split "
            "extract convert apply truncat sav sanity resolv",
            ' '),
      [&](std::string_view word) { return contains(name, word); });
}

class LogReader {
 public:
  void read(std::string_view line) {
    if (const auto mark = logs::mark_in(line)) {
      add(*mark);
      if (mark->style != Style::bar) return;
    }
    read_announcements(line);
  }

  [[nodiscard]] std::optional<RunProgress> progress() const {
    const Candidate* best = nullptr;
    for (const Candidate& each : candidates_) {
      if (each.is_other_work || each.series.elapsed() <= Seconds{}) continue;
      if (best == nullptr || rank_of(each) > rank_of(*best)) best = &each;
    }
    if (best == nullptr) return std::nullopt;
    RunProgress run = best->series.progress();
    if (run.intervals.empty()) return std::nullopt;
    if (!run.total_steps) run.total_steps = total_;
    run.has_rollouts = has_rollouts_;
    run.will_evaluate = will_evaluate_;
    run.has_failed = has_failed_;
    return run;
  }

 private:
  struct Candidate {
    Style style{};
    std::string label;
    std::optional<double> total;
    bool is_other_work = false;
    int training = 0;  // the last of the log's runs that it was seen in
    logs::Series series;
    Seconds earlier_epochs;  // of a bar for each epoch
    double epoch = 0;
    double first_epoch = 0;
  };

  // The latest run; then the total that it announced, or a trainer's own lines; then the one that has gone on
  // longest. A bar of evaluation is nested, or starts again and again.
  [[nodiscard]] std::tuple<int, bool, bool, Seconds> rank_of(const Candidate& each) const {
    const bool is_bar = each.style == Style::bar;
    return {each.training, !is_bar || !each.series.recurs(), !is_bar || !total_ || each.total == total_,
            each.series.elapsed()};
  }

  Candidate& candidate_for(const Mark& mark) {
    constexpr std::size_t most_candidates = 256;
    const std::string_view label =
        contains(mark.label, "poch") ? "epoch" : mark.label.substr(0, mark.label.find_first_of("0123456789"));
    const auto total = mark.style == Style::bar ? mark.total : std::nullopt;
    const auto found = std::ranges::find_if(candidates_, [&](const Candidate& each) {
      return each.style == mark.style && each.total == total && each.label == label;
    });
    if (found != candidates_.end()) return *found;
    if (candidates_.size() == most_candidates)
      candidates_.erase(std::ranges::min_element(
          candidates_, {}, [](const Candidate& each) { return each.series.elapsed(); }));
    return candidates_.emplace_back(
        Candidate{.style = mark.style,
                  .label = std::string(label),
                  .total = total,
                  .is_other_work = is_other_work(mark.label),
                  .first_epoch = std::min(1.0, number_after(mark.label, "poch").value_or(1))});
  }

  // "Epoch 2/3" starts its count and its clock afresh.
  static Mark over_all_epochs(Mark mark, Candidate& bars) {
    const double epoch = number_after(mark.label, "poch").value_or(bars.epoch);
    if (std::exchange(bars.epoch, epoch) != epoch) bars.earlier_epochs = bars.series.elapsed();
    const double steps = mark.total.value_or(0);
    const auto epochs = number_after(mark.label, "/");
    mark.step += (epoch - bars.first_epoch) * steps;
    mark.time += bars.earlier_epochs;
    mark.total = epochs ? std::optional(steps * (*epochs + 1 - bars.first_epoch)) : std::nullopt;
    return mark;
  }

  void add(const Mark& mark) {
    Candidate& candidate = candidate_for(mark);
    candidate.is_other_work = candidate.is_other_work || (mark.is_nested && mark.total != total_);
    if (candidate.is_other_work) return;
    const double before = candidate.series.step();
    candidate.series.add(candidate.label == "epoch" ? over_all_epochs(mark, candidate) : mark, start_);
    if (candidate.series.step() != before) {
      candidate.training = training_;
      has_failed_ = false;
    }
    has_rollouts_ = has_rollouts_ || mark.style == Style::verl || contains(mark.label, "Training Progress");
  }

  void read_announcements(std::string_view line) {
    if (contains(line, "Traceback (most")) has_failed_ = true;
    if (contains(line, "Running training")) {
      ++training_;
      start_ = {};
    }
    has_rollouts_ =
        has_rollouts_ || contains(line, "completion_length") || contains(line, "completions/mean_length");
    will_evaluate_ =
        will_evaluate_ || number_after(line, "test_freq") > 0 || number_after(line, "eval_steps=") > 0;
    if (!contains(line, "step")) return;
    for (const std::string_view name : {"Total optimization steps", "Total training steps", "total steps"}) {
      if (const auto total = number_after(line, name)) total_ = total;
    }
    if (const auto step = number_after(line, "training from global step")) start_.step = step;
    if (const auto step = number_after(line, "Training starts at step"))
      start_ = {*step - 1, logs::timestamp_in(line)};
  }

  std::deque<Candidate> candidates_;
  logs::Series::Start start_;
  std::optional<double> total_;
  int training_ = 0;
  bool has_rollouts_ = false;
  bool will_evaluate_ = false;
  bool has_failed_ = false;
};

}  // namespace

std::optional<RunProgress> read_progress(const std::string& path) {
  LogReader reader;
  logs::for_each_line(path, [&reader](std::string_view line) { reader.read(line); });
  return reader.progress();
}

}  // namespace gpucost
