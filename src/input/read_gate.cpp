#include <fmt/format.h>

#include <algorithm>

#include "gpucost/core/parse.hpp"
#include "gpucost/input/baseline.hpp"
#include "gpucost/input/dataset/apply.hpp"
#include "gpucost/input/project_file.hpp"
#include "gpucost/input/read_job.hpp"
#include "gpucost/input/read_request.hpp"
#include "gpucost/input/read_rollouts.hpp"

namespace gpucost {
namespace {

bool hardware_is_from_files(const Settings& settings) {
  return std::ranges::none_of(
      std::array{Setting::gpu, Setting::instance, Setting::cloud, Setting::region, Setting::mig},
      [&](Setting setting) {
        return settings.kind(setting) > Origin::Kind::file ||
               settings.kind(setting) == Origin::Kind::project_default;
      });
}

// Whether a file names, as its cloud, a cluster of the team's own.
bool names_own_cluster(const Settings& settings, const Catalog& catalog) {
  if (settings.kind(Setting::cloud) != Origin::Kind::file) return false;
  const std::string name = settings.text(Setting::cloud).value_or("");
  return std::ranges::none_of(catalog.clouds(),
                              [&](const Cloud* cloud) { return same_name(cloud->name, name); });
}

// Leaves the option with no hardware, and adds a gap, if a file names some that the catalog lacks.
void read_held_hardware(GatedOption& option, AlternativeEcho& echo, Settings settings,
                        const Catalog& catalog) {
  option.hardware_is_from_files = hardware_is_from_files(settings);
  try {
    option.hardware = read_hardware(settings, catalog, PriceChoice::dearest);
    option.pins = read_pins(settings);
  } catch (const NotInCatalog& unknown) {
    if (!option.hardware_is_from_files) throw;
    const Setting remedy = names_own_cluster(settings, catalog) ? Setting::cloud : Setting::prices;
    echo.gaps.push_back({unknown.what(), "", {remedy}, Gap::Blocks::everything});
  }
}

void read_limits(GatedOption& option, const Settings& given) {
  const int repeats = given.whole(Setting::repeats).value();
  option.limits = {.time = given.duration(Setting::time_limit),
                   .idle = given.duration(Setting::idle_time).value_or(Seconds{}),
                   .repeats = 1.0 * repeats,
                   .retries = 1.0 * given.whole(Setting::retries).value(),
                   .parallel = 1.0 * given.whole(Setting::parallel).value_or(repeats)};
  option.deadline = given.duration(Setting::deadline);
  option.disk = given.number(Setting::disk_gb).value_or(0) * GB;
}

// Pods that name no instance share nodes that are there anyway, which is small beside a job with GPUs.
void read_cpu_option(GatedOption& option, AlternativeEcho& echo, const JobSpec& spec, bool beside_gpus) {
  const Settings& given = echo.given;
  std::ranges::copy_if(spec.gaps, std::back_inserter(echo.gaps),
                       [](const Gap& gap) { return gap.blocks >= Gap::Blocks::time_limit; });
  const auto instance = given.text(Setting::instance);
  option.is_skipped = !instance && spec.is_on_cluster && beside_gpus;
  if (option.is_skipped || !echo.gaps.empty()) return;
  if (!instance) {
    echo.gaps.push_back(
        {"it names no GPU and no instance type, so it has no price", spec.where, {Setting::instance}});
    return;
  }
  option.cpu = {.instance = *instance,
                .nodes = given.whole(Setting::nodes).value_or(1),
                .price = read_price_terms(given, PriceChoice::dearest)};
  read_limits(option, given);
  if (!spec.is_endpoint && !option.limits.time)
    echo.gaps.push_back({"a job with no GPU has only a ceiling", "", {Setting::time_limit}});
}

Understood how_well_read(const JobSpec& spec) {
  if (spec.unread.empty()) return Understood::wholly;
  return std::ranges::any_of(spec.unread, &Unread::bears_on_ceiling) ? Understood::partly
                                                                     : Understood::for_a_ceiling;
}

void read_training_option(GatedOption& option, AlternativeEcho& echo, const JobSpec& spec,
                          StoredFiles& files) {
  Settings& given = echo.given;
  echo.gaps = all_gaps(spec.gaps, given, {.caps = true}, files);
  if (std::ranges::count(echo.gaps, Gap::Blocks::everything, &Gap::blocks) > 0) {
    if (given.has(Setting::gpus_per_node) && !given.has(Setting::price_per_gpu_hour))
      echo.gaps.push_back({"a cluster has no list price", "", {Setting::price_per_gpu_hour}});
    return;
  }
  const Catalog& catalog = files.catalog(given);
  if (names_own_cluster(given, catalog) && given.has(Setting::price_per_gpu_hour)) {
    for (const Setting place : {Setting::cloud, Setting::region}) given.erase(place);
  }
  read_held_hardware(option, echo, given, catalog);
  read_limits(option, given);
  if (!std::ranges::all_of(echo.gaps, [](const Gap& gap) { return gap.blocks == Gap::Blocks::amount; }))
    return;
  echo.used = given;
  if (!echo.gaps.empty()) erase_amount(echo.used);
  assume_caps(echo.used);
  option.forecast = read_request(echo.used, files, PriceChoice::dearest);
}

void read_endpoint_option(GatedOption& option, AlternativeEcho& echo, const JobSpec& spec,
                          StoredFiles& files) {
  const Settings& given = echo.given;
  for (Component component : spec.components) {
    component.copies = given.number(Setting::copies).value_or(component.copies);
    component.partition = given.text(Setting::mig).value_or(component.partition);
    option.components.push_back(std::move(component));
  }
  if (!option.has_accelerator) return;
  echo.gaps = spec.gaps;
  if (echo.gaps.empty() && !names_hardware(given))
    echo.gaps.push_back(
        {"a component has no price of its own; name its endpoint config too", "", {Setting::instance}});
  if (!echo.gaps.empty()) return;
  Settings whole_instances = given;
  for (const Setting setting : {Setting::mig, Setting::pricing}) whole_instances.erase(setting);
  read_held_hardware(option, echo, whole_instances, files.catalog(given));
}

GatedOption read_option(const JobSpec& spec, AlternativeEcho& echo, StoredFiles& files, bool beside_gpus) {
  const Settings& given = echo.given;
  const Setting budget = spec.is_endpoint ? Setting::monthly_budget : Setting::budget;
  const bool flags_add_one = spec.is_endpoint && given.kind(Setting::instance) > Origin::Kind::file;
  const bool is_cpu = is_cpu_instance(given.text(Setting::instance).value_or("")) &&
                      files.catalog(given).find(given.text(Setting::instance).value()) == nullptr;
  GatedOption option{.tables = files.choose(given),
                     .understood = how_well_read(spec),
                     .has_accelerator = (spec.has_accelerator || flags_add_one) && !is_cpu};
  if (!option.has_accelerator) read_cpu_option(option, echo, spec, beside_gpus);
  if (const auto amount = given.money(budget))
    option.budget = {.amount = *amount, .is_shared = given.kind(budget) == Origin::Kind::flag};
  if (spec.is_endpoint) {
    read_endpoint_option(option, echo, spec, files);
  } else if (option.has_accelerator) {
    read_training_option(option, echo, spec, files);
  }
  return option;
}

std::vector<GatedJob> read_gated_jobs(const std::vector<JobSpec>& specs, std::vector<JobEcho>& echoes,
                                      StoredFiles& files) {
  std::vector<GatedJob> jobs;
  const bool any_has_gpus = std::ranges::any_of(specs, &JobSpec::has_accelerator);
  for (const JobSpec& spec : specs) {
    GatedJob& job = jobs.emplace_back(
        GatedJob{.group = spec.group, .is_endpoint = spec.is_endpoint, .follows = spec.follows});
    JobEcho& echo = echoes.emplace_back(echo_of(spec));
    for (const Settings& given : spec.alternatives)
      job.options.push_back(
          read_option(spec, echo.alternatives.emplace_back(AlternativeEcho{.given = given, .used = given}),
                      files, any_has_gpus));
  }
  return jobs;
}

std::optional<AllowedIncrease> read_max_increase(const Settings& flags) {
  const auto text = flags.text(Setting::max_increase);
  if (!text) return std::nullopt;
  if (!flags.has(Setting::baseline))
    throw flags.problem(Setting::max_increase, "there is nothing to compare with", "add --baseline FILE");
  const bool is_share = trim(*text).ends_with('%');
  if (const auto share = parse_share(*text); is_share && share >= 0) return AllowedIncrease{.share = share};
  if (const auto amount = parse_money(*text); amount >= Dollars{}) return AllowedIncrease{.amount = *amount};
  throw flags.problem(Setting::max_increase,
                      fmt::format("'{:.60}' is not a share or an amount from 0 up", *text),
                      "write it like 10% or '$200'");
}

}  // namespace

Reading read_gate(const Arguments& arguments) {
  std::vector<JobSpec> specs = read_jobs(arguments.operands, arguments.flags, true);
  Reading reading{.flags = arguments.flags};
  for (JobSpec& spec : specs) apply_datasets(spec, reading.files, true, arguments.progress);
  GateQuery query{.max_increase = read_max_increase(arguments.flags)};

  if (const auto path = arguments.flags.text(Setting::baseline)) {
    std::vector<JobSpec> before = read_baseline(*path);
    if (arguments.flags.has(Setting::job)) keep_chosen(before, specs);
    reading.pairs = pair_up(before, specs);
    share_todays_terms(before, specs, reading.pairs);
    doubt_stated_sizes(before, specs, reading.pairs);
    query.baseline = read_gated_jobs(before, reading.baseline, reading.files);
  }
  for (JobSpec& spec : specs) settle_unread(spec, reading.files);
  query.jobs = read_gated_jobs(specs, reading.jobs, reading.files);
  reading.query = std::move(query);
  return reading;
}

}  // namespace gpucost
