#include "common/device/cuda/blas.hpp"

#include <fmt/format.h>

#include <bit>

#include "common/device/gemm_algorithms.hpp"
#include "harness/sdk/errors.hpp"

namespace harness::cuda {
namespace {

constexpr std::size_t workspace_bytes = DeviceInfo::gpu_workspace_bytes;

bool is_fp8(Format format) { return format == Format::e4m3 || format == Format::e5m2; }

// alpha and beta have the compute type.
class Scalar {
 public:
  Scalar(double value, Format precision)
      : wide_(value), narrow_(static_cast<float>(value)), is_wide_(precision == Format::fp64) {}
  const void* get() const { return is_wide_ ? static_cast<const void*>(&wide_) : &narrow_; }

 private:
  double wide_;
  float narrow_;
  bool is_wide_;
};

void check_support(cublasStatus_t status, const Gemm& g, const char* library) {
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) {
    throw Skip(fmt::format(
        "{} has no {} product with an {} output{} for this GPU and shape{}", library,
        name_of(g.precision), name_of(g.output), g.bias ? " and a bias" : "",
        is_fp8(g.precision) ? "; fp8 needs Ada or newer, and n and k in multiples of 16" : ""));
  }
  check(status, library);
}

}  // namespace

Blas::Blas(cudaStream_t stream)
    : stream_(stream),
      workspace_(allocate(workspace_bytes)),
      handle_(make<cublasHandle_t>("starting cuBLAS", cublasCreate, cublasDestroy)),
      lt_(make<cublasLtHandle_t>("starting cuBLASLt", cublasLtCreate, cublasLtDestroy)) {
  check(cublasSetStream(handle_.get(), stream), "cublasSetStream");  // this resets the workspace
  check(cublasSetWorkspace(handle_.get(), workspace_.get(), workspace_bytes), "cublasSetWorkspace");
}

Format Blas::output_for(Format precision, Format wanted) {
  if (precision == Format::fp64) return precision;
  const bool sixteen_bit = wanted == Format::fp16 || wanted == Format::bf16;
  return sixteen_bit && (wanted == precision || is_fp8(precision)) ? wanted : Format::fp32;
}

void Blas::gemm(const Gemm& g) {
  if (g.algorithm || g.bias || is_fp8(g.precision)) return gemm_lt(g);
  const auto [m, n, k] =
      std::array{static_cast<int>(g.m), static_cast<int>(g.n), static_cast<int>(g.k)};
  const cudaDataType input = data_type(g.precision);
  check_support(
      cublasGemmEx(handle_.get(), operation_for(g.transpose_b), operation_for(g.transpose_a), n, m,
                   k, Scalar(g.scale, g.precision).get(), g.b, input, g.transpose_b ? k : n, g.a,
                   input, g.transpose_a ? m : k, Scalar(0, g.precision).get(), g.c,
                   data_type(g.output), n, compute_type(g), CUBLAS_GEMM_DEFAULT),
      g, "cuBLAS");
}

Blas::LtPlan Blas::plan_lt(const Gemm& g) const {
  if (g.precision == Format::e5m2)
    throw Skip("cuBLASLt cannot multiply e5m2 by e5m2; an emulated GPU can");
  const LtProduct product(lt_.get(), g);
  const std::vector<cublasLtMatmulAlgo_t> answers = product.heuristic(1);
  if (answers.empty()) check_support(CUBLAS_STATUS_NOT_SUPPORTED, g, "cuBLASLt");
  return {product, answers.front()};
}

void Blas::gemm_lt(const Gemm& g) {
  const LtKey key{g.m,      g.n,           g.k,           g.precision,
                  g.output, g.transpose_a, g.transpose_b, g.bias != nullptr,
                  g.relu};
  if (!plans_.contains(key)) plans_.emplace(key, plan_lt(g));
  const auto& [product, first_choice] = plans_.at(key);
  const auto algorithm =
      g.algorithm ? std::bit_cast<cublasLtMatmulAlgo_t>(g.algorithm->handle) : first_choice;
  if (g.bias) product.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, g.bias);
  check_support(
      cublasLtMatmul(lt_.get(), product.operation.get(), Scalar(g.scale, g.precision).get(), g.b,
                     product.b.get(), g.a, product.a.get(), Scalar(0, g.precision).get(), g.c,
                     product.c.get(), g.c, product.c.get(), &algorithm, workspace_.get(),
                     workspace_bytes, stream_),
      g, "cuBLASLt");
}

}  // namespace harness::cuda
