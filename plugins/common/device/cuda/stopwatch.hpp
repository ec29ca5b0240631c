// Takes one timing sample of work on a stream, with any of the clocks.
#pragma once

#include "common/device/cuda/handles.hpp"
#include "common/device/cuda/kernels.hpp"
#include "common/device/device.hpp"

namespace harness::cuda {

class Stopwatch {
 public:
  Stopwatch(int device, cudaStream_t stream);

  Sample sample(const Device::Work& work, const SampleSetting& setting);

  // The longest that a spinning kernel was kept off the GPU.
  double longest_preemption_s();

 private:
  struct Events {
    Owned<cudaStream_t> idle_stream;
    Owned<cudaEvent_t> start;
    Owned<cudaEvent_t> stop;

    static Events on_current_device() { return {make_stream(), make_event(), make_event()}; }
    double seconds() const;
  };

  double read_clock(const Device::Work& work, const SampleSetting& setting);
  double time_while_held(const Device::Work& work);
  double time_on_other_device(const Device::Work& work);
  volatile Mailbox* mailbox() const { return static_cast<Mailbox*>(mailbox_.get()); }

  int device_;
  cudaStream_t stream_;
  Events events_ = Events::on_current_device();
  std::optional<Events> other_events_;
  std::shared_ptr<void> mailbox_;
  std::size_t sweep_bytes_ = 0;
  std::shared_ptr<void> sweep_;
  double event_overhead_s_ = 0;
  unsigned held_samples_ = 0;
};

}  // namespace harness::cuda
