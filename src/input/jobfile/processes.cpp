#include "gpucost/input/jobfile/processes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpucost/core/parse.hpp"
#include "gpucost/core/text.hpp"

namespace gpucost::formats {
namespace {

Node count_of_list(const Node& list) {
  if (!list || list.is_unresolved()) return list;
  return list.with(list.key, std::to_string(split(list.text, ',').size()));
}

// Nothing for "all there are". An elastic range such as 1:4 counts at its most.
std::optional<double> process_count(Fragment& fragment, const Node& node) {
  if (!node || is_one_of(node.text, "auto gpu -1") || fragment.is_unresolved(node, {Setting::gpus}))
    return std::nullopt;
  return node.with(node.key, node.text.substr(node.text.rfind(':') + 1)).number();
}

}  // namespace

void fill_in(Processes& processes, const Processes& weaker) {
  if (!processes.total && !processes.per_node) {
    processes.total = weaker.total;
    processes.per_node = weaker.per_node;
  }
  if (!processes.nodes) processes.nodes = weaker.nodes;
  processes.join_nodes = processes.join_nodes || weaker.join_nodes;
}

Processes read_processes(Fragment& fragment, const Run& run) {
  const Node& options = run.launcher_options;
  Processes processes;
  if (run.launcher.is("torchrun")) {
    processes = {.per_node = taken(options["nproc_per_node"]), .nodes = taken(options["nnodes"])};
    fragment.account(options, "torchrun");
  } else if (run.launcher.is("deepspeed")) {
    const Node& slots = options.find("include i");
    processes = {.per_node = taken(options.find("num_gpus num_accelerators")),
                 .nodes = taken(options["num_nodes"])};
    if (slots.text.starts_with("localhost:")) processes.per_node = count_of_list(taken(slots));
    if (processes.nodes) taken(options.find("hostfile H"));
    fragment.account(options, "deepspeed_launcher");
  }
  fill_in(processes, run.processes);
  const Node& environment = run.environment;
  fill_in(processes,
          {.per_node = taken(environment["NPROC_PER_NODE"]), .nodes = taken(environment["NNODES"])});
  const Node visible = count_of_list(environment["CUDA_VISIBLE_DEVICES"]);
  if (run.program == Program::swift && processes.per_node &&
      parse_number(visible.text) > parse_number(processes.per_node.text))
    fragment.add_unread(visible, visible.key,
                        "with more GPUs than processes, ms-swift spreads each model over several");
  // With no launcher's word, a program takes all the GPUs that it can see.
  fill_in(processes, {.per_node = count_of_list(taken(environment["CUDA_VISIBLE_DEVICES"]))});
  return processes;
}

void settle_gpus(Fragment& fragment, Settings& hardware, const Processes& processes, double rollout_gpus) {
  const auto held_nodes = hardware.number(Setting::nodes);
  const auto held = hardware.number(Setting::gpus);
  const auto nodes = process_count(fragment, processes.nodes);
  const auto each = process_count(fragment, processes.per_node);
  const Node& said = processes.total ? processes.total : processes.per_node;
  if (held_nodes && nodes && nodes != held_nodes) {
    fragment.add_unread(
        processes.nodes, processes.nodes.key,
        fmt::format("{} is {}, but the job holds {} nodes", processes.nodes.key, *nodes, *held_nodes));
    return;
  }
  const auto state = [&](Setting setting, double value, const Node& node) {
    hardware.set(setting, number_text(value), {Origin::Kind::file, node.where(), node.key});
  };
  // The size of a pod stands for its node's.
  const double pods =
      held ? *held / hardware.number(Setting::gpus_per_worker)
                         .value_or(std::min(*held, hardware.number(Setting::gpus_per_node).value_or(*held)))
           : 1;
  const double all_nodes = nodes.value_or(held_nodes.value_or(pods));
  auto used = process_count(fragment, processes.total);
  if (!used && each) used = *each * all_nodes;
  const bool adds_server = used && processes.leave_out_rollouts;
  if (adds_server) *used += rollout_gpus;
  if (!held && !held_nodes && all_nodes > 1 && !adds_server)
    state(Setting::nodes, all_nodes, processes.nodes);
  if (!used || used == held) return;

  if (held && (used > held || !held_nodes)) {
    fragment.add_unread(
        said, said.key,
        fmt::format("{} makes {} processes, but the job holds {} GPUs", said.key, *used, *held));
    return;
  }
  state(Setting::gpus, *used, said);
  if (!hardware.has(Setting::gpus_per_worker) && all_nodes > 1 && !adds_server)
    state(Setting::gpus_per_worker, std::ceil(*used / all_nodes), said);
}

}  // namespace gpucost::formats
