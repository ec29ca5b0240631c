#include "rng-repro/identify.hpp"

#include <fmt/format.h>

#include "common/blame.hpp"
#include "common/device/devices.hpp"
#include "rng-repro/search.hpp"
#include "support/numbers.hpp"
#include "tensor/tensor_file.hpp"

namespace harness::rng {
namespace {

streams::Request request_of(Map params) {
  if (!params.contains("op")) params.set("op", "rand");
  return streams::read_request(params);
}

// A value of `device` that draws the same.
std::string device_of(const Match& match) {
  const Generator g = match.generator;
  if (g == Generator::torch_cpu || g == Generator::numpy || g == Generator::numpy_legacy)
    return "cpu";
  const std::vector<const GpuModel*> models = models_with(match.resident_threads);
  return models.empty() ? "cuda" : fmt::format("emulated:{}", models.front()->id);
}

// Of the GPU that the cell names, or 0.
Index stated_threads(const streams::Request& request) {
  const GpuModel* model = emulated_model(request.device);
  if (!model && !request.sm_count) return 0;
  return resident_threads(request.sm_count.value_or(model ? model->sm_count : 0),
                          request.threads_per_sm.value_or(model ? model->threads_per_sm : 2048));
}

// Where `drawn_before` says that the call starts, if that can be known.
std::optional<std::uint64_t> stated_position(const Map& params, const Match& match) {
  Map found = params;
  found.update({{"op", name_of(match.call.op)}, {"dtype", name_of(match.call.type)}});
  const streams::Request request = streams::read_request(found);
  const auto can_draw = [&](const Draw& call) { return refusal(match.generator, call).empty(); };
  if (!std::ranges::all_of(request.before, can_draw)) return std::nullopt;
  const Index known = match.resident_threads > 0 ? match.resident_threads : stated_threads(request);
  const bool any_gpu = known == 0 && match.generator == Generator::torch_cuda;
  std::uint64_t position = 0;
  for (const Index threads : any_gpu ? gpu_sizes() : std::vector{known}) {
    position =
        streams::stream_at_call({match.generator, request.seed, threads}, request)->position();
    if (position == match.position) break;
  }
  return position;
}

Map match_fact(const Match& match) {
  constexpr std::array libraries{"torch",        "torch",         "numpy",
                                 "numpy-legacy", "curand-philox", "curand-xorwow"};
  Map fact{{"generator", libraries[static_cast<std::size_t>(match.generator)]},
           {"device", device_of(match)},
           {"op", name_of(match.call.op)},
           {"dtype", name_of(match.call.type)},
           {"offset", match.position},
           {"matched_values", match.matched},
           {"false_matches_by_chance", match.false_matches}};
  if (match.resident_threads > 0) fact.set("resident_threads", match.resident_threads);
  if (!match.kernels) fact.set("exact", false);
  if (match.kernels == CpuKernels::scalar) fact.set("cpu_kernels", "scalar");
  return fact;
}

}  // namespace

std::vector<const GpuModel*> models_with(Index threads) {
  std::vector<const GpuModel*> models;
  for (const GpuModel& model : gpu_models()) {
    if (resident_threads(model.sm_count, model.threads_per_sm) == threads) models.push_back(&model);
  }
  return models;
}

Plan plan_identification(const Map& params) {
  const std::string& path = params.at("values").text();
  const Shape shape = blaming("values", [&] { return inspect_tensor(path).shape; });
  const auto count = static_cast<Index>(byte_count(shape, 1).value_or(0));
  if (count == 0) throw Invalid("values", path + " has no values");
  if (const Draw call = request_of(params).call; params.contains("n") && call.n < count)
    throw Invalid("n", fmt::format("{} has {} values, which is more than n", path, grouped(count)));
  return {.seconds = 1e-7 * params.at("search").number(),
          .memory_bytes = 32 * static_cast<double>(count)};
}

void identify(const Run& run) {
  const Map& params = run.cell().params;
  const std::string& path = params.at("values").text();
  const streams::Request request = request_of(params);
  const Query query{read_tensor(path),
                    inspect_tensor(path).printed,
                    request.seed,
                    params.at("search").bits(),
                    request.call,
                    params.contains("op"),
                    params.contains("dtype"),
                    params.contains("n"),
                    stated_threads(request),
                    request.before};
  run.source(Source::imported);
  run.tensor("values", traits(query.values.dtype()).name, query.values.shape(),
             query.values.data<void>());
  run.fact("value_count", query.values.size());
  if (query.printed) run.fact("printed_digits", query.printed->digits);
  const std::optional<Match> match = find_match(query);
  run.metric(
      "matched",
      match ? static_cast<double>(match->matched) / static_cast<double>(query.values.size()) : 0);
  if (!match) return;
  run.fact("generator", title_of(match->generator));
  run.fact("origin", match_fact(*match));
  if (const std::optional<std::uint64_t> stated = stated_position(params, *match))
    run.fact("stated_position", *stated);
}

}  // namespace harness::rng
