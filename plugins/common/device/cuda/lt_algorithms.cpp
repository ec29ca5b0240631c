#include "common/device/cuda/lt_algorithms.hpp"

#include <bit>
#include <numeric>

namespace harness::cuda {
namespace {

using Algorithm = cublasLtMatmulAlgo_t;

constexpr int most_answers = 32;
constexpr int most_families = 128;
// Hopper's main family has thousands of members, and loading each takes milliseconds.
constexpr std::size_t most_members = 128;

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

using Values = std::vector<std::uint32_t>;

// Just 0 where the family has no such list.
Values capability(const Algorithm& family, cublasLtMatmulAlgoCapAttributes_t attribute) {
  std::size_t bytes = 0;
  check(cublasLtMatmulAlgoCapGetAttribute(&family, attribute, nullptr, 0, &bytes),
        "reading an algorithm");
  Values values(std::max<std::size_t>(bytes / sizeof(std::uint32_t), 1));
  if (bytes > 0) {
    check(cublasLtMatmulAlgoCapGetAttribute(&family, attribute, values.data(), bytes, &bytes),
          "reading an algorithm");
  }
  return values;
}

Values custom_options(const Algorithm& family) {
  std::uint32_t last = 0;
  std::size_t bytes = 0;
  check(cublasLtMatmulAlgoCapGetAttribute(&family, CUBLASLT_ALGO_CAP_CUSTOM_OPTION_MAX, &last,
                                          sizeof last, &bytes),
        "reading an algorithm");
  Values options(last + 1);
  std::iota(options.begin(), options.end(), 0);
  return options;
}

// One algorithm of each ID that takes the product's types.
std::vector<Algorithm> families(cublasLtHandle_t lt, const Gemm& call) {
  const cudaDataType in = data_type(call.precision);
  const cudaDataType out = data_type(call.output);
  std::array<int, most_families> ids{};
  int count = 0;
  check(cublasLtMatmulAlgoGetIds(lt, compute_type(call), scale_type(call), in, in, out, out,
                                 most_families, ids.data(), &count),
        "listing algorithms");
  std::vector<Algorithm> all;
  for (const int number : std::span(ids).first(count)) {
    if (Algorithm family{};
        cublasLtMatmulAlgoInit(lt, compute_type(call), scale_type(call), in, in, out, out, number,
                               &family) == CUBLAS_STATUS_SUCCESS)
      all.push_back(family);
  }
  return all;
}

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
      settings.append(s.name, static_cast<std::int32_t>(s.of(algorithm)));  // parts can be -1
    all_.push_back({std::bit_cast<decltype(GemmAlgorithm::handle)>(algorithm), settings});
  }

  void add_members_if_few(const Algorithm& family) {
    const Values tiles = capability(family, CUBLASLT_ALGO_CAP_TILE_IDS);
    const Values pipelines = capability(family, CUBLASLT_ALGO_CAP_STAGES_IDS);
    const Values options = custom_options(family);
    if (tiles.size() * pipelines.size() * options.size() > most_members) return;
    for (const std::uint32_t shape : tiles) {
      for (const std::uint32_t pipeline : pipelines) {
        for (const std::uint32_t option : options)
          add(custom.changed(stages.changed(tile.changed(family, shape), pipeline), option));
      }
    }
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
  for (const Algorithm& family : families(lt_, call)) candidates.add_members_if_few(family);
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
  const auto vary = [&](const Setting& setting, const Values& values) {
    if (values.size() > most_members) return;
    for (const std::uint32_t value : values) candidates.add(setting.changed(base, value));
  };
  // A kernel that has no clusters ignores them, and would be timed many times over.
  if (cluster.of(base) != CUBLASLT_CLUSTER_SHAPE_AUTO) {
    vary(cluster,
         {CUBLASLT_CLUSTER_SHAPE_1x1x1, CUBLASLT_CLUSTER_SHAPE_2x1x1, CUBLASLT_CLUSTER_SHAPE_1x2x1,
          CUBLASLT_CLUSTER_SHAPE_2x2x1, CUBLASLT_CLUSTER_SHAPE_4x1x1, CUBLASLT_CLUSTER_SHAPE_1x4x1,
          CUBLASLT_CLUSTER_SHAPE_4x2x1, CUBLASLT_CLUSTER_SHAPE_2x4x1});
  }
  vary(swizzle, {0, 1});
  vary(custom, custom_options(base));
  vary(tile, capability(base, CUBLASLT_ALGO_CAP_TILE_IDS));
  vary(stages, capability(base, CUBLASLT_ALGO_CAP_STAGES_IDS));
  return candidates.take();
}

}  // namespace harness::cuda
