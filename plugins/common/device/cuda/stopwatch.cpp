#include "common/device/cuda/stopwatch.hpp"

#include "harness/sdk/errors.hpp"
#include "timing/sampler.hpp"
#include "timing/statistics.hpp"

namespace harness::cuda {
namespace {

// Work that waits for the device, as loading a kernel does, would otherwise wait for ever.
constexpr std::uint64_t longest_hold_ns = 50'000'000;
constexpr std::uint64_t clock_reading_ns = 10'000;
constexpr std::uint64_t preemption_watch_ns = 8'000'000;  // a few of the driver's time slices
constexpr int overhead_samples = 15;

void record(const Owned<cudaEvent_t>& event, cudaStream_t stream) {
  check(cudaEventRecord(event.get(), stream), "cudaEventRecord");
}

void wait_for(cudaStream_t stream) {
  check(cudaGetLastError(), "launching a kernel");
  check(cudaStreamSynchronize(stream), "running a kernel");
}

}  // namespace

double Stopwatch::Events::seconds() const {
  float milliseconds = 0;
  check(cudaEventSynchronize(stop.get()), "running a kernel");
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "cudaEventElapsedTime");
  return milliseconds * 1e-3;
}

Stopwatch::Stopwatch(int device, cudaStream_t stream)
    : device_(device),
      stream_(stream),
      mailbox_(make<void*>("allocating mapped memory", cudaHostAlloc, cudaFreeHost, sizeof(Mailbox),
                           cudaHostAllocMapped)) {
  int l2_bytes = 0;
  check(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, device), "reading the L2 size");
  sweep_bytes_ = 2 * static_cast<std::size_t>(l2_bytes);
  sweep_ = allocate(sweep_bytes_);
  watch_clock(mailbox(), clock_reading_ns, stream_);  // loads the kernels before any is held
  wait_for(stream_);
  std::vector<double> empty(overhead_samples);
  for (double& seconds : empty) seconds = time_while_held([] {});
  event_overhead_s_ = median(empty);
}

// The stream waits until the events and the work are all queued, so no launch lies between them.
double Stopwatch::time_while_held(const Device::Work& work) {
  // With a cold cache, every fourth launch on an H100 starts a microsecond late. Samples of four
  // launches would put the work there always or never, so every other sample has one more.
  if (++held_samples_ % 2 == 0) hold_stream(mailbox(), 0, stream_);
  mailbox()->released = 0;
  hold_stream(mailbox(), longest_hold_ns, stream_);
  record(events_.start, stream_);
  work();
  record(events_.stop, stream_);
  watch_clock(mailbox(), clock_reading_ns, stream_);
  mailbox()->released = 1;
  wait_for(stream_);
  return events_.seconds();
}

double Stopwatch::time_on_other_device(const Device::Work& work) {
  int count = 0;
  check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
  if (count < 2)
    throw Skip(
        "events on another device need a second GPU; timer=idle-stream is the same mistake on one");
  const auto on_other = [&](const auto& action) {
    check(cudaSetDevice((device_ + 1) % count), "cudaSetDevice");
    action(other_events_ ? *other_events_ : other_events_.emplace(Events::on_current_device()));
    check(cudaSetDevice(device_), "cudaSetDevice");
  };
  double seconds = 0;
  on_other([](const Events& other) { record(other.start, other.idle_stream.get()); });
  work();
  on_other([&](const Events& other) {
    record(other.stop, other.idle_stream.get());
    seconds = other.seconds();
  });
  return seconds;
}

double Stopwatch::read_clock(const Device::Work& work, const SampleSetting& setting) {
  if (setting.clock == Clock::other_device) return time_on_other_device(work);
  if (setting.clock == Clock::host_sync || setting.clock == Clock::host_unsynced) {
    const double start = now_s();
    work();
    if (setting.clock == Clock::host_sync) wait_for(stream_);
    return now_s() - start;
  }
  cudaStream_t recorded_on =
      setting.clock == Clock::idle_stream ? events_.idle_stream.get() : stream_;
  record(events_.start, recorded_on);
  work();
  record(events_.stop, recorded_on);
  return events_.seconds();
}

Sample Stopwatch::sample(const Device::Work& work, const SampleSetting& setting) {
  if (setting.cold_cache)
    check(cudaMemsetAsync(sweep_.get(), 0, sweep_bytes_, stream_), "clearing the L2 cache");
  Sample sample;
  if (setting.clock == Clock::events && setting.queues_only) {
    // Two events with nothing between them are microseconds apart, and that is not the work's.
    sample.seconds = std::max(0.0, time_while_held(work) - event_overhead_s_);
  } else {
    wait_for(stream_);
    sample.seconds = read_clock(work, setting);
    watch_clock(mailbox(), clock_reading_ns, stream_);
    wait_for(stream_);
  }
  sample.clock_hz =
      1e9 * static_cast<double>(mailbox()->cycles) / static_cast<double>(mailbox()->nanoseconds);
  return sample;
}

double Stopwatch::longest_preemption_s() {
  watch_clock(mailbox(), preemption_watch_ns, stream_);
  wait_for(stream_);
  return 1e-9 * static_cast<double>(mailbox()->longest_gap_ns);
}

}  // namespace harness::cuda
