// A problem's operands as given, before any rounding: generated, or from a user's files.
#pragma once

#include "common/arithmetic/gather.hpp"
#include "gemm/job.hpp"

namespace harness::gemm {

struct Inputs {
  Tensor a;  // m × k
  Tensor b;  // k × n, or n × k if transposed
  bool transpose_b = false;
  std::vector<double> bias;
  double scale = 1;

  Operands at(const Window& window) const;
};

Inputs make_inputs(const Problem& problem);

// The same, but up to 1 GiB of generated operands are kept for later cells, or the last ones.
Inputs inputs_of(const Problem& problem);

}  // namespace harness::gemm
