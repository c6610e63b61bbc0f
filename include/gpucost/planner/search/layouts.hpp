#pragma once

#include <vector>

#include "gpucost/evidence/evaluator.hpp"
#include "gpucost/planner/refusal.hpp"

// The layouts that are legal for a job, one choice at a time. A pinned value is taken as given if it is
// possible at all; an open one ranges over what the trainer can run.
namespace gpucost {

// Layouts with dp, tp, pp, cp, ep and sequence parallelism set. `domain` is how many GPUs share fast links.
std::vector<Layout> meshes(const Evaluator& evaluator, int gpus, int domain);

// A quick test that rules out most counts which have none.
bool may_have_a_mesh(const Evaluator& evaluator, int gpus);

// The values to try, in rising order.
std::vector<int> micro_batches(const Job& job, const Layout& mesh);
std::vector<int> interleavings(const Evaluator& evaluator, const Layout& mesh);
std::vector<Recompute> recomputations(const Evaluator& evaluator);

// No interleaving is deeper.
int most_chunks(const Evaluator& evaluator, const Layout& mesh);

// Whether the schedule can be run with this number of micro-batches.
bool is_schedulable(const Job& job, const Layout& layout);

struct Sharding {
  int zero = 0;
  int size = 1;
};
// From the least sharded to the most.
std::vector<Sharding> shardings(const Evaluator& evaluator, const Layout& mesh, int domain);

// The rule that is broken, where there is no mesh.
refusal::NoLayout why_no_layout(const Evaluator& evaluator, int gpus);

}  // namespace gpucost
