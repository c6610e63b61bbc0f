#include "gpucost/input/read_job.hpp"

#include <fmt/format.h>

#include <cmath>

#include "gpucost/core/table.hpp"
#include "gpucost/input/choices.hpp"
#include "gpucost/input/find_model.hpp"
#include "gpucost/model/library.hpp"

#include "gpucost/input/read_images.hpp"
#include "gpucost/input/read_rollouts.hpp"

namespace gpucost {
namespace {

template <class Enum>
Enum choice_or_default(Settings& settings, Setting setting) {
  settings.assume_default(setting);
  return settings.choice<Enum>(setting).value();
}

// The table's row of the chosen name, or null.
template <class Row>
const Row* chosen_row(const Settings& settings, Setting setting, std::span<const Row> rows) {
  const auto name = settings.chosen(setting);
  return name ? find_named(rows, *name) : nullptr;
}

void read_frozen_weights(const Settings& settings, Job& job) {
  if (const Format format = settings.choice<Format>(Setting::weights).value(); format != Format::bf16) {
    if (job.method != Method::lora)
      throw settings.problem(Setting::weights, "it is for the frozen base of LoRA; QLoRA has its own",
                             "use --method lora");
    job.quantised_base = format;
  }
  const auto trained = settings.whole(Setting::trained_layers);
  if (!trained) return;
  const int all = job.model->layers;
  if (!job.trains_all())
    throw settings.problem(Setting::trained_layers, "adapters train no layer whole", "use --method full");
  if (*trained == 0 || *trained <= -all)
    throw settings.problem(Setting::trained_layers, fmt::format("that trains none of the {} layers", all),
                           "train at least one");
  job.trained_layer_share = std::min(1.0, 1.0 * (*trained > 0 ? *trained : all + *trained) / all);
}

void read_recipe(Settings& settings, Job& job) {
  job.method = choice_or_default<Method>(settings, Setting::method);
  job.task = chosen_row(settings, Setting::task, tasks());
  job.precision = chosen_row(settings, Setting::precision, precisions());
  job.load_dtype = settings.choice<LoadDtype>(Setting::load_dtype);
  job.optimizer = choice_or_default<Optimizer>(settings, Setting::optimizer);
  for (const Setting setting : {Setting::lora_rank, Setting::lora_targets, Setting::lora_embeddings}) {
    if (job.trains_all() && settings.has(setting))
      throw settings.problem(setting, "the method is full, which has no adapters",
                             "add --method lora or qlora");
    if (!job.trains_all() && !info(setting).usual.empty()) settings.assume_default(setting);
  }
  job.lora = {.rank = settings.whole(Setting::lora_rank).value(),
              .targets = settings.choice<LoraTargets>(Setting::lora_targets).value(),
              .embeddings = settings.on(Setting::lora_embeddings).value_or(false)};
  read_frozen_weights(settings, job);
  if (job.task->is_post_training && !job.model->generates) {
    throw settings.problem(
        Setting::task, fmt::format("{} needs a decoder, and {} is not one", job.task->name, job.model->name),
        "leave it out");
  }
}

// Logits are compared token by token. Models of one tokenizer differ only in how they pad its vocabulary.
std::shared_ptr<const Model> read_teacher(const Settings& settings, const Job& job, StoredFiles& files) {
  constexpr double most_padding = 0.01;
  if (!job.task->has_teacher) {
    if (settings.has(Setting::teacher))
      throw settings.problem(Setting::teacher, "the task is not distillation", "add --task distill");
    return nullptr;
  }
  if (!settings.has(Setting::teacher))
    throw settings.problem(Setting::task, "distillation needs a teacher", "add --teacher qwen3-32b, say");
  auto teacher = read_model(settings, Setting::teacher, files);
  const auto vocabulary = [](const Model& model) {
    return Config::from_shape(model.shape, model.name).number("vocab_size");
  };
  if (!teacher->generates || std::abs(vocabulary(*teacher) / vocabulary(*job.model) - 1) > most_padding)
    throw settings.problem(Setting::teacher, "it has another vocabulary than " + job.model->name,
                           "choose a teacher with the student's tokenizer");
  return teacher;
}

SoftwareChoice read_software(Settings& settings) {
  settings.assume_default(Setting::software_year);
  return {.trainer = chosen_row(settings, Setting::framework, trainers()),
          .engine = settings.choice<Engine>(Setting::engine),
          .year = settings.whole(Setting::software_year).value(),
          .eager_attention =
              choice_or_default<AttentionChoice>(settings, Setting::attention) == AttentionChoice::eager,
          .compile = settings.on(Setting::compile),
          .fused_loss = settings.on(Setting::fused_loss),
          .activation_offload = settings.on(Setting::activation_offload),
          .adapter_kernels = settings.on(Setting::adapter_kernels),
          .tiled_mlp = settings.on(Setting::tiled_mlp).value_or(false),
          .document_mask = settings.on(Setting::document_mask),
          .quantize_experts = settings.on(Setting::quantize_experts)};
}

constexpr double fine_tuning_length = 2048;

// Assumed: 16 rows up to 13B parameters, 32 at 33B and 64 at 65B.
double fine_tuning_batch(const Model& model) {
  const double size = total_parameters(model);
  const double if_large = size < 50e9 ? 32 : 64;
  return size < 20e9 ? 16 : if_large;
}

// Pretraining takes 20 tokens a parameter or more, so a small share of one is a checkpoint's last touch.
bool is_fine_tuning(const Settings& settings, const Job& job) {
  constexpr double most_tokens_a_parameter = 0.1;
  if (!job.trains_all() || job.task->is_post_training || settings.has(Setting::examples) ||
      settings.has(Setting::dataset))
    return true;
  const auto model = settings.text(Setting::model);
  if (!model || (is_shape(*model) && settings.origin(Setting::model).key != shape_of_a_name)) return false;
  auto tokens = settings.number(Setting::tokens);
  if (tokens) *tokens *= settings.number(Setting::epochs).value();
  if (const auto steps = settings.number(Setting::steps)) {
    tokens = *steps * settings.number(Setting::global_batch).value_or(fine_tuning_batch(*job.model)) *
             settings.number(Setting::seq_len).value_or(fine_tuning_length);
  }
  return tokens && *tokens < most_tokens_a_parameter * total_parameters(*job.model);
}

void assume_seq_len(Settings& settings, const Job& job, double mean_len) {
  constexpr double for_pretraining = 4096;
  const Model& model = *job.model;
  double length = job.fine_tunes ? fine_tuning_length : for_pretraining;
  while (length < 2 * mean_len) length *= 2;
  if (model.fixed_length > 0) {
    settings.assume(Setting::seq_len, std::to_string(model.fixed_length), "the patches of one image");
  } else if (model.max_length > 0 && model.max_length < length) {
    settings.assume(Setting::seq_len, std::to_string(model.max_length), "the model's context");
  } else {
    settings.assume(Setting::seq_len, fmt::format("{}", std::min(length, info(Setting::seq_len).bounds.most)),
                    "default");
  }
}

Lengths read_lengths(Settings& settings, const Job& job) {
  const double of_images = job.images ? job.images->in_a_row * job.images->each.tokens : 0;
  const auto with_images = [of_images](std::optional<double> text) {
    return text ? *text + of_images : text;
  };
  const auto mean_len = with_images(settings.number(Setting::mean_len));
  // A limit that was chosen to hold the data's text has to hold its images too.
  if (const Origin origin = settings.origin(Setting::seq_len); job.images && origin.key == "dataset")
    settings.set(Setting::seq_len,
                 fmt::format("{:.0f}", std::ceil(settings.number(Setting::seq_len).value() + of_images)),
                 origin);
  assume_seq_len(settings, job, mean_len.value_or(of_images));
  Lengths lengths{.limit = static_cast<int>(std::lround(settings.number(Setting::seq_len).value()))};
  if (job.model->fixed_length > 0) return lengths;
  lengths.mean_document = mean_len;
  lengths.spread = settings.number(Setting::len_spread).value();
  if (mean_len) lengths.spread *= 1 - of_images / *mean_len;
  lengths.longest_document = with_images(settings.number(Setting::longest_len));
  if (job.images && mean_len.value_or(of_images) > lengths.limit) {
    throw settings.problem(
        Setting::images,
        fmt::format("their {:.0f} tokens and the text do not fit in a row of {}", of_images, lengths.limit),
        "raise --seq-len, or use smaller images");
  }
  if (settings.on(Setting::pad_to_limit).value_or(false)) lengths.batching = Batching::padded_to_limit;
  if (settings.on(Setting::packing).value_or(false)) lengths.batching = Batching::packed;
  if (lengths.cuts_the_mean()) {
    throw settings.problem(
        Setting::mean_len,
        fmt::format("{} is more than the longest sequence, {}", mean_len.value(), lengths.limit),
        "raise --seq-len, or give the mean after truncation");
  }
  return lengths;
}

void read_amount(Settings& settings, Job& job) {
  settings.exclude(Setting::tokens, Setting::examples);
  for (const Setting other : {Setting::tokens, Setting::examples, Setting::epochs})
    settings.exclude(Setting::steps, other);
  job.amount = {.tokens = with_unit(settings.number(Setting::tokens), token),
                .rows = settings.number(Setting::examples),
                .steps = settings.number(Setting::steps),
                .epochs = settings.number(Setting::epochs).value(),
                .max_rows = settings.number(Setting::max_examples),
                .max_steps = settings.number(Setting::max_steps),
                .error = settings.has(Setting::tokens) && !job.rollouts
                             ? 0
                             : settings.number(Setting::data_error).value()};
  if (job.amount.rows && !job.document_length()) {
    throw settings.problem(Setting::examples, "rows say nothing of tokens without their mean length",
                           "add --mean-len (the real mean, not the length limit)");
  }
  if (job.tokens_of_data()) settings.assume_default(Setting::epochs);
}

// From the job alone, so that every plan learns the same thing.
std::pair<double, std::string> usual_batch(const Job& job) {
  constexpr double usual_prompts = 128;
  if (job.rollouts)
    return {std::max(usual_prompts,
                     std::ceil(1.0 * job.rollouts->mini_batch.value_or(0) / job.rollouts->per_prompt)),
            "default"};
  if (job.fine_tunes) return {fine_tuning_batch(*job.model), "usual for this size"};
  // Bi et al. 2024, "DeepSeek LLM", equation 1: the best batch is 0.292 x FLOPs^0.3271 tokens. With no
  // token count, the compute-optimal one.
  const double size = active_parameters(*job.model);
  const double tokens = job.tokens_of_data().value_or(optimal_tokens_a_parameter * size * token).in(token);
  const double rows = 0.292 * std::pow(6 * size * tokens, 0.3271) / job.lengths.mean();
  return {std::exp2(std::round(std::log2(rows))), "DeepSeek's scaling law"};
}

int read_global_batch(Settings& settings, const Job& job) {
  auto [rows, reason] = usual_batch(job);
  const auto data = job.tokens_of_data();
  while (data && rows > 1 &&
         rows * job.lengths.mean() * (job.rollouts ? job.rollouts->per_prompt : 1) * token > *data)
    rows /= 2;
  const int unit = job.pins.micro_batch.value_or(1);
  const double multiple = std::exp2(std::max(0.0, std::round(std::log2(rows / unit))));
  const double usual = std::min(unit * multiple, info(Setting::global_batch).bounds.most);
  settings.assume(Setting::global_batch, fmt::format("{}", usual), reason);
  return settings.whole(Setting::global_batch).value();
}

Model read_typical_model(const Settings& settings) {
  constexpr double sparsest = 200;  // parameters for each active one
  const auto size = settings.number(Setting::params);
  if (!size) throw Problem("--model", "no model is given", "add --model llama-3-8b, or --params 8e9");
  const auto active = settings.number(Setting::active_params);
  const double least = std::max(info(Setting::active_params).bounds.least, *size / sparsest);
  if (active) settings.require_within(Setting::active_params, *active, {.least = least, .most = *size});
  return typical_model(*size, active);
}

}  // namespace

std::shared_ptr<const Model> read_model(const Settings& settings, Setting setting, StoredFiles& files) {
  settings.exclude(Setting::model, Setting::params);
  settings.exclude(Setting::model, Setting::active_params);
  const auto name = settings.text(setting);
  if (!name) return std::make_shared<const Model>(read_typical_model(settings));
  if (auto model = files.model(*name)) return model;
  const bool is_path = name->ends_with(".json") || name->starts_with('.') || name->starts_with('/');
  throw settings.problem(
      setting,
      is_path ? "there is no config.json at " + *name
              : fmt::format("'{:.100}' is not a preset, a cached model or a config.json", *name),
      suggest_models(*name) + " Or give the path of its config.json, or --params");
}

Pins read_pins(const Settings& settings) {
  return {.micro_batch = settings.whole(Setting::micro_batch),
          .tp = settings.whole(Setting::tp),
          .pp = settings.whole(Setting::pp),
          .vp = settings.whole(Setting::vp),
          .cp = settings.whole(Setting::cp),
          .ep = settings.whole(Setting::ep),
          .zero = settings.whole(Setting::zero),
          .shard_size = settings.whole(Setting::shard_size),
          .micro_batch_tokens = settings.whole(Setting::micro_batch_tokens),
          .rollout_gpus = settings.whole(Setting::rollout_gpus),
          .rollout_tp = settings.whole(Setting::rollout_tp),
          .sequence_parallel = settings.on(Setting::sequence_parallel),
          .hybrid_shard = settings.on(Setting::hybrid_shard),
          .recompute = settings.choice<Recompute>(Setting::recompute),
          .offload = settings.choice<Offload>(Setting::offload)};
}

Job read_job(Settings& settings, StoredFiles& files) {
  Job job{.model = read_model(settings, Setting::model, files)};
  read_recipe(settings, job);
  job.teacher = read_teacher(settings, job, files);
  job.images = read_images(settings, job);
  job.fine_tunes = is_fine_tuning(settings, job);
  read_rollouts(settings, job);
  if (job.task->is_post_training && settings.chosen(Setting::framework) == "trl" &&
      !settings.on(Setting::compile).value_or(false))
    settings.assume(Setting::fused_loss, "false", "TRL chunks only the loss of plain fine-tuning");
  job.software = read_software(settings);
  if (!job.rollouts) job.lengths = read_lengths(settings, job);
  read_amount(settings, job);
  job.pins = read_pins(settings);
  job.global_batch = read_global_batch(settings, job);
  if (job.rollouts) settle_rollout_batch(settings, job);
  job.efficiency = settings.number(Setting::efficiency);
  job.correction = settings.number(Setting::correction).value();
  return job;
}

}  // namespace gpucost
