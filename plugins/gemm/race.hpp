// Finds the fastest of cuBLASLt's algorithms for one product.
#pragma once

#include "common/device/gemm_algorithms.hpp"

namespace harness::gemm {

struct Choice {
  std::optional<GemmAlgorithm> algorithm;  // nothing where the default is as fast as any
  std::int64_t candidates = 0;             // that were timed
};

struct Track {
  // The first call of an algorithm, which loads its kernels. False if it cannot run after all.
  std::function<bool(const GemmAlgorithm*)> load;
  std::function<double(const GemmAlgorithm*)> sample;  // null is the default
  std::function<bool(const GemmAlgorithm*)> agrees;    // with the default, but for rounding
  std::function<double()> clock;
};

Choice race(GemmAlgorithms& algorithms, const Gemm& call, const Track& track);

}  // namespace harness::gemm
