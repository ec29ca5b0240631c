// Normal values from uniform ones, with the bits that the C library's log, cos and sin give.
#pragma once

#include <span>

namespace harness::gemm {

// Pair i is sqrt(-2 log u[i]) times the cosine and the sine of 2π v[i], for u and v in (0, 1]. An
// odd number of `normals` leaves out the last sine.
void box_muller(std::span<const double> u, std::span<const double> v, std::span<float> normals);

}  // namespace harness::gemm
