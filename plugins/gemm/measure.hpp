// Computes and times a product on a real device, making for real any mistake that the cell asks
// for.
#pragma once

#include "common/device/gemm_algorithms.hpp"
#include "gemm/inputs.hpp"
#include "harness/sdk/context.hpp"

namespace harness::gemm {

struct Measured {
  Tensor c;
  std::optional<GemmAlgorithm> algorithm;  // that made it, if not the default
};

// `opening_s` is what opening the device took, which a first call pays.
Measured measure(const Run& run, const Job& job, const Inputs& inputs, Device& device,
                 double opening_s);

}  // namespace harness::gemm
