#include "gemm/run.hpp"

#include <fmt/format.h>

#include <future>

#include "common/device/cpu/cpu_device.hpp"
#include "common/device/devices.hpp"
#include "common/device/emulated/emulated_device.hpp"
#include "gemm/examine/examine.hpp"
#include "gemm/examine/printing.hpp"
#include "gemm/measure.hpp"
#include "gemm/product.hpp"
#include "tensor/tensor_file.hpp"
#include "timing/sampler.hpp"

namespace harness::gemm {
namespace {

// The host hashes and stores a result on one core or two, so it is examined meanwhile.
void give_examined(const Run& run, const Job& job, const Inputs& inputs, const Tensor& c,
                   const Origin& origin) {
  std::future<void> storing =
      std::async([&] { run.tensor("c", traits(c.dtype()).name, c.shape(), c.data<void>()); });
  const Examination found = examine(run.cell().params, job, inputs, c, origin);
  storing.get();
  for (const auto& [name, value] : found.metrics) run.metric(name, value);
  for (const auto& [name, value] : found.facts) run.fact(name, value);
}

void record_device(const Run& run, const DeviceInfo& info) {
  run.fact("device", info.name);
  if (info.kind == DeviceInfo::Kind::cuda) run.fact("gpu", info.product);
}

// Names the GPU that a reported time is to be checked against, if it is one of this machine's.
void name_reporting_gpu(const Run& run, const std::string& device) {
  if (!device.starts_with("cuda") && device != "gpu") return;
  try {
    if (const OpenedDevice opened = open_device(device); opened.fallback.empty())
      record_device(run, opened.device->info());
  } catch (const Skip&) {
    run.note(
        "The reported times name a GPU that is not in this machine, so they are checked against "
        "the fastest known.");
  }
}

void run_imported(const Run& run, const Job& job) {
  run.source(Source::imported);
  if (job.reported_time_s) {
    run.metric("time_s", *job.reported_time_s);
    run.metric("flops_per_s", job.problem.flops() / *job.reported_time_s);
    name_reporting_gpu(run, job.device);
  }
  if (job.result_file.empty()) return;
  const Tensor c = read_result(job);
  if (c.dtype() != inspect_tensor(job.result_file).dtype)
    run.note(fmt::format("The digits in {} are those of {} values, so it was read as these.",
                         job.result_file, traits(c.dtype()).name));
  give_examined(
      run, job, inputs_of(job.problem), c,
      {.hints = {format_of(c.dtype()).value_or(Format::fp64), job.precision, job.output}});
}

void run_emulated(const Run& run, const Job& job, const Inputs& inputs, Device& device,
                  Format precision, Format output) {
  if (job.timer_misses_work() || !job.warm_up || job.operands != Placement::device ||
      job.allocate_each_call || job.sustain_s > 0) {
    throw Skip("this cell is about timing, which needs a real GPU");
  }
  if (job.best_algorithm) throw Skip(no_algorithms);
  const GpuModel& model = *emulated_model(device.info().name);
  const Recipe recipe = emulated_recipe(model, precision, output);
  run.source(Source::emulated);
  run.note(
      "An emulated product is one unsplit chain over K. On the real card, cuBLAS may split K, "
      "which changes the last bits.");
  if (recipe.step == StepKind::tensor_core)
    run.fact("emulation_rests_on", emulation_basis(model.architecture, precision));
  Product product(device, inputs, precision, output);
  product.call();
  give_examined(run, job, inputs, product.result(), {.recipe = recipe});
}

Origin live_origin(const Job& job, Device& device, Format precision, Format output,
                   const GemmAlgorithm* algorithm) {
  Origin origin{.hints = {output, precision, output, {}}};
  if (const std::optional<Architecture> architecture = device.info().architecture)
    origin.hints.architectures = {*architecture};
  origin.multiply = [&device, &job, precision, output, algorithm](const Operands& probe) {
    const Tensor b = Tensor::view(DType::fp64, {probe.n(), probe.k()}, probe.b.values.data());
    const bool transpose_b = job.problem.transpose_b;
    Product product(device,
                    {Tensor::view(DType::fp64, {probe.m(), probe.k()}, probe.a.values.data()),
                     transpose_b ? b : transposed(b), transpose_b},
                    precision, output);
    product.use(algorithm);
    product.call();
    return rows_of(product.result(), first_indices(probe.m()));
  };
  return origin;
}

}  // namespace

void run_cell(const Run& run) {
  const Job job = read_job(run.cell().params);
  const ThreadCount threads(job.threads);
  if (job.is_imported()) return run_imported(run, job);

  const double start = now_s();
  const OpenedDevice opened = open_device(job.device);
  const double opening_s = now_s() - start;
  Device& device = *opened.device;
  if (!opened.fallback.empty()) run.fallback(opened.fallback);
  record_device(run, device.info());

  const Format precision = job.precision.value_or(Format::fp32);
  const Format output = job.output.value_or(precision);
  const Inputs inputs = inputs_of(job.problem);
  if (device.info().kind == DeviceInfo::Kind::emulated)
    return run_emulated(run, job, inputs, device, precision, output);
  const auto [c, algorithm] = measure(run, job, inputs, device, opening_s);
  const std::shared_ptr<Device> worker =
      job.operands == Placement::host ? cpu_device() : opened.device;
  give_examined(run, job, inputs, c,
                live_origin(job, *worker, precision, output, algorithm ? &*algorithm : nullptr));
}

}  // namespace harness::gemm
