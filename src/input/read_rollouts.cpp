#include "gpucost/input/read_rollouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gpucost/core/readable.hpp"
#include "gpucost/core/table.hpp"

namespace gpucost {
namespace {

constexpr double usual_prompt = 256;
constexpr double cap_over_mean = 4;
constexpr double longest_over_mean_prompt = 2;  // assumed
constexpr double usual_drift = 0.25;  // assumed: how far the mean over a run is from the one that was given

bool runs_to_the_cap(const Settings& settings) {
  return same_name(trim(settings.text(Setting::output_len).value_or("")), "max");
}

// The data's rows are prompts.
void take_rows_as_prompts(Settings& settings) {
  if (!settings.is_assumed(Setting::input_len)) settings.exclude(Setting::mean_len, Setting::input_len);
  for (const auto& [of_rows, of_prompts] :
       {std::pair{Setting::mean_len, Setting::input_len}, {Setting::longest_len, Setting::max_input_len}}) {
    if (const auto length = settings.number(of_rows))
      settings.assume(of_prompts, fmt::format("{}", *length), "from " + flag_name(of_rows));
  }
}

double read_prompt(Settings& settings, const Job& job) {
  const auto cap = settings.number(Setting::max_input_len);
  const double room = settings.number(Setting::seq_len).value_or(2 * usual_prompt) / 2;
  settings.assume(Setting::input_len,
                  fmt::format("{}", std::ceil(std::min({usual_prompt, cap.value_or(usual_prompt), room}))),
                  "a guess");
  const double text = settings.number(Setting::input_len).value();
  if (cap && text > *cap)
    throw settings.problem(
        Setting::input_len,
        fmt::format("it is over the cap of {} in {}", *cap, settings.subject(Setting::max_input_len)),
        "give the mean after truncation");
  return text + (job.images ? job.images->in_a_row * job.images->each.tokens : 0);
}

// --seq-len caps a prompt and its completion together.
double read_cap(Settings& settings, double prompt) {
  const auto whole = settings.number(Setting::seq_len);
  if (whole && *whole < prompt + 1)
    throw settings.problem(Setting::seq_len,
                           fmt::format("a prompt of {:.0f} tokens leaves no room for a completion", prompt),
                           "raise it");
  if (!whole && !settings.has(Setting::max_output_len)) {
    if (!settings.has(Setting::output_len) || runs_to_the_cap(settings))
      throw Problem("--max-output-len", "nothing says how long a completion may be",
                    "add --max-output-len 4096, say, and --output-len if you know the mean");
    const double cap = std::min(cap_over_mean * settings.number(Setting::output_len).value(),
                                info(Setting::max_output_len).bounds.most);
    settings.assume(Setting::max_output_len, fmt::format("{}", std::ceil(cap)), "four times the mean");
  }
  const double room = whole ? *whole - prompt : info(Setting::max_output_len).bounds.most;
  return std::min(room, settings.number(Setting::max_output_len).value_or(room));
}

void read_completion(Settings& settings, Rollouts& rollouts) {
  rollouts.completion_is_guessed = !settings.has(Setting::output_len);
  settings.assume(Setting::output_len, fmt::format("{}", std::max(1.0, std::floor(rollouts.cap / 2))),
                  "half the cap");
  rollouts.completion =
      runs_to_the_cap(settings) ? rollouts.cap : settings.number(Setting::output_len).value();
  if (rollouts.completion > rollouts.cap)
    throw settings.problem(Setting::output_len, fmt::format("it is over the cap of {}", rollouts.cap),
                           "raise --max-output-len, or give the mean after truncation");
  const double drift = std::min(usual_drift, rollouts.cap / rollouts.completion - 1);
  if (!rollouts.completion_is_guessed && drift > 0)
    settings.assume(Setting::data_error, fmt::format("{:.2g}", drift), "lengths drift");
}

Lengths lengths_of(const Rollouts& rollouts, const Settings& settings) {
  const double mean = rollouts.prompt + rollouts.completion;
  const double longest_prompt =
      std::max(rollouts.prompt,
               settings.number(Setting::max_input_len).value_or(longest_over_mean_prompt * rollouts.prompt));
  const double limit = longest_prompt + rollouts.cap;
  // Completions vary less the more of them the cap cuts.
  const double varying = std::min(rollouts.completion, rollouts.cap - rollouts.completion);
  return {.limit =
              static_cast<int>(std::ceil(std::min(limit, settings.number(Setting::seq_len).value_or(limit)))),
          .mean_document = mean,
          .spread = settings.number(Setting::len_spread).value() * varying / mean,
          .batching = settings.on(Setting::pad_to_limit).value_or(false) ? Batching::padded_to_limit
                                                                         : Batching::padded_to_longest};
}

void refuse_what_generate_lacks(const Settings& settings) {
  const auto refuse_if = [&](Setting setting, bool is_asked) {
    if (is_asked)
      throw settings.problem(setting, "transformers' generate runs on the trainer's own weights",
                             "add --rollout-engine vllm");
  };
  refuse_if(Setting::rollout_gpus, settings.whole(Setting::rollout_gpus) > 0);
  refuse_if(Setting::rollout_tp, settings.whole(Setting::rollout_tp) > 1);
  refuse_if(Setting::async, settings.on(Setting::async) == true);
}

// verl and NeMo RL have pipelines and expert parallelism only through Megatron, and verl tensor parallelism
// too.
void assume_backend(Settings& settings, const Job& job) {
  const std::string_view trainer = settings.chosen(Setting::framework).value_or("verl");
  if (!is_one_of(trainer, "verl nemo-rl")) return;
  const auto splits = [&](Setting degree) { return settings.whole(degree) > 1; };
  const auto zero = settings.whole(Setting::zero);
  if (splits(Setting::pp) || splits(Setting::ep) || zero == 1 || (splits(Setting::tp) && trainer == "verl"))
    settings.assume(Setting::engine, "megatron", "for this layout");
  if (!zero && job.model->experts > 1 && job.trains_all())
    settings.assume(Setting::engine, "megatron", "usual for experts");
  if (settings.chosen(Setting::engine) == "megatron")
    settings.assume(Setting::zero, "1", "as the trainer does");
}

}  // namespace

bool has_rollouts(const Settings& settings) {
  return find_named(tasks(), settings.chosen(Setting::task).value())->usual_rollouts > 0;
}

bool is_about_rollouts(const SettingInfo& setting) {
  return setting.group == "Generation" || setting.group.starts_with("Rollouts") ||
         setting.name.starts_with("rollout_");
}

int read_rollouts_per_prompt(Settings& settings) {
  settings.assume(Setting::rollouts,
                  std::to_string(find_named(tasks(), settings.chosen(Setting::task).value())->usual_rollouts),
                  "default");
  return settings.whole(Setting::rollouts).value();
}

void read_rollouts(Settings& settings, Job& job) {
  if (job.task->usual_rollouts == 0) {
    for (const SettingInfo& setting : all_settings()) {
      if (settings.has(setting.id) && is_about_rollouts(setting))
        throw settings.problem(setting.id, "the task generates nothing", "add --task grpo or ppo");
    }
    return;
  }
  take_rows_as_prompts(settings);
  settings.exclude(Setting::mini_batch, Setting::mini_batches);
  for (const Setting setting : {Setting::reference, Setting::rollout_engine})
    settings.assume_default(setting);
  Rollouts& rollouts =
      job.rollouts.emplace(Rollouts{.per_prompt = read_rollouts_per_prompt(settings),
                                    .prompt = read_prompt(settings, job),
                                    .mini_batch = settings.whole(Setting::mini_batch),
                                    .mini_batches = settings.whole(Setting::mini_batches).value_or(1),
                                    .epochs = settings.whole(Setting::update_epochs).value(),
                                    .reference = settings.on(Setting::reference).value(),
                                    .async = settings.on(Setting::async),
                                    .engine = settings.choice<RolloutEngine>(Setting::rollout_engine).value(),
                                    .graphs = settings.on(Setting::rollout_graphs),
                                    .sleeps = settings.on(Setting::rollout_sleep),
                                    .parks_states = settings.on(Setting::park_states).value(),
                                    .memory_share = settings.number(Setting::memory_share)});
  rollouts.cap = read_cap(settings, rollouts.prompt);
  read_completion(settings, rollouts);
  job.lengths = lengths_of(rollouts, settings);
  if (rollouts.engine == RolloutEngine::hf) refuse_what_generate_lacks(settings);
  assume_backend(settings, job);
}

void settle_rollout_batch(const Settings& settings, Job& job) {
  const Rollouts& rollouts = job.rollouts.value();
  const double sequences = 1.0 * job.global_batch * rollouts.per_prompt;
  if (const double most = info(Setting::mini_batch).bounds.most; sequences > most)
    throw settings.problem(Setting::global_batch,
                           fmt::format("with their rollouts that is over {} sequences", with_commas(most)),
                           "use fewer");
  const std::string all = counted(sequences, "sequence");
  if (rollouts.mini_batch > sequences)
    throw settings.problem(Setting::mini_batch, fmt::format("a step has only {}", all),
                           "lower it, or raise --global-batch");
  if (std::fmod(sequences, rollouts.mini_batches) != 0)
    throw settings.problem(Setting::mini_batches, fmt::format("it does not divide a step's {}", all),
                           "use a divisor of that");
  if (!settings.on(Setting::count_updates).value_or(false)) return;
  for (std::optional<double>* steps : {&job.amount.steps, &job.amount.max_steps}) {
    if (*steps) *steps = std::ceil(**steps / job.updates_per_step());
  }
}

void assume_caps(Settings& settings) {
  if (!has_rollouts(settings)) return;
  settings.assume(Setting::output_len, "max", "the gate does not guess");
  if (const auto cap = settings.text(Setting::max_input_len); cap && !settings.has(Setting::mean_len))
    settings.assume(Setting::input_len, *cap, "the cap");
}

std::vector<Gap> lacking_for_rollouts(const Settings& settings, Needs needs) {
  std::vector<Gap> gaps;
  if (settings.has(Setting::seq_len)) return gaps;
  if (!settings.has(Setting::max_output_len) && (needs.caps || !settings.has(Setting::output_len)))
    gaps.push_back({"the cap on a completion's length is not given", "", {Setting::max_output_len}});
  if (needs.caps && !settings.has(Setting::input_len) && !settings.has(Setting::mean_len) &&
      !settings.has(Setting::max_input_len))
    gaps.push_back({"the prompts' length is not given", "", {Setting::input_len}});
  return gaps;
}

}  // namespace gpucost
