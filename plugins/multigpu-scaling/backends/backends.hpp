// The doors to the libraries that link MPI, the CUDA runtime and NCCL. Each is loaded on demand.
#pragma once

#include "harness/sdk/value.hpp"
#include "multigpu-scaling/ranks/communicator.hpp"
#include "multigpu-scaling/ranks/marks.hpp"

namespace harness::scaling {

struct MpiBackend {
  std::string (*version)();
  // Once in a process's life.
  std::unique_ptr<Group> (*start)();
};

// `stream` is a cudaStream_t of that GPU.
struct GpuBackend {
  // The same in every process, whatever CUDA_VISIBLE_DEVICES says.
  std::string (*identity)(int gpu);
  bool (*can_access_peer)(int gpu, int peer);
  std::unique_ptr<Marks> (*marks)(int gpu, void* stream);
};

struct NcclBackend {
  std::string (*version)();
  std::unique_ptr<Communicator> (*connect)(Group& group, int gpu, void* stream);
};

// Each throws Skip, with the reason, where its library cannot be had.
const MpiBackend& mpi_backend();
const GpuBackend& gpu_backend();
const NcclBackend& nccl_backend();
// MPI's and NCCL's versions, or why there is none. Starts neither.
Map survey_libraries();

extern "C" {
__attribute__((visibility("default"))) const MpiBackend* harness_mpi_backend();
__attribute__((visibility("default"))) const GpuBackend* harness_gpu_rank_backend();
__attribute__((visibility("default"))) const NcclBackend* harness_nccl_backend();
}

}  // namespace harness::scaling
