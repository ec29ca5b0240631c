// Scores a result against the exact product, finds its arithmetic, and looks for bugs in it.
#pragma once

#include "common/arithmetic/replay/probe.hpp"
#include "gemm/inputs.hpp"

namespace harness::gemm {

// What is known of where a result came from.
struct Origin {
  Hints hints;
  std::optional<Recipe> recipe;  // of an emulated product
  Multiply multiply;             // of a live device, for probing
};

struct Examination {
  NamedList<double> metrics;
  Map facts;
};

// `params` are the job's. A repeat of it that gives the same outputs gets the same answer at once.
Examination examine(const Map& params, const Job& job, const Inputs& inputs, const Tensor& c,
                    const Origin& origin);

}  // namespace harness::gemm
