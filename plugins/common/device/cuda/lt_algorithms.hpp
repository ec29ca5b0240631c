// The candidates that cuBLASLt has for a product.
#pragma once

#include "common/device/cuda/lt_product.hpp"
#include "common/device/gemm_algorithms.hpp"

namespace harness::cuda {

class LtAlgorithms : public GemmAlgorithms {
 public:
  explicit LtAlgorithms(cublasLtHandle_t lt) : lt_(lt) {}

  std::vector<GemmAlgorithm> suggested(const Gemm& call) override;
  std::vector<GemmAlgorithm> variations(const Gemm& call, const GemmAlgorithm& of) override;

 private:
  cublasLtHandle_t lt_;
};

}  // namespace harness::cuda
