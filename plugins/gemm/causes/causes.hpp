// gemm's causes. Each has the file of its name here. Those that return a flag say whether they
// concluded.
#pragma once

#include <fmt/format.h>

#include "common/arithmetic/replay/claims.hpp"
#include "common/arithmetic/replay/recipe_codec.hpp"
#include "gemm/ladder/compared.hpp"
#include "gemm/times/growth.hpp"
#include "gemm/times/mending.hpp"
#include "gemm/times/physics.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness::gemm {

// Of a measured time, each by the control that mends it.
void conclude_allocation(Study& study, const Subject& subject);
void conclude_first_call(Study& study, const Subject& subject);
void conclude_input_values(Study& study, const Subject& subject);
void conclude_kernel_choice(Study& study, const Subject& subject);
void conclude_not_on_gpu(Study& study, const Subject& subject);
void conclude_throttling(Study& study, const Subject& subject);
void conclude_timer_misses_work(Study& study, const Subject& subject);
void conclude_transfer(Study& study, const Subject& subject);
void conclude_unaligned_shape(Study& study, const Subject& subject);
void conclude_warm_cache(Study& study, const Subject& subject);

// Of any time, against what GPUs can do and against other times.
bool conclude_impossible_rate(Study& study, const Subject& subject);
void conclude_possible_rate(Study& study, const Subject& subject);  // impossible-rate
bool conclude_tf32_rate(Study& study, const Subject& subject);      // hidden-tf32
bool conclude_cpu_rate(Study& study, const Subject& subject);       // not-on-gpu
void conclude_no_tensor_cores(Study& study, const Subject& subject);
void conclude_slow_repeats(Study& study);                      // first-call
void conclude_start_up(Study& study, const Growth& growth);    // first-call
void conclude_flat_times(Study& study, const Growth& growth);  // timer-misses-work

// Of the results of one problem, or of one result.
void conclude_beyond_rounding(Study& study, const Subjects& results);
bool conclude_different_inputs(Study& study, const Subjects& results);
void conclude_cancellation(Study& study, const Subject& subject);
void conclude_mode_ignored(Study& study, const Subject& subject);
bool conclude_tf32_bits(Study& study, const Subject& subject);  // hidden-tf32

// Shared by the causes above.
std::string name_among(const Subject& subject, const Subjects& results);
Conclusion wrong_result(const Subject& subject, const std::string& usual_fix);
// Nothing unless the bits are reproduced, and are not those of the precision that was asked for.
std::optional<Conclusion> other_mode(const Subject& subject);

// The steps of a ladder. All are proved alike, in ladder/steps.cpp.
struct StepCause {
  std::string cause;
  std::vector<const char*> parts;  // of the `recipe` fact, which decide this step
  std::string subject;             // for a headline: "TF32"
  std::string label;               // for the ladder's table
  std::string mechanism;
  std::string fix;
  std::string code;  // how the fix is spelled, indented
};
StepCause accumulator_truncation(const Rung& rung);
StepCause accumulator_width(const Rung& rung, int k);
StepCause flush_to_zero(const Rung& rung);
StepCause fma_contraction(const Rung& rung);
StepCause input_rounding(const Rung& rung);
StepCause output_rounding(const Rung& rung);
StepCause partial_sum_rounding(const Rung& rung);
StepCause summation_order(const Rung& rung, int k);

void conclude_steps(Study& study, const Compared& results);
void conclude_overflow(Study& study, const Compared& results, const Rung& rung,
                       const StepCause& step);
Conclusion left_over(const Compared& results);
std::optional<Conclusion> within_printed_digits(const Compared& results);  // left-over

}  // namespace harness::gemm
