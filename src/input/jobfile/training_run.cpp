#include "gpucost/input/jobfile/training_run.hpp"

#include <fmt/format.h>

#include "gpucost/core/problem.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/formats.hpp"
#include "gpucost/input/jobfile/processes.hpp"
#include "gpucost/input/jobfile/python_script.hpp"
#include "gpucost/input/jobfile/trainer_keys.hpp"
#include "gpucost/input/jobfile/usual_names.hpp"
#include "gpucost/input/shell/utilities.hpp"

namespace gpucost::formats {
namespace {

// The accelerate configs that ship with TRL, each for the 8 GPUs of one node unless it is single_gpu.
Node trl_preset(const Node& name) {
  Node config = name.empty_map();
  const auto put = [&](const char* key, const std::string& value) { config.put(name.with(key, value)); };
  put("num_processes", name.is("single_gpu") ? "1" : "8");
  put("mixed_precision", "bf16");
  if (name.text.starts_with("fsdp")) put("distributed_type", "FSDP");
  if (name.text.starts_with("zero")) {
    put("distributed_type", "DEEPSPEED");
    put("deepspeed_config.zero_stage", name.text.substr(std::string_view("zero").size()));
  }
  return config;
}

// ms-swift names its DeepSpeed configs so, and most teams their files: zero2, ds_z3_offload.json,
// stage3.conf.
Node deepspeed_named_by(const Node& path) {
  const std::string name = replace_all(replace_all(lowercase(shell::base_name(path.text)), "_", ""), "-", "");
  Node config;
  for (const std::string stage : {"0", "1", "2", "3"}) {
    if (!contains(name, "zero" + stage) && !contains(name, "z" + stage) && !contains(name, "stage" + stage))
      continue;
    config = path.empty_map();
    config.put(path.with("zero_optimization.stage", stage));
    if (!contains(name, "offload") || contains(name, "nooffload")) continue;
    config.put(path.with("zero_optimization.offload_optimizer.device", "cpu"));
    if (stage == "3") config.put(path.with("zero_optimization.offload_param.device", "cpu"));
  }
  return config;
}

// A given file may stand for one that is named and absent, but not for another one that is there.
void doubt_stand_in(Fragment& own, const Node& path, const std::string& folder, const Source& given) {
  if (path && locate(path, folder))
    own.add_unread(path, std::string(shell::base_name(path.text)),
                   fmt::format("it names {:.80}, and {:.80} was read in its place", path.text, given.path()));
}

std::vector<const Node*> companions(Fragment& own, DocumentKind kind, const Node& path,
                                    const std::string& folder, Sources& sources) {
  if (const Source* named = path ? sources.given_at(path, folder) : nullptr) return {&named->document};
  std::vector<const Node*> found;
  for (const Source& source : sources.given) {
    if (source.kind != kind) continue;
    doubt_stand_in(own, path, folder, source);
    found.push_back(&source.document);
  }
  if (!path || !found.empty() || own.is_unresolved(path, {Setting::zero})) return found;
  if (const Node* stored = sources.stored_at(path, folder)) return {stored};
  if (kind == DocumentKind::deepspeed && deepspeed_named_by(path)) return found;
  own.add_gap(fmt::format("the {} file {:.100} was not found; name it too",
                          kind == DocumentKind::deepspeed ? "DeepSpeed" : "accelerate", path.text),
              path, {Setting::zero});
  return found;
}

DocumentKind kind_of_config(const Run& run, const Node& document) {
  if (run.program == Program::axolotl) return DocumentKind::axolotl;
  if (run.program == Program::llama_factory) return DocumentKind::llama_factory;
  if (run.program == Program::trl) return DocumentKind::trl;
  if (run.program != Program::opaque) return DocumentKind::home_made;
  try {
    const DocumentKind kind = document.is_set() ? recognise(document) : DocumentKind::home_made;
    return is_workload(kind) ? kind : DocumentKind::home_made;
  } catch (const Problem&) {
    return DocumentKind::home_made;  // the program reads it, so it is its config whatever it looks like
  }
}

// A container is often told of its config by a variable.
const Node* stored_config(const Run& run, Sources& sources) {
  if (run.config) return sources.stored_at(run.config, run.folder);
  for (const Node& variable : run.environment.children) {
    if (variable.is_read || !contains(variable.key, "CONFIG") || !is_config_name(variable.text)) continue;
    if (const Node* found = sources.stored_at(taken(variable), run.folder)) return found;
    variable.is_read = false;
  }
  return nullptr;
}

Fragment read_workload(DocumentKind kind, Node document, const Run& run, Sources& sources) {
  if (const Node& path = document["fsdp_config"]; path.is_scalar()) {
    if (const Node* config = sources.stored_at(path, run.folder)) {
      Node inline_config = *config;
      inline_config.key = path.key;
      document.put(std::move(inline_config));
    }
  }
  if (run.program == Program::llama_factory && !run.name.is("train"))
    document.put(run.name.with("stage", run.name.text));
  if (kind == DocumentKind::axolotl) return axolotl(document);
  if (kind == DocumentKind::verl) return verl(document, run.name);
  return kind == DocumentKind::trl ? trl(document, run.name) : llama_factory(document);
}

// A program with no schema that gpucost knows by its keys.
Fragment read_by_names(const Node& document, const Run& run, Sources& sources) {
  const Node& flags = run.line.options;
  if (run.program == Program::torchtitan) return torchtitan(Node(flags));
  if (flags["actor_rollout_ref"].is_map()) return verl(overridden(document, flags), run.name);
  if (shell::base_name(run.name.text).starts_with("run_grpo") &&
      (flags["policy"].is_map() || flags["grpo"].is_map() || flags["cluster"].is_map()))
    return nemo_rl(document, flags, sources);
  if (run.program == Program::swift_megatron) return megatron(overridden(document, flags), run.name);
  if (flags.has("num_layers") && flags.has("hidden_size") && flags.has("seq_length"))
    return megatron(Node(flags), {});
  if (run.program == Program::swift)
    return usual_names(document, flags, run.name.is("rlhf") ? run.name.with(run.name.key, "dpo") : run.name,
                       Defaults::swift);

  // The script may say more than its flags. If not all of it can be worked out, flags that name a model will
  // do.
  if (const Node code = document.is_set() || run.config ? Node{} : sources.python(run.name, run.folder)) {
    auto fragment = python_script(code, Node(flags));
    const bool is_whole = fragment && fragment->gaps.empty() && fragment->settings.has(Setting::model);
    if (is_whole || (fragment && !has_meaning(flags, "model_name_or_path"))) return std::move(*fragment);
  }
  const bool file_says_more = document.is_set() && !names_a_task(run.name);
  return usual_names(document, overridden(usual_variables(run.environment), flags),
                     file_says_more ? document.with("", *document.file) : run.name);
}

Fragment read_python(const Node& code, const Run& run) {
  auto fragment = python_script(code, Node(run.line.options));
  if (!fragment)
    code.refuse("this Python file has no trainer and no training loop", "give the script that trains");
  return std::move(*fragment);
}

Fragment workload_of(const Run& run, const Source* given, Sources& sources) {
  if (given != nullptr && given->kind == DocumentKind::python) return read_python(given->document, run);
  const Node* config = given != nullptr ? &given->document : stored_config(run, sources);
  const Node document = config != nullptr ? *config : run.line.options.empty_map();
  const bool stands_in =
      given != nullptr && (!run.config || sources.given_at(run.config, run.folder) != given);
  const bool is_lost = config == nullptr && run.config;
  DocumentKind kind = stands_in ? given->kind : kind_of_config(run, document);
  if (is_lost) kind = DocumentKind::home_made;

  Fragment fragment = [&] {
    if (kind == DocumentKind::home_made) return read_by_names(document, run, sources);
    if (kind == DocumentKind::nemo_rl) return nemo_rl(document, run.line.options, sources);
    return read_workload(kind, overridden(document, run.line.options), run, sources);
  }();
  if (stands_in) doubt_stand_in(fragment, run.config, run.folder, *given);
  if (is_lost) {
    fragment.add_unread(run.config, std::string(shell::base_name(run.config.text)),
                        fmt::format("its config {:.100} was not found; name it too", run.config.text));
  }
  return fragment;
}

void add_accelerate(Fragments& parts, const Run& run, Sources& sources) {
  const bool is_launcher = run.launcher.is("accelerate");
  const Node path = is_launcher && run.launcher_options["config_file"] ? run.launcher_options["config_file"]
                                                                       : parts[0].accelerate_path;
  const bool is_preset = is_one_of(path.text, "fsdp1 fsdp2 multi_gpu single_gpu zero1 zero2 zero3");
  const Node bare = is_preset ? trl_preset(path) : run.launcher.empty_map();
  auto documents = is_preset ? std::vector{&bare}
                             : companions(parts[0], DocumentKind::accelerate, path, run.folder, sources);
  if (documents.empty() && is_launcher) documents = {&bare};

  for (const Node* document : documents) {
    Fragment part =
        accelerate(is_launcher ? overridden(*document, as_accelerate_keys(run.launcher_options)) : *document);
    if (is_launcher || path) {
      fill_in(parts[0].processes, part.processes);
    } else {
      // No command ties this file to the hardware, so the two just have to agree.
      part.take(Setting::gpus, part.processes.total, Gap::Blocks::everything);
      part.take(Setting::nodes, part.processes.nodes, Gap::Blocks::everything);
      parts[0].processes.join_nodes = true;
    }
    if (document == &bare && !is_preset) {
      for (const Setting unsaid :
           {Setting::framework, Setting::zero, Setting::hybrid_shard, Setting::offload}) {
        if (part.settings.kind(unsaid) < Origin::Kind::file) part.settings.erase(unsaid);
      }
    }
    parts.push_back(std::move(part));
  }
}

}  // namespace

Fragments read_run(const Run& run, const Source* workload, Sources& sources) {
  Fragments parts{workload_of(run, workload, sources)};
  const bool has_server = parts[0].processes.leave_out_rollouts;
  if (has_server && run.server) read_vllm_server(parts[0], run.server);
  Processes from_outside = read_processes(parts[0], run);
  if (run.launcher.is("torchrun") || run.launcher.is("deepspeed") || run.submitter)
    std::swap(from_outside, parts[0].processes);
  add_accelerate(parts, run, sources);
  fill_in(parts[0].processes, from_outside);
  parts[0].processes.leave_out_rollouts = has_server;

  const auto naming = std::ranges::find_if(
      parts, [](const Fragment& part) { return static_cast<bool>(part.deepspeed_path); });
  const Node path = naming != parts.end() ? naming->deepspeed_path : Node{};
  const auto configs = companions(parts[0], DocumentKind::deepspeed, path, run.folder, sources);
  for (const Node* document : configs) parts.push_back(deepspeed(Node(*document)));
  if (const Node named = deepspeed_named_by(path); named && configs.empty()) {
    parts.push_back(deepspeed(named));
    if (run.program != Program::swift || contains(path.text, "."))
      parts[0].add_unread(path, std::string(shell::base_name(path.text)),
                          fmt::format("{:.100} was not found, so only its name is read", path.text));
  }

  Fragment& own = parts[0];
  for (const Node& operand : run.line.operands)
    own.add_unread(operand, operand.text, fmt::format("the argument {:.60} is not read", operand.text));
  own.account(run.environment, "environment");
  if (run.submitter)
    own.add_unread(run.submitter, std::string(shell::base_name(run.submitter.text)),
                   fmt::format("what {:.60} does with the command is not read", run.submitter.text),
                   Bears::on_ceiling);
  if (run.program == Program::opaque && !run.name.key.empty() && own.notes.empty() &&
      !is_one_of(own.settings.text(Setting::framework).value_or(""), "verl nemo-rl"))
    own.notes.push_back(
        fmt::format("The flags of {:.60} are judged, and its code is not.", shell::base_name(run.name.text)));
  return parts;
}

}  // namespace gpucost::formats
