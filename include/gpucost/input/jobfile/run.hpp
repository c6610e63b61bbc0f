#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucost/input/jobfile/arguments.hpp"
#include "gpucost/input/shell/script.hpp"

namespace gpucost::formats {

// The program behind a training command. Any but a trainer's own is opaque.
enum class Program : std::uint8_t {
  opaque,
  axolotl,
  llama_factory,
  trl,
  swift,
  swift_megatron,
  torchtitan,
  rollout_server
};

// The processes that a launcher starts.
struct Processes {
  Node per_node, nodes, total;      // each null if it is not said
  bool join_nodes = false;          // something says where the other nodes are
  bool leave_out_rollouts = false;  // a server generates, on GPUs beside these
};

// One start of a program that may train.
struct Run {
  Program program = Program::opaque;
  Node name;  // the script's path, or the trainer's subcommand
  CommandLine line;
  Node config;     // the path of the file that it reads; null if it names none
  Node submitter;  // a program of the user's own that is handed the command after --
  Node server;     // the options of one that was started for its rollouts
  Node launcher;
  Node launcher_options;
  Processes processes;
  Node environment;  // without the variables that the script itself uses
  std::string folder;
};

// What a job's platform tells its commands.
struct Context {
  Node environment;         // as the job's file declares it
  Node platform;            // variables that the platform sets
  double gpus_on_node = 0;  // 0 if it is not known
  std::string folder;
};

// The command as a run, past `python` and any launcher.
Run run_of(const shell::Command& command);

// The run of a container or a script whose command is not in the file.
Run entry_point(const Node& place, const Context& context);

}  // namespace gpucost::formats
