#include "common/device/timer.hpp"

#include <cmath>
#include <ctime>
#include <map>
#include <thread>

#include "timing/sampler.hpp"
#include "timing/statistics.hpp"

namespace harness {
namespace {

double process_cpu_s() {
  timespec time{};
  if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time) != 0) return not_a_number;
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// An idle GPU lowers its clock only after a while.
constexpr double stays_awake_s = 0.5;

// Takes off a final "(...)" or "<...>", with all that is nested in it.
void drop_last_group(std::string& name, char open, char close) {
  if (!name.ends_with(close)) return;
  for (int depth = 0; !name.empty();) {
    if (name.back() == close) ++depth;
    const bool done = name.back() == open && --depth == 0;
    name.pop_back();
    if (done) return;
  }
}

}  // namespace

// Signatures make some kernels' names a thousand characters long. CUTLASS has its real name as its
// one template argument, so that stays.
std::string short_kernel_name(std::string name) {
  drop_last_group(name, '(', ')');
  if (name.find(' ', name.find('<')) != std::string::npos) drop_last_group(name, '<', '>');
  return name.substr(name.rfind(' ') + 1);
}

std::vector<Metric> timer_metrics() {
  return {
      {"first_call_s", "s", "The first call, which is never among the samples.", Better::lower,
       true},
      {"cpu_s", "s", "CPU time of all threads for one call, without waiting for a GPU.",
       Better::lower, true},
      {"sm_clock_hz", "Hz", "The SM clock just after a sample: the median.", Better::higher, true},
      {"gpu_kernels", "", "Kernels that one call ran.", Better::neither, true},
      {"copied_bytes", "B", "Bytes that one call copied to or from the GPU.", Better::lower, true},
  };
}

Timing time_on(const Run& run, Device& device, const std::string& metric, const Device::Work& work,
               const TimerSetting& setting) {
  std::vector<double> moments;
  std::vector<double> clocks;
  std::vector<double> cpu_times;
  const Device::Work counted_work = [&] {
    const double before = process_cpu_s();
    work();
    cpu_times.push_back((process_cpu_s() - before) / setting.repeats);
  };
  // Reading the CPU clock takes microseconds, which only the held stream keeps out of the time.
  const bool held = setting.sample.queues_only && setting.sample.clock == Clock::events &&
                    device.info().kind == DeviceInfo::Kind::cuda;
  const auto take = [&] {
    SampleSetting now = setting.sample;
    now.queues_only &=
        !moments.empty();  // a first call loads kernels, and that waits for the device
    if (setting.pause_s > 0)
      std::this_thread::sleep_for(std::chrono::duration<double>(setting.pause_s));
    moments.push_back(now_s());
    const Sample sample = device.sample(held ? counted_work : work, now);
    clocks.push_back(sample.clock_hz);
    return sample.seconds / setting.repeats;
  };

  // On a held stream only the GPU needs warming, and more work would only heat one that is awake.
  static std::map<std::string, double> awake_until;
  TimingOptions sampling = setting.sampling;
  sampling.warm_up &= !held || now_s() > awake_until[device.info().name];
  Timing timing;
  const Sharing sharing = device.watch([&] { timing = run.measure(metric, take, sampling); });
  awake_until[device.info().name] = now_s() + stays_awake_s;
  if (!held) device.sample(counted_work, setting.sample);

  const auto kept = [&](const std::vector<double>& all) {
    return std::span(all).last(timing.samples.size());
  };
  const double origin = moments.front();
  for (double& moment : moments) moment = std::round((moment - origin) * 1e6) / 1e6;
  for (double& clock : clocks) clock = std::round(clock / 1e6) * 1e6;
  run.metric("first_call_s", timing.first_call_s);
  run.metric("cpu_s", median(cpu_times));
  run.series(metric + "_moments", kept(moments));
  if (device.info().kind == DeviceInfo::Kind::cuda) {
    run.metric("sm_clock_hz", median(kept(clocks)));
    run.series("sm_clock_hz_samples", kept(clocks));
    run.fact("first_sm_clock_hz", clocks.front());
  }
  if (!sharing.evidence.empty())
    run.fact("shared_device",
             Map{{"disturbed", sharing.disturbed}, {"evidence", sharing.evidence}});
  return timing;
}

Trace trace_on(const Run& run, Device& device, const Device::Work& work) {
  Trace trace = device.trace(work);
  if (device.info().kind != DeviceInfo::Kind::cuda) return trace;
  if (!trace.why_unavailable.empty()) {
    run.note("Kernels were not recorded. " + trace.why_unavailable + ".");
    return trace;
  }
  List names;
  for (const Trace::Kernel& kernel : trace.kernels)
    names.emplace_back(short_kernel_name(kernel.name));
  run.fact("kernels", names);
  run.metric("gpu_kernels", static_cast<double>(trace.kernels.size()));
  run.metric("copied_bytes", static_cast<double>(trace.copied_bytes));
  return trace;
}

}  // namespace harness
