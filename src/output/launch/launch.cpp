#include "gpucost/output/launch/launch.hpp"

#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "gpucost/core/readable.hpp"
#include "gpucost/input/jobfile/commands.hpp"
#include "gpucost/output/exact_settings.hpp"
#include "gpucost/output/launch/command.hpp"
#include "gpucost/output/plan_sections.hpp"

namespace gpucost {
namespace {

std::string name_of_job(const Job& job) {
  std::string words = lowercase(job.model->name);
  std::ranges::replace_if(
      words, [](char c) { return !contains("abcdefghijklmnopqrstuvwxyz0123456789", {&c, 1}); }, ' ');
  std::string name = "train";
  for (const std::string_view word : split(std::string_view(words).substr(0, 30), ' '))
    name.append("-").append(word);
  return name;
}

// SageMaker refuses a name that any earlier job had.
std::string with_time(const std::string& name) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  return fmt::format("{}-{:%Y%m%d-%H%M}-{:05}", name, now,
                     (now.time_since_epoch() % std::chrono::minutes(1)).count());
}

// Only one folder outlives the job.
std::string kept_folder(Target target) {
  if (is_sagemaker(target)) return "/opt/ml/checkpoints";
  return target == Target::ec2 ? "output" : "";
}

// Tells each node its rank, and where the first one is. SageMaker calls its hosts algo-1, algo-2 and so on.
std::string_view rendezvous_of(Target target) {
  if (target == Target::skypilot)
    return R"sh(export NODE_RANK=$SKYPILOT_NODE_RANK MASTER_ADDR=$(echo "$SKYPILOT_NODE_IPS" | head -n 1); )sh";
  if (!is_sagemaker(target)) return "";
  return R"sh(export NODE_RANK=$(expr "$(grep -oP 'current_host": *"algo-\K\d+' /opt/ml/input/config/resourceconfig.json)" - 1) MASTER_ADDR=algo-1; )sh";
}

void add_notes_on_command(std::vector<std::string>& notes, Target target, const CommandSource& source) {
  const std::string_view trainer = source.plan.software.trainer->name;
  if (target == Target::command && source.plan.machine.nodes_for(source.plan.gpus()) > 1)
    notes.emplace_back(
        "Run it on each node, with NODE_RANK from 0 and the first node's address in MASTER_ADDR.");
  if (source.file) {
    notes.push_back(
        fmt::format("The command runs {} with the plan over it. Add any other arguments of your own.",
                    source.file->path));
  } else if (trainer == "trl") {
    notes.emplace_back("Add your learning rate. TRL loads every data file in a dataset's folder.");
  } else if (trainer == "verl") {
    notes.emplace_back("Add your learning rate and your reward. verl reads prompts from Parquet files.");
  } else {
    notes.push_back(
        fmt::format("Run it in a checkout of {}, with your own data, tokenizer and learning rate. It starts "
                    "from random weights.",
                    trainer));
  }
  if (trainer == "trl" && source.plan.bill.rental().pricing == Pricing::spot)
    notes.emplace_back(
        "TRL's own script does not resume from a checkpoint, so on spot give a --command that does.");
}

// A launch file is still of use with a placeholder for its command.
std::string command_for(Target target, const CommandSource& source, std::vector<std::string>& notes) {
  if (const auto given = source.settings.text(Setting::command)) return *given;
  try {
    const std::string command = trainer_command(source);
    add_notes_on_command(notes, target, source);
    return std::string(source.plan.machine.nodes_for(source.plan.gpus()) > 1 ? rendezvous_of(target) : "") +
           command;
  } catch (const Problem& problem) {
    if (target == Target::command) throw;
    notes.push_back(fmt::format("It has no command ({}).", problem.what()));
    return "REPLACE-WITH-COMMAND";
  }
}

std::string change_of_plan(Target target, const Plan& pick, const Plan& unheld) {
  return fmt::format(
      "--emit {} changed the plan to one that it can start, under {}. Without it the pick is {} ({}; {}).",
      name_of(target), pick.software.trainer->name, summary_of(unheld), unheld.software.trainer->name,
      layout_text(unheld.estimate.layout));
}

// The model goes by its shape where it came from a path, which means nothing on another machine.
Json environment_of(const Settings& settings, const Job& job, const Plan& plan, std::string_view command) {
  constexpr std::size_t longest_value = 512;  // that SageMaker takes
  Settings exact = exact_settings(settings, job, plan);
  if (job.model->from_path && job.model->shape.size() <= longest_value)
    exact.set(Setting::model, job.model->shape);
  if (contains(command, "--num-layers") || contains(command, "torchtitan.train")) {
    for (const Setting in_command : {Setting::model, Setting::params, Setting::active_params})
      exact.erase(in_command);
  }
  if (plan.gpus() < plan.nodes() * plan.machine.gpus_per_node())
    exact.set(Setting::gpus, std::to_string(plan.gpus()));
  if (plan.machine.offer && plan.machine.offer->region != every_region && !plan.machine.offer->region.empty())
    exact.set(Setting::region, std::string(plan.machine.offer->region));
  Json variables = Json::object();
  for (const SettingInfo& setting : all_settings()) {
    if (const auto text = exact.text(setting.id)) variables[formats::environment_name(setting.id)] = *text;
  }
  return variables;
}

void add_notes_on_limit(std::vector<std::string>& notes, const Launch& launch) {
  const Seconds limit = launch.time_limit_seconds * second;
  notes.push_back(
      fmt::format("The time limit is {}{}.", readable(limit),
                  launch.plan.is_priced() ? ", so it costs at most " + readable(launch.ceiling) : ""));
  if (launch.chance_in_time) {
    notes.push_back(fmt::format(
        "That leaves little margin: there is a {} chance that the job ends in time. Write checkpoints.",
        percent(*launch.chance_in_time)));
  }
}

void write_for_platform(LaunchFile& file, Target target, const Launch& launch) {
  if (target == Target::slurm) file.text = slurm_script(launch);
  if (target == Target::skypilot) file.text = skypilot_task(launch);
  if (target == Target::sagemaker_k8s) {
    file.text = sagemaker_manifest(launch);
    file.notes.emplace_back(
        R"(A manifest cannot hold an entry point. Put a run.sh beside your code: exec bash -c "$TRAINING_COMMAND")");
  }
  if (target == Target::sagemaker || target == Target::ec2) {
    file.text = target == Target::ec2 ? ec2_request(launch) : sagemaker_request(launch);
    file.notes.push_back(
        fmt::format("Launch it with: aws {} --region {} --cli-input-json file://FILE",
                    target == Target::ec2 ? "ec2 run-instances" : "sagemaker create-training-job",
                    launch.region().empty() ? "REGION" : launch.region()));
  }
  if (target == Target::ec2 && launch.is_spot())
    file.notes.emplace_back(
        "If the instance is reclaimed, launch the same file again: it fetches output/ first, and has a fresh "
        "time limit.");
}

}  // namespace

