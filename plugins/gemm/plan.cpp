#include "gemm/plan.hpp"

#include <fmt/format.h>

#include "common/device/cpu/cpu_device.hpp"
#include "common/device/devices.hpp"
#include "common/device/emulated/emulated_device.hpp"
#include "common/parameters.hpp"
#include "gemm/job.hpp"
#include "gemm/readings.hpp"
#include "harness/sdk/errors.hpp"
#include "support/input_error.hpp"
#include "support/numbers.hpp"
#include "tensor/tensor_file.hpp"

namespace harness::gemm {
namespace {

struct OperandFile {
  OperandFile(const Cell& cell, const char* parameter)
      : name(parameter), path(cell.params.at(parameter).text()) {
    try {
      shape = inspect_tensor(path).shape;
    } catch (const InputError& error) {
      throw Invalid(name, error.what());
    }
    if (size() == 0) refuse("it has no elements");
  }

  Index size() const { return static_cast<Index>(byte_count(shape, 1).value_or(0)); }
  Index last() const { return shape.empty() ? 1 : shape.back(); }
  [[noreturn]] void refuse(const std::string& cause) const {
    throw Invalid(name, fmt::format("{} is {}: {}", path, shape_text(shape), cause));
  }

  const char* name;
  std::string path;
  Shape shape;
};

void derive_from_files(const Cell& cell, Map& derived) {
  for (const auto& [present, absent] : {std::pair{"a", "b"}, {"b", "a"}}) {
    if (!cell.params.contains(absent))
      throw Invalid(present, fmt::format("'{}' needs '{}' as well", present, absent));
  }
  const OperandFile a(cell, "a");
  const OperandFile b(cell, "b");
  if (b.shape.size() > 2) b.refuse("B must be one matrix; only A can have batch dimensions");
  const bool transposed = cell.params.at("transpose_b").flag();
  const Index k = a.last();
  const Index b_k = b.shape.size() == 2 && !transposed ? b.shape[0] : b.last();
  if (b_k != k) {
    const bool other_way_fits = b.shape.size() == 2 && b.size() / b_k == k;
    const char* hint = transposed ? "; it fits with transpose_b=false"
                                  : "; for a Linear layer's weight, add transpose_b=true";
    b.refuse(fmt::format("it needs {} {} to fit A ({}, {}){}", grouped(k),
                         transposed ? "columns" : "rows", a.path, shape_text(a.shape),
                         other_way_fits ? hint : ""));
  }
  const Map extents{{"m", a.size() / k}, {"n", b.size() / k}, {"k", k}};
  derived.update(extents);
  for (const auto& [name, extent] : extents) {
    const char* const stated = cell.given.contains(name) ? name.c_str() : "size";
    if (cell.given.get(stated, extent) == extent) continue;
    throw Invalid(stated, fmt::format("the files give {} = {}, so leave '{}' out", name,
                                      grouped(extent.integer()), stated));
  }
  if (cell.given.contains("data"))
    throw Invalid("data", "'data' is for generated operands, and 'a' and 'b' are given");
  derived.update({{"size", {}}, {"data", {}}});
}

void check_other_files(const Cell& cell, const Problem& problem) {
  if (!problem.bias_file.empty()) {
    const OperandFile bias(cell, "bias");
    if (bias.size() != 1 && (bias.size() != problem.n || bias.last() != problem.n)) {
      bias.refuse(
          fmt::format("a bias needs one value for each of C's {} columns", grouped(problem.n)));
    }
  }
  if (!cell.params.contains("result")) return;
  const OperandFile c(cell, "result");
  if (c.size() == problem.m * problem.n && (c.last() == problem.n || problem.n == 1)) return;
  if (problem.a_file.empty()) c.refuse("give the operands that it came from as 'a' and 'b'");
  c.refuse(fmt::format("A times B is {}{}", shape_text({problem.m, problem.n}),
                       c.shape == Shape{problem.n, problem.m} ? "; save it transposed" : ""));
}

void derive_for_observation(const Cell& cell, Map& derived) {
  for (const char* name :
       {"device", "algorithm", "timer", "warmup", "allocate", "operands", "sustain", "pause"}) {
    if (!cell.given.contains(name)) derived.set(name, {});
  }
  if (cell.params.contains("result") && !cell.given.contains("precision"))
    derived.set("precision", {});
}

void derive_for_run(const Cell& cell, Map& derived) {
  const auto text = [&](const char* name) { return cell.params.at(name).text(); };
  if (cell.params.at("calls") != Value(1))
    throw Invalid("calls",
                  "'calls' says how many products 'reported_time' covers, and none is given");
  if (cell.params.contains("reported_by"))
    throw Invalid("reported_by",
                  "'reported_by' names a 'reported_time' or a 'result', and none is given");
  const bool widens = text("precision") == "tf32" || text("precision").starts_with('e');
  if (!cell.given.contains("output")) derived.set("output", widens ? "fp32" : text("precision"));
  if (!cell.given.contains("cache"))
    derived.set("cache", text("device") == "cpu" ? "warm" : "cold");
  const bool host_works = text("operands") != "device" || text("allocate") != "once" ||
                          !cell.params.at("warmup").flag();
  if (host_works && !cell.given.contains("timer")) derived.set("timer", "host-sync");
}

// What is known without starting CUDA. It lets the host's walk avoid cells that cannot run.
void require_possible(const Job& job, Format precision) {
  if (job.device == "cpu" || job.operands == Placement::host) require_cpu_precision(precision);
  if (const GpuModel* model = emulated_model(job.device))
    emulated_recipe(*model, precision, precision);
  if (job.device == "cpu" && job.operands != Placement::device)
    throw Skip("on the CPU, the operands have nowhere else to be");
  if (!job.best_algorithm) return;
  if (job.device == "cpu" || emulated_model(job.device) || job.operands == Placement::host)
    throw Skip(no_algorithms);
  if (!job.warm_up) throw Skip("after the search for the best algorithm, no call is a first one");
}

}  // namespace

Plan plan(const Cell& asked) {
  Plan plan{.deterministic = true};  // OpenBLAS and cuBLAS repeat their bits too
  plan.derived = settled_files(asked.params);
  Cell cell = asked;
  cell.params.update(plan.derived);
  if (cell.params.contains("a") || cell.params.contains("b")) {
    derive_from_files(cell, plan.derived);
  } else {
    for (const char* name : {"m", "n", "k"})
      plan.derived.set(name, cell.params.get(name, cell.params.at("size")));
  }
  const bool observed = cell.params.contains("result") || cell.params.contains("reported_time");
  (observed ? derive_for_observation : derive_for_run)(cell, plan.derived);

  const Job job = read_job(with_derived(cell.params, plan.derived));
  check_other_files(cell, job.problem);
  if (observed && job.result_file.empty()) return plan;
  if (!observed) require_possible(job, job.precision.value_or(Format::fp32));

  plan.fresh_worker = !observed && !job.warm_up;
  plan.exclusive = !observed && !emulated_model(job.device);
  const bool on_gpu = !observed && is_real_gpu(job.device);
  plan.seconds = 0.05 + job.sustain_s + job.problem.multiply_adds() * (on_gpu ? 2e-12 : 3e-10);
  if (job.best_algorithm && !observed) {
    plan.seconds += 1;
    plan.deterministic = false;  // times decide which kernel runs
  }
  plan.memory_bytes = 3 * job.problem.bytes(Format::fp64, Format::fp64);
  const Format precision = job.precision.value_or(Format::fp32);
  if (on_gpu) plan.gpu_memory_bytes = job.problem.bytes(precision, job.output.value_or(precision));
  return plan;
}

}  // namespace harness::gemm
