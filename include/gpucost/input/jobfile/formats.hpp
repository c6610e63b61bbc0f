#pragma once

#include "gpucost/input/jobfile/fragment.hpp"
#include "gpucost/input/jobfile/sources.hpp"

namespace gpucost::formats {

// One reader for each format.

// `command` is the subcommand or script that reads the file; null if it is not known.
Fragment axolotl(const Node& document);
Fragment llama_factory(const Node& document);
Fragment trl(const Node& document, const Node& command);

// `swift_command` is null unless ms-swift's `megatron` starts it.
Fragment megatron(const Node& flags, const Node& swift_command);

Fragment torchtitan(const Node& flags);
Fragment verl(const Node& given, const Node& command);
bool is_nemo_rl(const Node& document);
Fragment nemo_rl(const Node& given, const Node& overrides, Sources& sources);
Fragment deepspeed(const Node& document);
Fragment accelerate(const Node& document);

// The launcher's options as the keys of its config file.
Node as_accelerate_keys(const Node& options);

Fragment skypilot(const Node& document, Sources& sources);
Fragment script(const Node& text, Sources& sources);  // with any #SBATCH lines
Fragments kubernetes(const Node& document, Sources& sources);

// `spec` is a request, or the part of a manifest that mirrors one.
Fragments sagemaker_training(const Node& document, const Node& spec, Sources& sources);
Fragments sagemaker_hosting(const Node& document, const Node& spec);
Fragments cloudformation(const Node& document);

// A document of which nothing is read.
Fragment stray(const Node& kind);

// The fragments of every given document that holds hardware or commands, named after their files.
Fragments read_platforms(Sources& sources);

}  // namespace gpucost::formats
