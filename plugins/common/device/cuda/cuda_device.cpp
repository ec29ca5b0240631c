// A real GPU. All of its work goes on one stream.
#include <fmt/format.h>

#include "common/device/cuda/backend.hpp"
#include "common/device/cuda/blas.hpp"
#include "common/device/cuda/kernels.hpp"
#include "common/device/cuda/lt_algorithms.hpp"
#include "common/device/cuda/observers.hpp"
#include "common/device/cuda/stopwatch.hpp"
#include "harness/sdk/errors.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "timing/sampler.hpp"

namespace harness::cuda {
namespace {

// Alone, a spinning kernel is never off the GPU for more than a few microseconds. A rival's time
// slice is a millisecond or two.
constexpr double disturbing_preemption_s = 200e-6;

cudaDeviceProp properties_of(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
  return properties;
}

std::optional<Architecture> architecture_of(const cudaDeviceProp& p) {
  if (p.major >= 10) return Architecture::blackwell;
  if (p.major == 9) return Architecture::hopper;
  if (p.major == 8) return p.minor == 9 ? Architecture::ada : Architecture::ampere;
  if (p.major == 7) return p.minor == 5 ? Architecture::turing : Architecture::volta;
  return p.major == 6 ? std::optional(Architecture::pascal) : std::nullopt;
}

DeviceInfo info_of(int index) {
  const cudaDeviceProp p = properties_of(index);
  if (CUDART_VERSION >= 13000 && 10 * p.major + p.minor < 75) {
    throw Skip(
        fmt::format("CUDA 13, which harness was built with, has no code for the {}; build it "
                    "with CUDA 12",
                    p.name));
  }
  return {DeviceInfo::Kind::cuda,
          fmt::format("cuda:{}", index),
          p.name,
          architecture_of(p),
          p.multiProcessorCount,
          p.maxThreadsPerMultiProcessor,
          static_cast<double>(p.totalGlobalMem)};
}

Owned<cudaStream_t> open_context(int index) {
  check(cudaSetDevice(index), "cudaSetDevice");  // since CUDA 12, this creates the context
  return make_stream();
}

template <class Make>
auto timed(double& seconds, Make make) {
  const double start = now_s();
  auto made = make();
  seconds = now_s() - start;
  return made;
}

class CudaDevice : public Device {
 public:
  explicit CudaDevice(int index)
      : index_(index),
        info_(info_of(index)),
        stream_(timed(info_.context_s, [&] { return open_context(index); })),
        blas_(timed(info_.library_s, [&] { return Blas(stream_.get()); })),
        stopwatch_(index, stream_.get()),
        random_(stream_.get()) {}

  const DeviceInfo& info() const override { return info_; }

  Buffer allocate(std::size_t bytes) override {
    select();
    return cuda::allocate(bytes);
  }
  Buffer allocate_pinned(std::size_t bytes) override {
    select();
    return make<void*>("allocating pinned memory", cudaHostAlloc, cudaFreeHost, bytes,
                       cudaHostAllocDefault);
  }
  double used_bytes() override {
    select();
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return static_cast<double>(total - free);
  }
  void clear(void* data, std::size_t bytes) override {
    select();
    check(cudaMemsetAsync(data, 0, bytes, stream_.get()), "clearing memory");
  }
  void upload(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes, cudaMemcpyHostToDevice);
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes, cudaMemcpyDeviceToHost);
  }

  Format gemm_output(Format precision, Format wanted) const override {
    return Blas::output_for(precision, wanted);
  }

  void gemm(const Gemm& call) override {
    // cuBLAS would quietly run plain fp32 instead.
    if (call.precision == Format::tf32 && info_.architecture < Architecture::ampere) {
      throw Skip(fmt::format("the {} has no tf32 tensor cores", info_.product));
    }
    select();
    blas_.gemm(call);
  }

  void launch(const Kernel& kernel) override {
    select();
    cuda::launch(kernel, stream_.get());
    check(cudaGetLastError(), "launching a kernel");
  }

