#include "gemm/job.hpp"

#include <fmt/format.h>

#include "support/numbers.hpp"
#include "tensor/tensor.hpp"

namespace harness::gemm {
namespace {

// `names` are in the order of the enumerators, and the first is for an unset parameter too.
template <class Enum>
Enum chosen(const Map& params, const char* name, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, params.get(name, *names.begin()).text());
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

double Problem::bytes(Format precision, Format output) const {
  const auto size = [](Index rows, Index columns, Format format) {
    return static_cast<double>(rows) * static_cast<double>(columns) *
           static_cast<double>(traits(storage_of(format)).bytes);
  };
  return size(m + n, k, precision) + size(m, n, output);
}

std::string Problem::shape_text() const {
  return m == n && n == k ? grouped(m) + "³"
                          : fmt::format("{} × {} × {}", grouped(m), grouped(n), grouped(k));
}

Job read_job(const Map& params) {
  const auto text = [&](const char* name) { return params.get(name, "").text(); };
  Job job{
      .problem = {params.at("m").integer(), params.at("n").integer(), params.at("k").integer(),
                  text("data"), params.get("seed", 0).bits(), text("a"), text("b"), text("bias"),
                  params.get("transpose_b", false).flag(), params.get("scale", 1).number()},
      .device = text("device"),
      .precision = format_named(text("precision")),
      .output = format_named(text("output")),
      .threads = static_cast<int>(params.get("threads", 0).integer()),
      .best_algorithm = text("algorithm") == "best",
      .check = chosen<Check>(params, "check", {"auto", "full", "sample", "none"}),
      .timer = chosen<Clock>(
          params, "timer", {"events", "host-sync", "host-unsynced", "idle-stream", "other-device"}),
      .warm_up = params.get("warmup", true).flag(),
      .cold_cache = text("cache") == "cold",
      .allocate_each_call = text("allocate") == "each-call",
      .operands = chosen<Placement>(params, "operands", {"device", "host", "copied"}),
      .sustain_s = params.get("sustain", 0).number(),
      .pause_s = params.get("pause", 0).number(),
      .result_file = text("result"),
      .reported_by = text("reported_by"),
  };
  if (const Value* time = params.find("reported_time"))
    job.reported_time_s = time->number() / params.get("calls", 1).number();
  return job;
}

}  // namespace harness::gemm
