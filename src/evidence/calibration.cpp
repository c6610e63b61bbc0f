#include "gpucost/evidence/calibration.hpp"

#include <numeric>

namespace gpucost {
namespace {

// Standard deviations, in log time.
constexpr double common_error = 0.1;
constexpr double kernel_error = 0.08;
constexpr double other_error = 0.4;  // of communication, the host, offload and the like
constexpr double timing_noise = 0.01;
constexpr double unlike_job_noise = 0.08;

template <class Vector>
double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Correlations between the model's error on a pilot and on the job; assumed.
constexpr double across_generations = 0.3;
constexpr double within_generation = 0.6;
constexpr double across_trainers = 0.4;
constexpr double memory_across_trainers = 0.3;
constexpr double memory_across_jobs = 0.2;

bool is_same_software(const Likeness& pilot, const Likeness& job) {
  return pilot.family == job.family && pilot.has_rollouts == job.has_rollouts;
}

// In natural logarithms of size and length. Another method counts as 1.
double distance_between(const Likeness& pilot, const Likeness& job) {
  return std::hypot(std::log(pilot.parameters / job.parameters), std::log(pilot.length / job.length),
                    pilot.method == job.method ? 0.0 : 1.0);
}

// From 0 for the same job to 1 for one that differs several times over.
double unlikeness(const Likeness& pilot, const Likeness& job) {
  return 1 - std::exp(-std::pow(distance_between(pilot, job), 2) / 2);
}

// Nearly 1 up to five times the size, and nearly 0 from fifty times, where other limits set the speed.
double kinship(const Likeness& pilot, const Likeness& job) {
  constexpr double reach = 3;
  return std::exp(-std::pow(distance_between(pilot, job) / reach, 4));
}

}  // namespace

double relevance(const Likeness& pilot, const Likeness& job) {
  double hardware = across_generations;
  if (pilot.generation == job.generation) hardware = pilot.gpu == job.gpu ? 1 : within_generation;
  return hardware * (is_same_software(pilot, job) ? 1 : across_trainers) * kinship(pilot, job);
}

// Memory is a matter of the software and the model, and carries over to any GPU.
double memory_relevance(const Likeness& pilot, const Likeness& job) {
  return (is_same_software(pilot, job) ? 1 : memory_across_trainers) *
         std::lerp(1.0, memory_across_jobs, unlikeness(pilot, job)) * kinship(pilot, job);
}

Correction::Correction(const Likeness& job, std::span<const Pilot> pilots) {
  if (pilots.empty()) return;
  const Vector prior = prior_variance();
  for (std::size_t i = 0; i < terms; ++i) covariance_[i][i] = prior[i];

  double memory_sum = 0;
  double memory_weight = 0;
  for (const Pilot& pilot : pilots) {
    if (pilot.measured) learn(pilot, relevance(pilot.run, job), unlikeness(pilot.run, job));
    if (!pilot.memory_ratio) continue;
    const double weight = memory_relevance(pilot.run, job);
    memory_sum += weight * std::log(*pilot.memory_ratio);
    memory_weight += weight;
  }
  memory_trust_ = std::min(1.0, memory_weight);
  memory_factor_ = std::exp(memory_sum / std::max(1.0, memory_weight));
}

Correction::Vector Correction::shares(const StepTime& step) {
  Vector vector{};
  const Seconds total = step.total();
  for (const TimePart part : StepTime::parts()) vector[static_cast<std::size_t>(part)] = step[part] / total;
  vector.back() = 1;
  return vector;
}

Correction::Vector Correction::prior_variance() {
  Vector variance{};
  variance.fill(other_error * other_error);
  variance[static_cast<std::size_t>(TimePart::matmul)] = kernel_error * kernel_error;
  for (const TimePart part : {TimePart::attention, TimePart::elementwise, TimePart::output_and_loss}) {
    variance[static_cast<std::size_t>(part)] = other_error * other_error / 4;
  }
  variance.back() = common_error * common_error;
  return variance;
}

void Correction::learn(const Pilot& pilot, double relevance, double unlikeness) {
  informed_ = true;
  Vector reading = shares(pilot.estimated);
  if (relevance - unlikeness >= nearest_.relevance - nearest_.unlikeness)
    nearest_ = {relevance, unlikeness, reading};
  const Vector prior = prior_variance();
  double noise = timing_noise * timing_noise + unlike_job_noise * unlike_job_noise * unlikeness;
  for (std::size_t i = 0; i < terms; ++i) {
    noise += (1 - relevance * relevance) * reading[i] * reading[i] * prior[i];
    reading[i] *= relevance;
  }
  Vector gain{};
  for (std::size_t i = 0; i < terms; ++i) gain[i] = dot(covariance_[i], reading);
  const double variance = dot(reading, gain) + noise;
  const double surprise =
      std::log(pilot.measured.value_or(Seconds{}) / pilot.estimated.total()) - dot(reading, mean_);
  for (std::size_t i = 0; i < terms; ++i) {
    mean_[i] += gain[i] * surprise / variance;
    for (std::size_t j = 0; j < terms; ++j) covariance_[i][j] -= gain[i] * gain[j] / variance;
  }
}

StepTime Correction::apply(const StepTime& step) const {
  if (!informed_) return step;
  StepTime corrected = step;
  for (const TimePart part : StepTime::parts())
    corrected[part] *= std::exp(mean_[static_cast<std::size_t>(part)]);
  corrected *= std::exp(dot(shares(step), mean_)) * (step.total() / corrected.total());
  return corrected;
}

double Correction::least_factor() const {
  return informed_ ? std::exp(mean_.back() + *std::min_element(mean_.begin(), mean_.end() - 1)) : 1;
}

// The model also errs in ways that no part of a step stands for. A pilot says less of those the more its job
// differs, in size or in where the time goes.
double Correction::narrowing(const StepTime& step, const Widths& widths) const {
  if (!informed_) return 1;
  const Vector reading = shares(step);
  const Vector prior = prior_variance();
  double before = 0;
  double after = 0;
  double difference = nearest_.unlikeness;
  for (std::size_t i = 0; i < terms; ++i) {
    before += reading[i] * reading[i] * prior[i];
    after += reading[i] * dot(covariance_[i], reading);
    difference += std::abs(reading[i] - nearest_.shares[i]);
  }
  const double drift = std::pow(widths[Width::pilot_drift], 2) * std::min(1.0, difference);
  return std::sqrt(std::lerp(narrowest * narrowest, 1.0, std::clamp(after / before + drift, 0.0, 1.0)));
}

}  // namespace gpucost
