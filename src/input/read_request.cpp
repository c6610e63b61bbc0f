#include "gpucost/input/read_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gpucost/core/readable.hpp"
#include "gpucost/core/table.hpp"
#include "gpucost/input/read_job.hpp"
#include "gpucost/input/read_rollouts.hpp"
#include "gpucost/planner/machines.hpp"

namespace gpucost {
namespace {

template <class Row>
std::vector<const Row*> rows_named(const Settings& settings, Setting setting,
                                   const std::vector<const Row*>& rows) {
  std::vector<const Row*> found;
  for (const std::string_view name : settings.list(setting)) {
    const auto row = std::ranges::find_if(rows, [&](const Row* each) { return same_name(each->name, name); });
    if (row != rows.end()) {
      found.push_back(*row);
      continue;
    }
    std::vector<std::string_view> known;
    known.reserve(rows.size());
    for (const Row* each : rows) known.push_back(each->name);
    throw NotInCatalog(
        settings.problem(setting, fmt::format("'{:.60}' is not in the catalog", name), suggest(name, known)));
  }
  return found;
}

std::vector<const Accelerator*> all_accelerators() {
  std::vector<const Accelerator*> all;
  for (const Accelerator& accelerator : accelerators()) all.push_back(&accelerator);
  return all;
}

OwnCluster read_own_cluster(const Settings& settings) {
  for (const Setting mine : {Setting::gpus_per_node, Setting::network_gbps, Setting::gpu_memory_gib}) {
    for (const Setting rented : {Setting::cloud, Setting::instance, Setting::region})
      settings.exclude(mine, rented);
  }
  return {.gpus_per_node = settings.whole(Setting::gpus_per_node),
          .network = with_unit(settings.number(Setting::network_gbps), Gbit / second),
          .gpu_memory = with_unit(settings.number(Setting::gpu_memory_gib), GiB)};
}

BillingOptions read_billing(const Settings& settings) {
  constexpr double next_to_never = 1e-12;
  BillingOptions options{.startup = settings.duration(Setting::startup),
                         .disk = with_unit(settings.number(Setting::disk_gb), GB),
                         .evaluation_share = settings.number(Setting::eval_share),
                         .idle_share = settings.number(Setting::idle_share)};
  if (const auto rate = settings.number(Setting::interruptions_per_hour))
    options.time_between_reclaims = hour / std::max(*rate, next_to_never);
  return options;
}

// Where whole nodes are meant, on the largest kind of node that is allowed.
double gpus_meant(const HardwareChoice& hardware, const Pins& pins, const Catalog& catalog) {
  if (hardware.gpus || !hardware.means_whole_nodes())
    return hardware.gpus ? *hardware.gpus : pins.fewest_gpus();
  const auto machines = matching_machines(catalog, hardware);
  const int node =
      machines ? std::ranges::max_element(*machines, {}, &Machine::gpus_per_node)->gpus_per_node() : 1;
  return 1.0 * hardware.nodes.value_or(1) * node;
}

// Under reinforcement learning the product counts the sequences of one update.
void derive_prompts(Settings& settings, double sequences, const std::string& product, bool count_is_given) {
  const int per_prompt = read_rollouts_per_prompt(settings);
  settings.assume(Setting::micro_batch, "1", "default");
  if (const auto prompts = settings.number(Setting::global_batch)) {
    settings.erase(Setting::mini_batches);
    settings.assume(Setting::mini_batch, fmt::format("{}", std::min(sequences, *prompts * per_prompt)),
                    product);
    return;
  }
  sequences *= settings.whole(Setting::mini_batches).value_or(1);
  // With no count of GPUs, the batch is that of the fewest that make whole groups.
  if (!count_is_given)
    sequences *= per_prompt / static_cast<double>(
                                  std::gcd(per_prompt, static_cast<int>(std::fmod(sequences, per_prompt))));
  if (std::fmod(sequences, per_prompt) != 0)
    throw settings.problem(
        Setting::rollouts,
        fmt::format("{} does not divide a step's {} sequences ({})", per_prompt, sequences, product),
        "give the --gpus that the job was written for, or --global-batch");
  settings.assume(Setting::global_batch, fmt::format("{}", sequences / per_prompt),
                  fmt::format("{} sequences, from {}", sequences, product));
}

// Trainers' files give the batch of one GPU, so the global one follows from the number of GPUs.
void derive_global_batch(Settings& settings, const HardwareChoice& hardware, const Catalog& catalog) {
  const auto passes = settings.whole(Setting::grad_accum);
  if (!passes) return;
  const Pins pins = read_pins(settings);
  const auto stated = settings.number(Setting::global_batch);
  const double replicas =
      std::max(1.0, std::floor((gpus_meant(hardware, pins, catalog) - pins.rollout_gpus.value_or(0)) /
                               pins.gpus_of_a_replica()));
  const double batch = replicas * pins.micro_batch.value_or(1) * *passes;
  const std::string product =
      fmt::format("{} × {} × {}", pins.micro_batch.value_or(1), *passes, counted(replicas, "replica"));
  if (has_rollouts(settings)) {
    derive_prompts(settings, batch, product, hardware.gives_a_count());
  } else if (!stated) {
    settings.assume(Setting::micro_batch, "1", "default");
    settings.assume(Setting::global_batch, fmt::format("{}", batch), product);
  } else if (!pins.micro_batch) {
    settings.assume(Setting::micro_batch, fmt::format("{}", std::max(1.0, std::floor(*stated / batch))),
                    "the rest of the batch");
  } else if (*stated != batch) {
    throw settings.problem(Setting::global_batch,
                           fmt::format("it is {}, but {} makes it {} = {}", *stated,
                                       settings.subject(Setting::grad_accum), product, batch),
                           "make them agree, or give only one");
  }
}

}  // namespace

Goal read_goal(Settings& settings) {
  Goal goal{.budget = settings.money(Setting::budget),
            .deadline = settings.duration(Setting::deadline),
            .confidence = settings.number(Setting::confidence).value(),
            .hour_value = settings.money(Setting::hour_value).value() / hour};
  if (goal.deadline == Seconds{})
    throw settings.problem(Setting::deadline, "it is zero", "give a time such as 36h");
  if (goal.budget || goal.deadline) settings.assume_default(Setting::confidence);
  return goal;
}

Repeats read_repeats(const Settings& settings) {
  const int runs = settings.whole(Setting::repeats).value();
  return {.runs = 1.0 * runs,
          .rounds = std::ceil(1.0 * runs / settings.whole(Setting::parallel).value_or(runs))};
}

PriceTerms read_price_terms(const Settings& settings, PriceChoice choice) {
  const auto regions = settings.list(Setting::region);
  const auto own_rate = settings.money(Setting::price_per_gpu_hour);
  return {.pricing = settings.choice<Pricing>(Setting::pricing).value(),
          .regions = {regions.begin(), regions.end()},
          .discount = settings.number(Setting::discount).value_or(0),
          .own_rate = own_rate ? std::optional(*own_rate / hour) : std::nullopt,
          .choice = choice};
}

bool names_hardware(const Settings& settings) {
  return settings.has(Setting::gpu) || settings.has(Setting::instance);
}

HardwareChoice read_hardware(Settings& settings, const Catalog& catalog, PriceChoice choice) {
  HardwareChoice hardware{.vendor = settings.choice<Vendor>(Setting::vendor),
                          .partition = settings.text(Setting::mig),
                          .own = read_own_cluster(settings),
                          .price = read_price_terms(settings, choice),
                          .gpus = settings.whole(Setting::gpus),
                          .nodes = settings.whole(Setting::nodes),
                          .gpus_per_worker = settings.whole(Setting::gpus_per_worker)};
  if (settings.has(Setting::gpu))
    hardware.accelerators = rows_named(settings, Setting::gpu, all_accelerators());
  if (settings.has(Setting::cloud)) hardware.clouds = rows_named(settings, Setting::cloud, catalog.clouds());
  if (settings.has(Setting::instance))
    hardware.instances = rows_named(settings, Setting::instance, catalog.instances());
  if (!hardware.is_own()) settings.assume_default(Setting::pricing);
  if (hardware.is_own() && hardware.accelerators.empty())
    throw Problem("--gpu", "your own cluster needs its GPU named", "add --gpu H100, say");
  return hardware;
}

Request read_request(Settings& settings, StoredFiles& files, PriceChoice choice) {
  const Catalog& catalog = files.catalog(settings);
  Request request{.hardware = read_hardware(settings, catalog, choice),
                  .max_gpus = settings.whole(Setting::max_gpus)};
  if (request.max_gpus && request.hardware.gpus > request.max_gpus)
    throw settings.problem(Setting::gpus, "it is more than --max-gpus", "give only one of them");
  derive_global_batch(settings, request.hardware, catalog);
  request.job = read_job(settings, files);
  if (settings.is_assumed(Setting::global_batch) && !settings.has(Setting::grad_accum))
    request.batch = BatchOrigin::ours;
  request.may_add_gpus = !request.hardware.gives_a_count() && !request.hardware.means_whole_nodes() &&
                         settings.kind(Setting::model) == Origin::Kind::file;
  request.batch_is_per_gpu = settings.is_assumed(Setting::global_batch) && settings.has(Setting::grad_accum);
  request.goal = read_goal(settings);
  request.billing = read_billing(settings);
  request.exhaustive = settings.on(Setting::exhaustive).value_or(false);
  request.tables = files.choose(settings);
  return request;
}

Request read_request_on_named_hardware(Settings& settings, StoredFiles& files) {
  Request request = read_request(settings, files);
  if (request.hardware.names_hardware() || request.hardware.names_a_seller()) return request;
  throw Problem("--gpu", "no hardware is named",
                "add --gpu H100 or --instance p5.48xlarge, or let `gpucost plan` choose");
}

}  // namespace gpucost
