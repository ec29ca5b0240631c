// A planned cell's parameters, typed.
#pragma once

#include "common/arithmetic/matrix.hpp"
#include "common/device/device.hpp"

namespace harness::gemm {

// What is computed.
struct Problem {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  std::string data;  // empty for a user's operands
  std::uint64_t seed = 0;
  std::string a_file;
  std::string b_file;
  std::string bias_file;
  bool transpose_b = false;
  double scale = 1;

  auto operator<=>(const Problem&) const = default;

  // Whether the operands follow from the parameters alone. Files can change.
  bool is_generated() const { return !data.empty() && bias_file.empty(); }
  double multiply_adds() const {
    return static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
  }
  double flops() const { return 2 * multiply_adds(); }
  // Each operand read once, and C written once.
  double bytes(Format precision, Format output) const;
  std::string shape_text() const;  // "1,024³" or "1 × 4,096 × 4,096"
};

enum class Check : std::uint8_t { automatic, full, sample, none };
enum class Placement : std::uint8_t { device, host, copied };

struct Job {
  Problem problem;
  std::string device;  // empty for an observation that names none
  std::optional<Format> precision;
  std::optional<Format> output;
  int threads = 0;
  bool best_algorithm = false;
  Check check = Check::automatic;

  Clock timer = Clock::events;
  bool warm_up = true;
  bool cold_cache = false;
  bool allocate_each_call = false;
  Placement operands = Placement::device;
  double sustain_s = 0;
  double pause_s = 0;

  std::string result_file;
  std::optional<double> reported_time_s;  // of one product
  std::string reported_by;

  bool is_imported() const { return !result_file.empty() || reported_time_s.has_value(); }
  bool timer_misses_work() const { return timer > Clock::host_sync; }
};

inline constexpr const char* no_algorithms =
    "algorithm=best times cuBLASLt's kernels, so the product must run on a real GPU";

// `params` must include what plan derived.
Job read_job(const Map& params);

}  // namespace harness::gemm
