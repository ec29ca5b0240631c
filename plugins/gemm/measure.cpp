#include "gemm/measure.hpp"

#include "common/device/cpu/cpu_device.hpp"
#include "common/device/timer.hpp"
#include "gemm/choice.hpp"

namespace harness::gemm {
namespace {

// The time limit is for the sampling, so pauses extend it.
TimerSetting timer_setting(const Job& job) {
  constexpr double samples_after_pauses = 30;
  const bool queues_only = job.operands == Placement::device && !job.allocate_each_call;
  return {{job.timer, job.cold_cache, queues_only},
          {.time_limit_s = job.pause_s > 0 ? 0.5 + samples_after_pauses * job.pause_s : 0,
           .least_time_s = job.sustain_s},
          job.pause_s};
}

// Returns the time that a script's first product would show.
double record_first_call(const Run& run, const Device& device, const Timing& timing,
                         double opening_s) {
  run.metric("kernel_load_s", std::max(0.0, timing.first_call_s - timing.median_s));
  if (device.info().kind != DeviceInfo::Kind::cuda) return timing.first_call_s;
  run.metric("context_s", opening_s - device.info().library_s);
  run.metric("library_s", device.info().library_s);
  return opening_s + timing.first_call_s;
}

}  // namespace

Measured measure(const Run& run, const Job& job, const Inputs& inputs, Device& device,
                 double opening_s) {
  const Format precision = job.precision.value_or(Format::fp32);
  const Format output = job.output.value_or(precision);
  Product on_device(device, inputs, precision, output, &job.problem);
  const std::shared_ptr<Device> cpu = cpu_device();
  std::optional<Product> on_host;
  if (job.operands == Placement::host) on_host.emplace(*cpu, inputs, precision, output);
  Product& product = on_host ? *on_host : on_device;
  const Choice choice = job.best_algorithm ? choose_algorithm(run, job, device, product) : Choice();
  if (choice.algorithm) product.use(&*choice.algorithm);

  const Device::Work work = [&] {
    if (job.operands == Placement::copied)
      product.upload(job.problem.data.empty() ? inputs : make_inputs(job.problem));
    if (job.allocate_each_call) product.allocate_output();
    product.call();
  };
  const Timing timing =
      time_on(run, device, job.warm_up ? "time_s" : "steady_time_s", work, timer_setting(job));
  const double seconds =
      job.warm_up ? timing.median_s : record_first_call(run, device, timing, opening_s);
  run.metric("time_s", seconds);
  run.metric("flops_per_s", job.problem.flops() / seconds);

  if (const Trace trace = trace_on(run, device, work); trace.copied_bytes > 0)
    run.metric("copy_s", trace.copy_s);
  if (on_host)
    run.fact("gpu_bytes_allocated",
             static_cast<std::int64_t>(job.problem.bytes(precision, output)));
  if (on_host || device.info().kind == DeviceInfo::Kind::cpu)
    run.fact("threads", ThreadCount::in_use());
  if (product.casts_output())
    run.note(
        "Where the library cannot write the output's type, the result was rounded to it "
        "afterwards, untimed.");
  return {product.result(), choice.algorithm};
}

}  // namespace harness::gemm
