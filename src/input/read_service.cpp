#include <algorithm>

#include "gpucost/input/read_job.hpp"

namespace gpucost {
namespace {

std::shared_ptr<const Model> read_decoder(const Settings& settings, Setting setting, StoredFiles& files) {
  auto model = read_model(settings, setting, files);
  if (model->generates) return model;
  throw settings.problem(setting, model->name + " is not a decoder, and only decoders are served",
                         "choose a model that generates text");
}

std::optional<Draft> read_draft(Settings& settings, StoredFiles& files) {
  if (!settings.has(Setting::draft_model)) {
    for (const Setting setting : {Setting::draft_tokens, Setting::acceptance}) {
      if (settings.has(setting))
        throw settings.problem(setting, "there is no draft model", "add --draft-model");
    }
    return std::nullopt;
  }
  settings.assume_default(Setting::acceptance);
  return Draft{.model = read_decoder(settings, Setting::draft_model, files),
               .tokens = settings.whole(Setting::draft_tokens),
               .acceptance = settings.number(Setting::acceptance).value()};
}

// A model with a short context gets requests in the usual proportions.
void assume_request_lengths(Settings& settings, const Model& model) {
  constexpr int prompt_over_reply = 4;
  constexpr int usual_input = 1024;
  int input = usual_input;
  if (model.max_length > 0 && model.max_length < input + input / prompt_over_reply) {
    input = std::max(1, model.max_length / 2);
    settings.assume(Setting::input_len, std::to_string(input), "half the model's context");
  }
  settings.assume(Setting::input_len, std::to_string(usual_input), "default");
  settings.assume(Setting::output_len, std::to_string(std::max(1, input / prompt_over_reply)), "default");
}

}  // namespace

Service read_service(Settings& settings, StoredFiles& files) {
  Service service{.model = read_decoder(settings, Setting::model, files),
                  .draft = read_draft(settings, files)};
  if (const Format stored = service.model->stored; stored != Format::bf16)
    settings.assume(Setting::weights, std::string(name_of(stored)), "as the checkpoint is stored");
  settings.assume_default(Setting::weights);
  service.weights = settings.choice<Format>(Setting::weights).value();
  // An engine keeps a 16-bit cache beside quantised weights unless it is told otherwise.
  const Format usual_cache = traits_of(service.weights).caches && !settings.is_assumed(Setting::weights)
                                 ? service.weights
                                 : Format::bf16;
  settings.assume(Setting::kv_cache, std::string(name_of(usual_cache)), "default");
  service.cache = settings.choice<Format>(Setting::kv_cache).value();
  assume_request_lengths(settings, *service.model);
  service.input_len = settings.number(Setting::input_len).value();
  service.output_len = settings.number(Setting::output_len).value();
  settings.assume(Setting::memory_share, "0.9", "default");
  service.memory_share = settings.number(Setting::memory_share).value();
  service.requests_per_second = settings.number(Setting::requests_per_second);
  service.max_latency = settings.duration(Setting::max_latency);
  if (service.requests_per_second || service.max_latency) settings.assume_default(Setting::confidence);
  service.confidence = settings.number(Setting::confidence).value();
  service.correction = settings.number(Setting::correction).value();
  service.software_year = settings.whole(Setting::software_year).value();
  // Speculation is a way to shorten one reply, and rarely pays in a full batch.
  settings.assume(Setting::batch, service.draft && !service.requests_per_second ? "1" : "max", "default");
  if (!same_name(trim(settings.text(Setting::batch).value()), "max"))
    service.batch = settings.whole(Setting::batch);
  return service;
}

}  // namespace gpucost
