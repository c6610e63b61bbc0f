#include <algorithm>

#include "gpucost/core/problem.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/formats.hpp"
#include "gpucost/input/jobfile/sources.hpp"
#include "gpucost/input/jobfile/usual_names.hpp"

namespace gpucost {
namespace {

bool has_any(const Node& document, std::string_view keys) {
  return std::ranges::any_of(document.children,
                             [&](const Node& child) { return is_one_of(child.key, keys); });
}

// A trainer's file has few keys that the trainer lacks, and hardly any of those has a usual meaning.
bool is_written_for(const Fragment& reading, const Node& document, std::size_t foreign_allowed) {
  std::size_t foreign = 0;
  std::size_t unknown = 0;
  for (const Node& node : document.children) {
    if (std::ranges::count(reading.unread, node.key, &Unread::name) == 0) continue;
    ++unknown;
    if (node.is_map() ? formats::speaks_of_training(node) ||
                            formats::has_meaning(node, "lora_r load_in_4bit max_length")
                      : !formats::usual_meaning(node).empty())
      foreign += node.is_map() ? 2 : 1;
  }
  return foreign <= foreign_allowed && unknown <= std::max<std::size_t>(3, document.children.size() / 5);
}

DocumentKind recognise_workload(const Node& document) {
  const auto count_of = [&](std::string_view keys) {
    return std::ranges::count_if(document.children,
                                 [&](const Node& child) { return is_one_of(child.key, keys); });
  };
  if (document["actor_rollout_ref"].is_map()) return DocumentKind::verl;
  if (formats::is_nemo_rl(document)) return DocumentKind::nemo_rl;
  if (document["base_model"].is_scalar() &&
      (count_of("sequence_len micro_batch_size datasets adapter sample_packing lora_target_linear") > 1 ||
       is_written_for(formats::axolotl(Node(document)), document, 0))) {
    return DocumentKind::axolotl;
  }
  const bool names_model = document["model_name_or_path"].is_scalar();
  if ((names_model && (document["finetuning_type"] ||
                       count_of("stage do_train template cutoff_len export_dir infer_backend") > 1)) ||
      (document["model"].is_scalar() && document["train_dataset"] && document["cutoff_len"])) {
    return DocumentKind::llama_factory;
  }
  const bool trains =
      formats::speaks_of_training(document) || formats::has_meaning(document, "lora_r use_peft");
  const bool has_model = formats::has_meaning(document, "model_name_or_path");
  if (has_model && !trains && formats::has_meaning(document, "max_new_tokens"))
    document.refuse("this is a config for inference, not a training job",
                    "give the training file, or use `gpucost serve`");
  if (names_model && is_written_for(formats::trl(Node(document), {}), document, 1)) return DocumentKind::trl;
  const bool is_sharding =
      !has_model && has_any(document, "zero_optimization train_micro_batch_size_per_gpu train_batch_size");
  if (is_sharding) return DocumentKind::deepspeed;
  return trains || names_model ? DocumentKind::home_made : DocumentKind::none;
}

[[noreturn]] void refuse_as_no_job(const Node& document) {
  if (document.text.starts_with("version https://git-lfs"))
    document.refuse("this is a Git LFS pointer, not the file itself", "run `git lfs pull`");
  if (document.has("model_type"))
    document.refuse("this is a model's config, not a job", "give it to --model");
  document.refuse("this is not a job file that gpucost knows",
                  "give a training script or config, or a SageMaker, SkyPilot, Kubernetes or Slurm job");
}

}  // namespace

// The order matters: a later mark can occur in an earlier format.
DocumentKind recognise(const Node& document) {
  if (document.has("apiVersion") && document.has("kind")) return DocumentKind::manifest;
  if (std::ranges::any_of(document["Resources"].children, [](const Node& each) { return each.has("Type"); }))
    return DocumentKind::cloudformation;
  if (has_any(document,
              "ResourceConfig TrainingJobDefinition TrainingJobDefinitions ProductionVariants "
              "EndpointConfigName ScalableDimension ComputeResourceRequirements") ||
      document.find("Specification.ComputeResourceRequirements")) {
    return DocumentKind::sagemaker;
  }
  if (has_any(document, "log_history train_runtime"))
    document.refuse("this is a training log, not a job", "give it to `gpucost calibrate --log`");
  if (has_any(document, "distributed_type compute_environment")) return DocumentKind::accelerate;
  if (has_any(document, "resources run") &&
      has_any(document, "resources setup envs file_mounts workdir num_nodes name") &&
      !document["run"].is_map() &&
      !has_any(document, "model base_model model_name model_name_or_path training")) {
    return DocumentKind::skypilot;
  }
  if (const DocumentKind kind = recognise_workload(document); kind != DocumentKind::none) return kind;
  refuse_as_no_job(document);
}

DocumentKind recognise_code(const Node& text) {
  const std::string extension = lowercase(std::filesystem::path(*text.file).extension().string());
  const std::string lines = "\n" + with_plain_line_ends(text.text);
  const std::string_view first = std::string_view(lines).substr(1, lines.find('\n', 1));
  if (first.starts_with("#!"))
    return contains(first, "python") || extension == ".py" ? DocumentKind::python : DocumentKind::script;
  if (extension == ".py" || extension == ".ipynb") return DocumentKind::python;
  if (is_one_of(extension, ".sh .bash .sbatch .slurm")) return DocumentKind::script;

  // No line of a config starts with a command, outside a block of text.
  const auto has_line = [&](std::string_view starts) {
    return std::ranges::any_of(split(starts, ','), [&](std::string_view start) {
      return contains(lines, "\n" + std::string(start) + " ");
    });
  };
  if (has_line("import,from")) return DocumentKind::python;
  return has_line(
             "#SBATCH,python,python3,torchrun,accelerate "
             "launch,deepspeed,srun,export,swift,axolotl,llamafactory-cli,trl")
             ? DocumentKind::script
             : DocumentKind::none;
}

}  // namespace gpucost
