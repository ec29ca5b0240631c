// A product in cuBLASLt's terms. cuBLAS is column-major, so row-major C = A · B is asked for as
// Cᵀ = Bᵀ · Aᵀ.
#pragma once

#include <cublasLt.h>

#include "common/device/cuda/handles.hpp"
#include "common/device/device.hpp"

namespace harness::cuda {

cudaDataType data_type(Format format);
cublasComputeType_t compute_type(const Gemm& call);
inline cudaDataType scale_type(const Gemm& call) {
  return call.precision == Format::fp64 ? CUDA_R_64F : CUDA_R_32F;
}
inline cublasOperation_t operation_for(bool transposed) {
  return transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

struct LtProduct {
  LtProduct(cublasLtHandle_t library, const Gemm& call);

  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, const T& value) const {
    check(cublasLtMatmulDescSetAttribute(operation.get(), attribute,
                                         static_cast<const void*>(&value), sizeof(T)),
          "describing a product");
  }

  // The heuristic's first answers, in its order. None where cuBLASLt cannot do the product.
  std::vector<cublasLtMatmulAlgo_t> heuristic(
      int most, std::size_t workspace_bytes = DeviceInfo::gpu_workspace_bytes) const;
  bool can_run(const cublasLtMatmulAlgo_t& algorithm) const;

  cublasLtHandle_t lt;
  Owned<cublasLtMatmulDesc_t> operation;
  Owned<cublasLtMatrixLayout_t> b;
  Owned<cublasLtMatrixLayout_t> a;
  Owned<cublasLtMatrixLayout_t> c;
};

}  // namespace harness::cuda
