// The algorithm that `algorithm=best` stands for.
#pragma once

#include "gemm/product.hpp"
#include "gemm/race.hpp"
#include "harness/sdk/context.hpp"

namespace harness::gemm {

// A worker searches once for each product, so that its repeats run the same kernel. Records the
// fact `algorithm`.
Choice choose_algorithm(const Run& run, const Job& job, Device& device, Product& product);

}  // namespace harness::gemm