  void synchronize() override { check(cudaStreamSynchronize(stream_.get()), "running a kernel"); }

  Work as_graph(const Work& work) override {
    select();
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal),
          "capturing a graph");
    cudaGraph_t graph = nullptr;
    try {
      work();
    } catch (...) {
      if (cudaStreamEndCapture(stream_.get(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    check(cudaStreamEndCapture(stream_.get(), &graph), "capturing a graph");
    const Owned<cudaGraph_t> owner(graph, cudaGraphDestroy);
    const auto ready = make<cudaGraphExec_t>("preparing a graph", cudaGraphInstantiateWithFlags,
                                             cudaGraphExecDestroy, graph, 0ULL);
    return [ready, stream = stream_] {
      check(cudaGraphLaunch(ready.get(), stream.get()), "launching a graph");
    };
  }

  GpuRandom* random() override {
    select();
    return &random_;
  }
  GemmAlgorithms* gemm_algorithms() override {
    select();
    return &algorithms_;
  }
  void* native_stream() override { return stream_.get(); }

  Sample sample(const Work& work, const SampleSetting& setting) override {
    select();
    return stopwatch_.sample(work, setting);
  }

  Trace trace(const Work& work) override {
    select();
    return cuda::trace(work);
  }

  Sharing watch(const Work& work) override {
    work();
    const double preemption_s = stopwatch_.longest_preemption_s();
    const int others = other_processes_on(index_);
    Sharing sharing{preemption_s > disturbing_preemption_s};
    std::vector<std::string> signs;
    if (sharing.disturbed)
      signs.push_back(fmt::format("a running kernel was taken off the GPU for {}",
                                  quantity(preemption_s, "s")));
    if (others > 0)
      signs.push_back(fmt::format("the driver lists {} other compute process{}", others,
                                  others == 1 ? "" : "es"));
    sharing.evidence = listed(signs);
    return sharing;
  }

 private:
  void select() const { check(cudaSetDevice(index_), "cudaSetDevice"); }

  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction) {
    select();
    check(cudaMemcpyAsync(to, from, bytes, direction, stream_.get()), "copying");
    check(cudaStreamSynchronize(stream_.get()), "copying");
  }

  int index_;
  DeviceInfo info_;
  Owned<cudaStream_t> stream_;
  Blas blas_;
  LtAlgorithms algorithms_{blas_.lt()};
  Stopwatch stopwatch_;
  Random random_;
};

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int driver_version() {
  int version = 0;
  return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

int device_count(std::string& why_none) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  why_none = driver_version() == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status);
  return 0;
}

Map survey() {
  const std::size_t blas = cublasLtGetVersion();
  Map facts{{"cuda runtime", version_text(CUDART_VERSION)},
            {"cuda driver",
             driver_version() == 0 ? "none" : "for CUDA " + version_text(driver_version())},
            {"cublas", fmt::format("{}.{}.{}", blas / 10000, blas / 100 % 100, blas % 100)},
            {"cupti", cupti_status()}};
  std::string ignored;
  const int count = device_count(ignored);
  std::size_t largest = 0;
  for (int index = 0; index < count; ++index) {
    const cudaDeviceProp p = properties_of(index);
    largest = std::max(largest, p.totalGlobalMem);
    facts.set(
        fmt::format("cuda:{}", index),
        fmt::format("{}, compute capability {}.{}, {} SMs, {}, {} of L2", p.name, p.major, p.minor,
                    p.multiProcessorCount, quantity(static_cast<double>(p.totalGlobalMem), "B"),
                    quantity(p.l2CacheSize, "B")));
  }
  if (count > 0) facts.set("gpu_memory_bytes", largest);
  return facts;
}

std::shared_ptr<Device> open(int index) { return std::make_shared<CudaDevice>(index); }

}  // namespace
}  // namespace harness::cuda

const harness::CudaBackend* harness::harness_cuda_backend() {
  static const CudaBackend backend{cuda::device_count, cuda::open, cuda::survey};
  return &backend;
}
