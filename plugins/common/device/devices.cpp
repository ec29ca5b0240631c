#include "common/device/devices.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "common/arithmetic/tiles.hpp"
#include "common/device/cpu/cpu_device.hpp"
#include "common/device/cuda/backend.hpp"
#include "common/device/emulated/emulated_device.hpp"
#include "harness/sdk/errors.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

constexpr std::string_view emulated_prefix = "emulated:";
constexpr const char* stand_in = "emulated:h100";

struct Cuda {
  const CudaBackend* backend = nullptr;
  int count = 0;
  std::string why_none;
};

Cuda load_cuda() {
  const std::filesystem::path library = own_executable().parent_path() / HARNESS_CUDA_FROM_BIN;
  if (!std::filesystem::exists(library)) {
    return {.why_none = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL)
                            ? "harness was built without a CUDA toolkit, or by scripts/run on a "
                              "machine with no driver"
                            : "no NVIDIA driver is installed"};
  }
  void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = handle ? dlsym(handle, "harness_cuda_backend") : nullptr;
  if (!entry)
    return {.why_none = fmt::format("the CUDA libraries cannot be loaded: {}", dlerror())};
  Cuda cuda{reinterpret_cast<decltype(&harness_cuda_backend)>(entry)()};
  cuda.count = cuda.backend->device_count(cuda.why_none);
  return cuda;
}

const Cuda& cuda() {
  static const Cuda loaded = load_cuda();
  return loaded;
}

std::shared_ptr<Device> cuda_device(int index) {
  if (cuda().count == 0) throw Skip("there is no GPU: " + cuda().why_none);
  if (index >= cuda().count)
    throw Skip(fmt::format("there is no cuda:{}: this machine has {}", index,
                           counted(cuda().count, "GPU")));
  // Kept for the worker's life, and never destroyed: CUDA may be gone before static destructors
  // run.
  static auto& opened = *new std::map<int, std::shared_ptr<Device>>;
  if (!opened[index]) opened[index] = cuda().backend->open(index);
  return opened[index];
}

}  // namespace

Parameter device_parameter() {
  std::vector<std::string> choices{"gpu", "cpu", "cuda", "cuda:<N>"};
  for (const GpuModel& model : gpu_models())
    choices.push_back(fmt::format("{}{}", emulated_prefix, model.id));
  return {.name = "device",
          .type = Type::choice,
          .role = Role::method,
          .help = "Where it runs. 'gpu' is cuda:0 where there is one, and else emulated:h100.",
          .default_text = "gpu",
          .choices = choices};
}

int cuda_device_count(std::string& why_none) {
  why_none = cuda().why_none;
  return cuda().count;
}

bool is_real_gpu(const std::string& name) {
  return name.starts_with("cuda") || (name == "gpu" && cuda().count > 0);
}

const GpuModel* emulated_model(const std::string& name) {
  return name.starts_with(emulated_prefix) ? gpu_model(name.substr(emulated_prefix.size()))
                                           : nullptr;
}

OpenedDevice open_device(const std::string& name) {
  if (name == "cpu") return {cpu_device()};
  if (const GpuModel* model = emulated_model(name)) return {emulated_device(*model)};
  if (name == "gpu" && cuda().count == 0) {
    return {open_device(stand_in).device,
            fmt::format("'gpu' ran as {}, because {}", stand_in, cuda().why_none)};
  }
  const std::size_t colon = name.find(':');
  return {cuda_device(colon == std::string::npos ? 0 : std::stoi(name.substr(colon + 1)))};
}

std::shared_ptr<Device> open_for(const Run& run, const std::string& name) {
  const OpenedDevice opened = open_device(name);
  const DeviceInfo& info = opened.device->info();
  if (!opened.fallback.empty()) run.fallback(opened.fallback);
  if (info.kind == DeviceInfo::Kind::emulated) run.source(Source::emulated);
  run.fact("device", info.name);
  if (info.kind != DeviceInfo::Kind::cpu) run.fact("gpu", info.product);
  return opened.device;
}

void survey_devices(const Survey& survey) {
  for (const auto& [name, value] : survey_devices()) survey.fact(name, value);
}

Map survey_devices() {
  Map facts{{"blas", blas_version()}, {"vector instructions", vector_target()}};
  if (cuda().backend) facts.update(cuda().backend->survey());
  if (cuda().count == 0) facts.set("gpus", "none: " + cuda().why_none);
  return facts;
}

}  // namespace harness
