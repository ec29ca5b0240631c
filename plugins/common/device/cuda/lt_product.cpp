#include "common/device/cuda/lt_product.hpp"

namespace harness::cuda {
namespace {

Owned<cublasLtMatrixLayout_t> layout(Format format, std::int64_t rows, std::int64_t columns) {
  return make<cublasLtMatrixLayout_t>("describing a matrix", cublasLtMatrixLayoutCreate,
                                      cublasLtMatrixLayoutDestroy, data_type(format), rows, columns,
                                      rows);
}

}  // namespace

cudaDataType data_type(Format format) {
  constexpr std::array types{CUDA_R_64F,  CUDA_R_32F,     CUDA_R_32F,    CUDA_R_16F,
                             CUDA_R_16BF, CUDA_R_8F_E4M3, CUDA_R_8F_E5M2};
  return types[static_cast<std::size_t>(format)];
}

cublasComputeType_t compute_type(const Gemm& g) {
  if (g.precision == Format::fp64) return CUBLAS_COMPUTE_64F;
  if (!g.tensor_cores) return CUBLAS_COMPUTE_32F_PEDANTIC;
  return g.precision == Format::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

LtProduct::LtProduct(cublasLtHandle_t library, const Gemm& g)
    : lt(library),
      operation(make<cublasLtMatmulDesc_t>("describing a product", cublasLtMatmulDescCreate,
                                           cublasLtMatmulDescDestroy, compute_type(g),
                                           scale_type(g))),
      b(g.transpose_b ? layout(g.precision, g.k, g.n) : layout(g.precision, g.n, g.k)),
      a(g.transpose_a ? layout(g.precision, g.m, g.k) : layout(g.precision, g.k, g.m)),
      c(layout(g.output, g.n, g.m)) {
  set(CUBLASLT_MATMUL_DESC_TRANSA, operation_for(g.transpose_b));
  set(CUBLASLT_MATMUL_DESC_TRANSB, operation_for(g.transpose_a));
  if (!g.bias) return;
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, g.relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS);
  set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, data_type(g.output));
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, g.bias);
}

std::vector<cublasLtMatmulAlgo_t> LtProduct::heuristic(int most,
                                                       std::size_t workspace_bytes) const {
  const auto preference = make<cublasLtMatmulPreference_t>(
      "describing a product", cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
  check(cublasLtMatmulPreferenceSetAttribute(preference.get(),
                                             CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &workspace_bytes, sizeof workspace_bytes),
        "describing a product");
  std::vector<cublasLtMatmulHeuristicResult_t> answers(most);
  int found = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(lt, operation.get(), b.get(), a.get(), c.get(), c.get(),
                                     preference.get(), most, answers.data(), &found);
  if (status == CUBLAS_STATUS_INVALID_VALUE || status == CUBLAS_STATUS_NOT_SUPPORTED ||
      status == CUBLAS_STATUS_ARCH_MISMATCH)
    return {};
  check(status, "cuBLASLt");
  std::vector<cublasLtMatmulAlgo_t> algorithms(found);
  for (int i = 0; i < found; ++i) algorithms[i] = answers[i].algo;
  return algorithms;
}

bool LtProduct::can_run(const cublasLtMatmulAlgo_t& algorithm) const {
  cublasLtMatmulHeuristicResult_t needs{};
  return cublasLtMatmulAlgoCheck(lt, operation.get(), b.get(), a.get(), c.get(), c.get(),
                                 &algorithm, &needs) == CUBLAS_STATUS_SUCCESS &&
         needs.workspaceSize <= DeviceInfo::gpu_workspace_bytes;
}

}  // namespace harness::cuda
