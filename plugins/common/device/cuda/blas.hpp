// Matrix products through cuBLAS, or through cuBLASLt for fp8 and for a bias, as PyTorch does.
#pragma once

#include <map>

#include "common/device/cuda/lt_product.hpp"

namespace harness::cuda {

class Blas {
 public:
  explicit Blas(cudaStream_t stream);

  static Format output_for(Format precision, Format wanted);
  void gemm(const Gemm& call);
  cublasLtHandle_t lt() const { return lt_.get(); }

 private:
  struct LtPlan {
    LtProduct product;
    cublasLtMatmulAlgo_t first_choice{};
  };
  using LtKey =
      std::tuple<std::int64_t, std::int64_t, std::int64_t, Format, Format, bool, bool, bool, bool>;

  LtPlan plan_lt(const Gemm& call) const;
  void gemm_lt(const Gemm& call);

  cudaStream_t stream_;
  std::shared_ptr<void> workspace_;
  Owned<cublasHandle_t> handle_;
  Owned<cublasLtHandle_t> lt_;
  std::map<LtKey, LtPlan> plans_;  // so that a timed call does not search for its algorithm
};

}  // namespace harness::cuda
