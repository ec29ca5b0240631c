#include "dropout-repro/causes/causes.hpp"
#include "tensor/assert_close.hpp"

namespace harness::dropout {

Conclusion summation_order(Study& study, const TrainingPair& left, bool is_as_given) {
  constexpr double fp64_gain = 1e-3;  // rounding shrinks by 2^29; training amplifies some back
  constexpr double fp64_rounding = 1e-9;
  const double gap = left.gap();
  const std::string first = left.first_difference();
  Conclusion found{.cause = "summation-order"};
  if (gap == 0) {
    found.proof =
        is_as_given && !first.empty() ? Proof::hint() : Proof::observed({.whole_view = true});
    found.headline = is_as_given ? "The two runs have the same loss at every step."
                                 : "Nothing else is left: the losses are then equal at every step.";
    found.summary = first.empty() ? "Every array of the first step is equal too."
                                  : capitalised(first) +
                                        " differs in its last bits, which does not reach the loss.";
    return found;
  }
  found.proof = Proof::unexplained();
  found.headline =
      fmt::format("A gap of {} is left that rounding was not shown to explain.", rounded(gap));
  found.summary =
      "With the same weights, masks and precision, each device still adds in its own order and has "
      "its own exp and log.";
  if (!first.empty()) found.summary += fmt::format(" The first array to differ is {}.", first);
  if (precision_of(*left.subject).products == Format::fp64) {  // there is no wider control
    if (gap >= fp64_rounding) return found;
    found.proof = Proof::hint();
    found.headline =
        fmt::format("The losses differ by up to {}, which fits fp64's rounding.", rounded(gap));
    return found;
  }
  const TrainingPair in_fp64 = changed(study, left, in_both({{"precision", "fp64"}}));
  if (!in_fp64.ran()) return found;
  found.summary += fmt::format(" With both sides in fp64 the gap is {}.", rounded(in_fp64.gap()));
  found.evidence.set("gap_in_fp64", in_fp64.gap());
  if (in_fp64.gap() >= gap * fp64_gain) return found;

  // The last layer's output gradient comes from exp and log, and not from a sum alone.
  const std::size_t layers = left.subject->cell.params.at("widths").list().size() - 1;
  const bool at_a_sum =
      !first.empty() && first != fmt::format("layer {}'s output gradient", layers);
  found.proof = at_a_sum
                    ? gap_went(study, left, in_fp64)
                          .saying("The two part at a sum of equal terms, and fp64 closes the gap.")
                    : Proof::arithmetic({.points_to_cause = true})
                          .saying(
                              "fp64 closes the gap, so it is rounding, but the two were not seen "
                              "to part at a sum.");
  found.headline = fmt::format("With rounding alone, the losses differ by up to {}.", rounded(gap));
  constexpr double room_for_other_seeds = 3;
  found.fix = "Neither side is wrong. Compare with a tolerance:\n" +
              assert_close_line(0, atol_for(room_for_other_seeds * gap), {.devices = true});
  return found;
}

}  // namespace harness::dropout
