// What a rank needs of its GPU besides NCCL, which a single rank can do without.
#include <fmt/format.h>

#include <utility>

#include "common/device/cuda/handles.hpp"
#include "multigpu-scaling/backends/backends.hpp"

namespace harness::scaling {
namespace {

using cuda::check;

// Events in a ring, so that a long run needs no more of them than a short one.
class EventMarks : public Marks {
 public:
  explicit EventMarks(cudaStream_t stream) : stream_(stream) {
    for (cuda::Owned<cudaEvent_t>& event : ring_) event = cuda::make_event();
  }

  void mark() override {
    if (count_ - gaps_.size() == ring_.size()) read_gap();
    check(cudaEventRecord(event(count_++), stream_), "recording an event");
  }

  std::vector<double> take_gaps() override {
    while (gaps_.size() + 1 < count_) read_gap();
    count_ = 0;
    return std::exchange(gaps_, {});
  }

 private:
  cudaEvent_t event(std::size_t mark) const { return ring_[mark % ring_.size()].get(); }

  // Frees the oldest event.
  void read_gap() {
    const std::size_t from = gaps_.size();
    float milliseconds = 0;
    check(cudaEventSynchronize(event(from + 1)), "waiting for an event");
    check(cudaEventElapsedTime(&milliseconds, event(from), event(from + 1)), "reading an event");
    gaps_.push_back(1e-3 * milliseconds);
  }

  cudaStream_t stream_;
  std::array<cuda::Owned<cudaEvent_t>, 2048> ring_;
  std::size_t count_ = 0;
  std::vector<double> gaps_;
};

std::string identity(int gpu) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu), "cudaGetDeviceProperties");
  std::string text;
  for (const char byte : properties.uuid.bytes)
    text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

bool can_access_peer(int gpu, int peer) {
  int can = 0;
  check(cudaDeviceCanAccessPeer(&can, gpu, peer), "cudaDeviceCanAccessPeer");
  return can != 0;
}

std::unique_ptr<Marks> marks(int gpu, void* stream) {
  check(cudaSetDevice(gpu), "cudaSetDevice");
  return std::make_unique<EventMarks>(static_cast<cudaStream_t>(stream));
}

}  // namespace

const GpuBackend* harness_gpu_rank_backend() {
  static const GpuBackend backend{identity, can_access_peer, marks};
  return &backend;
}

}  // namespace harness::scaling