std::string Launch::given_or(Setting setting, std::string_view placeholder) const {
  return settings.text(setting).value_or(std::string(placeholder));
}

std::string Launch::bucket() const {
  std::string place = given_or(Setting::bucket, "REPLACE-WITH-BUCKET");
  while (place.ends_with('/')) place.pop_back();
  return place.starts_with("s3://") ? place : "s3://" + place;
}

std::string Launch::region() const {
  return environment.value(formats::environment_name(Setting::region), "");
}

LaunchFile launch_file(Target target, const PlanAnswer& answer, const Settings& settings,
                       const std::optional<TrainerFile>& trainer_file) {
  if (answer.launch && answer.launch->lacks_disk)
    return {.notes = {"It cannot be launched: the instance's disk does not hold the model and two "
                      "checkpoints. Choose a larger one."}};
  if (answer.verdict != Verdict::yes) return {};
  const Job& job = answer.request.job;
  const Plan& plan = answer.search.pick.value();
  LaunchFile file;
  if (answer.unheld_pick) file.notes.push_back(change_of_plan(target, plan, *answer.unheld_pick));
  if (configures_trainer(target)) {
    file.text = target == Target::deepspeed ? deepspeed_config(job, plan) : accelerate_config(job, plan);
    file.notes.insert(file.notes.end(), {"Train with " + trainer_arguments(job, plan),
                                         "This kind of file cannot set a time limit."});
    return file;
  }
  const std::string command =
      command_for(target, {settings, job, plan, trainer_file, kept_folder(target)}, file.notes);
  if (target == Target::command) {
    file.text = command + "\n";
  } else {
    const bool is_discounted = plan.machine.offer && !plan.machine.offer->from_user;
    const Launch launch{answer.launch.value(),
                        settings,
                        plan,
                        is_sagemaker(target) ? with_time(name_of_job(job)) : name_of_job(job),
                        command,
                        is_discounted ? answer.request.hardware.price.discount : 0,
                        environment_of(settings, job, plan, command)};
    add_notes_on_limit(file.notes, launch);
    write_for_platform(file, target, launch);
  }
  if (contains(file.text, "REPLACE-WITH"))
    file.notes.emplace_back(
        rents_hardware(target) ? "Fill in each REPLACE-WITH, or give --command, --image, --role and --bucket."
                               : "Fill in each REPLACE-WITH.");
  return file;
}

}  // namespace gpucost
