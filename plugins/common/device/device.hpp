// The one interface to a CPU, an emulated GPU and a real one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/arithmetic/tensor_core.hpp"
#include "common/device/kernels.hpp"
#include "common/random/draw.hpp"
#include "harness/sdk/record.hpp"

namespace harness {

using Buffer = std::shared_ptr<void>;  // in the device's memory

struct GemmAlgorithm;
class GemmAlgorithms;

// C = scale · A · B + bias. All are dense and row-major, in the storage type of their format.
struct Gemm {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  Format precision = Format::fp32;
  Format output = Format::fp32;
  bool transpose_a = false;  // A is stored k × m
  bool transpose_b = false;  // B is stored n × k
  bool tensor_cores = true;  // without them, 16-bit inputs are multiplied in fp32, with no bias
  bool relu = false;         // only with a bias, and after it
  double scale = 1;
  const void* a = nullptr;
  const void* b = nullptr;
  const void* bias = nullptr;  // n values of the output's type
  void* c = nullptr;
  const GemmAlgorithm* algorithm = nullptr;  // null for the library's own choice
};

struct DeviceInfo {
  enum class Kind : std::uint8_t { cpu, emulated, cuda };

  Kind kind = Kind::cpu;
  std::string name;     // "cpu", "emulated:h100", "cuda:0"
  std::string product;  // "NVIDIA H100 80GB HBM3"
  std::optional<Architecture> architecture;
  int sm_count = 0;
  int threads_per_sm = 0;
  double memory_bytes = 0;  // a GPU's, where it is known
  // What opening it cost this process.
  double context_s = 0;
  double library_s = 0;

  // cuBLAS's, which is held from the start. It is what Hopper needs for full speed.
  static constexpr std::size_t gpu_workspace_bytes = std::size_t{32} << 20;
};

// The last three are mistakes, made on purpose.
enum class Clock : std::uint8_t { events, host_sync, host_unsynced, idle_stream, other_device };

struct SampleSetting {
  Clock clock = Clock::events;
  bool cold_cache = false;
  // The work only queues on the device, and has run before. Its launch can then be kept out.
  bool queues_only = false;
};

struct Sample {
  double seconds = not_a_number;
  double clock_hz = not_a_number;  // of the SMs, just after the work
};

struct Trace {
  struct Kernel {
    std::string name;
    double start_s = 0;
    double seconds = 0;
  };

  std::string why_unavailable;  // if set, the rest says nothing
  std::vector<Kernel> kernels;
  std::int64_t copied_bytes = 0;
  double copy_s = 0;
};

struct Sharing {
  bool disturbed = false;  // someone else was seen to take the device's time
  std::string evidence;    // empty if nobody else was noticed
};

class Device {
 public:
  using Work = std::function<void()>;

  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;

  virtual Buffer allocate(std::size_t bytes) = 0;
  // Host memory that the device copies from at full speed.
  virtual Buffer allocate_pinned(std::size_t bytes) = 0;
  // What the driver says is in use, by any process. NaN without a driver.
  virtual double used_bytes() = 0;
  virtual void clear(void* data, std::size_t bytes) = 0;
  // These two wait for all queued work.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;

  // The nearest type to `wanted` that gemm can give.
  virtual Format gemm_output(Format precision, Format wanted) const = 0;
  // May return before the product is done. Throws Skip for one that the device cannot do.
  virtual void gemm(const Gemm& call) = 0;
  virtual void launch(const Kernel& kernel) = 0;
  virtual void synchronize() = 0;
  // The work as a CUDA graph, which is launched in one call. The work must have run before, and
  // must only queue. Other devices give it back as it is.
  virtual Work as_graph(const Work& work) = 0;

  // A real GPU's generators, choice of kernels and cudaStream_t. Null on other devices.
  virtual GpuRandom* random() { return nullptr; }
  virtual GemmAlgorithms* gemm_algorithms() { return nullptr; }
  virtual void* native_stream() { return nullptr; }

  // Runs the work once, and leaves the device idle. An emulated device has no times to give.
  virtual Sample sample(const Work& work, const SampleSetting& setting) = 0;
  virtual Trace trace(const Work& work) = 0;
  // Runs the work, and watches for other processes meanwhile.
  virtual Sharing watch(const Work& work) = 0;
};

}  // namespace harness
