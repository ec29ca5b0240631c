#include "common/device/cuda/lt_algorithms.hpp"

#include <bit>

namespace harness::cuda {
namespace {

using Algorithm = cublasLtMatmulAlgo_t;

constexpr int most_answers = 32;

struct Setting {
  const char* name;
  cublasLtMatmulAlgoConfigAttributes_t attribute;
  std::size_t bytes = 4;

  std::uint32_t of(const Algorithm& algorithm) const {
    std::uint32_t value = 0;
    check(cublasLtMatmulAlgoConfigGetAttribute(&algorithm, attribute, &value, bytes, nullptr),
          "reading an algorithm");
    return value;
  }
  Algorithm changed(Algorithm algorithm, std::uint32_t value) const {
    check(cublasLtMatmulAlgoConfigSetAttribute(&algorithm, attribute, &value, bytes),
          "changing an algorithm");
    return algorithm;
  }
};

constexpr Setting id{"ID", CUBLASLT_ALGO_CONFIG_ID};
constexpr Setting tile{"TILE_ID", CUBLASLT_ALGO_CONFIG_TILE_ID};
constexpr Setting stages{"STAGES_ID", CUBLASLT_ALGO_CONFIG_STAGES_ID};
constexpr Setting splits{"SPLITK_NUM", CUBLASLT_ALGO_CONFIG_SPLITK_NUM};
constexpr Setting reduction{"REDUCTION_SCHEME", CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME};
constexpr Setting swizzle{"CTA_SWIZZLING", CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING};
constexpr Setting custom{"CUSTOM_OPTION", CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION};
constexpr Setting inner{"INNER_SHAPE_ID", CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID, 2};
constexpr Setting cluster{"CLUSTER_SHAPE_ID", CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID, 2};

class Candidates {
 public:
  Candidates(cublasLtHandle_t lt, const Gemm& call)
      : product_(lt, call), has_wide_output_(call.output <= Format::fp32) {}

  const LtProduct& product() const { return product_; }
  std::vector<GemmAlgorithm> take() { return std::move(all_); }

  // Parts of K that are added in a narrow output's type would buy speed with accuracy.
  void add(Algorithm algorithm) {
    const std::uint32_t scheme = reduction.of(algorithm);
    if (!has_wide_output_ && scheme != CUBLASLT_REDUCTION_SCHEME_NONE &&
        scheme != CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE)
      algorithm = reduction.changed(algorithm, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    if (!product_.can_run(algorithm)) return;
    Map settings;
    for (const Setting& s : {id, tile, stages, splits, reduction, swizzle, custom, inner, cluster})
      settings.append(s.name, s.of(algorithm));
    all_.push_back({std::bit_cast<decltype(GemmAlgorithm::handle)>(algorithm), settings});
  }

 private:
  LtProduct product_;
  bool has_wide_output_;
  std::vector<GemmAlgorithm> all_;
};

}  // namespace

std::vector<GemmAlgorithm> LtAlgorithms::suggested(const Gemm& call) {
  Candidates candidates(lt_, call);
  // With less room for parts of K, the heuristic names others.
  for (const std::size_t workspace_bytes : {DeviceInfo::gpu_workspace_bytes, std::size_t{0}}) {
    for (const Algorithm& answer : candidates.product().heuristic(most_answers, workspace_bytes))
      candidates.add(answer);
  }
  return candidates.take();
}

std::vector<GemmAlgorithm> LtAlgorithms::variations(const Gemm& call, const GemmAlgorithm& of) {
  Candidates candidates(lt_, call);
  const auto base = std::bit_cast<Algorithm>(of.handle);
  for (const std::uint32_t parts : {1, 2, 3, 4, 6, 8, 12, 16}) {
    candidates.add(reduction.changed(
        splits.changed(base, parts),
        parts == 1 ? CUBLASLT_REDUCTION_SCHEME_NONE : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE));
  }
  for (std::uint32_t shape = CUBLASLT_CLUSTER_SHAPE_1x1x1; shape <= CUBLASLT_CLUSTER_SHAPE_1x4x1;
       ++shape)
    candidates.add(cluster.changed(base, shape));
  for (const std::uint32_t option : {0, 1, 2, 3}) candidates.add(custom.changed(base, option));
  candidates.add(swizzle.changed(base, 1 - swizzle.of(base)));
  return candidates.take();
}

}  // namespace harness::cuda
