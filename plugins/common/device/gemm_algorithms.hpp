// cuBLASLt's other ways to do a product, as plain data, so that choosing among them needs no CUDA.
#pragma once

#include <array>

#include "common/device/device.hpp"

namespace harness {

struct GemmAlgorithm {
  std::array<std::uint64_t, 8> handle{};  // the cublasLtMatmulAlgo_t
  Map settings;                           // its CUBLASLT_ALGO_CONFIG_* attributes, which make it
};

// Each that is listed can do the product, and keeps its sums in the compute type.
class GemmAlgorithms {
 public:
  GemmAlgorithms() = default;
  GemmAlgorithms(const GemmAlgorithms&) = delete;
  GemmAlgorithms& operator=(const GemmAlgorithms&) = delete;
  virtual ~GemmAlgorithms() = default;

  // The most promising come first.
  virtual std::vector<GemmAlgorithm> suggested(const Gemm& call) = 0;
  // With one setting changed.
  virtual std::vector<GemmAlgorithm> variations(const Gemm& call, const GemmAlgorithm& of) = 0;
};

}  // namespace harness
