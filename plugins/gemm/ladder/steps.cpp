// Proves each step of a ladder by replay.
#include "gemm/causes/causes.hpp"
#include "tensor/assert_close.hpp"

namespace harness::gemm {
namespace {

StepCause cause_of(const Rung& rung, int k) {
  switch (rung.aspect) {
    case Aspect::input: return input_rounding(rung);
    case Aspect::width: return accumulator_width(rung, k);
    case Aspect::order: return summation_order(rung, k);
    case Aspect::contraction: return fma_contraction(rung);
    case Aspect::truncation: return accumulator_truncation(rung);
    case Aspect::partials: return partial_sum_rounding(rung);
    case Aspect::flush: return flush_to_zero(rung);
    default: return output_rounding(rung);
  }
}

Conclusion no_difference(const Compared& results) {
  const auto& [baseline, subject] = results.pair;
  const bool inputs_differ =
      results.from.recipes.front().input != results.to.recipes.front().input ||
      (baseline && baseline->job.precision != subject->job.precision);
  Conclusion found = results.conclusion(inputs_differ ? "input-rounding" : "summation-order",
                                        Proof::observed({.seen = false, .whole_view = true}));
  found.headline = baseline ? "The results are identical." : "The result is exact.";
  if (results.of_batch_sizes()) found.headline = "The batch size changes nothing.";
  const std::int64_t outputs = baseline ? results.gap.count : results.to.outputs_compared();
  found.summary = fmt::format("{} and {} agree in every one of {}. {}", results.to.name,
                              results.from.name, counted(outputs, "output"), results.to.account());
  found.evidence = {{"outputs_compared", outputs}, {"outputs_differing", 0}};
  return found;
}

// The ladder starts from fp64 sums, so it has no step for their own error.
Conclusion error_of_fp64(const Compared& results) {
  Conclusion found = results.conclusion("accumulator-width",
                                        Proof::replay({results.to.reproduced(), true})
                                            .saying("The result was replayed with fp64 sums."));
  found.priority = Priority::remark;
  found.headline = "Summing in fp64 explains the error.";
  found.summary = results.comparison() + " " + results.accounts();
  found.evidence = {{"rel_error", results.to.error()}};
  return found;
}

// An end that is not reproduced still allows a step that dwarfs all that is left over, provided
// that the end which has the step is reproduced.
bool is_replayed(const Compared& results, const Rung& rung) {
  return results.both_reproduced() ||
         (results.to.reproduced() && rung.change > 10 * results.climb.left_over);
}

Conclusion step_conclusion(const Compared& results, const Rung& rung, const StepCause& cause) {
  const Distance& moved = rung.moved;
  const bool rival_fits = !surely_differ(results.from, results.to, cause.parts);
  Conclusion found = results.conclusion(
      cause.cause, Proof::replay({is_replayed(results, rung), moved.differing > 0, rival_fits})
                       .saying(fmt::format("In the replay, this step alone changes {} of {}.{}",
                                           grouped(moved.differing), counted(moved.count, "output"),
                                           rival_fits ? " Recipes without it fit as well." : "")));
  found.step = results.ladder.step(&rung - results.climb.rungs.data());
  found.step->label = cause.label;
  found.evidence = {{"change", rung.change},
                    {"outputs_changed", moved.differing},
                    {"outputs_in_ladder", moved.count}};
  if (moved.differing == 0) {
    found.headline = cause.subject + " changes nothing here.";
    found.summary = fmt::format("That step leaves all {} outputs of the replay as they are.",
                                grouped(moved.count));
    return found;
  }
  const bool sure = found.proof.proves();
  const double share = found.step->share;
  const std::string verb = share >= 0.75 ? (sure ? "explains" : "would explain")
                                         : (sure ? "is " : "would be ") + percent(share) + " of";
  found.headline = fmt::format("{} {} the {}.", cause.subject, verb, results.what());
  found.summary = cause.mechanism;
  found.fix = cause.fix + (cause.code.empty() ? "" : "\n" + cause.code);
  return found;
}

// The largest step speaks for the whole difference, and offers a tolerance if it was replayed.
void tell_whole(Study& study, const Compared& results, const Rung& rung, const StepCause& cause,
                Conclusion& found) {
  const Subject& narrow = *results.to.subject;
  found.summary = results.comparison() + " " + results.accounts();
  if (const double share = results.ladder.share_of(rung.change); share >= 0.75 && share < 1)
    found.summary +=
        fmt::format(" {} is {} of the {}.", cause.subject, percent(share), results.what());
  const double typical = results.gap.reference_norm() / std::sqrt(results.gap.count);
  if (rung.aspect >= Aspect::width && typical > 0 &&
      typical < 256 * least_normal(std::max(rung.after.accumulator, rung.after.output)))
    found.summary +=
        " The results are so small that they underflow, and subnormal numbers have fewer digits: "
        "scale the data up.";
  found.evidence.update(
      {{"difference", results.gap.relative()}, {"max_abs_difference", results.gap.max_abs}});

  const Subject* full =
      rung.aspect == Aspect::input ? full_precision_control(study, narrow) : nullptr;
  if (full) {
    found.fix.insert(
        cause.fix.size(),
        fmt::format(" Here, fp32 takes {} times the time ({} against {}).",
                    rounded(full->seconds() / narrow.seconds()), full->shown(), narrow.shown()));
  }
  if (!is_replayed(results, rung) || results.gap.non_finite > 0) return;
  const Tolerance fitting =
      fitting_tolerance(results.from.c, results.to.c, results.gap,
                        std::max(results.from.recipes.front().narrowest_output(),
                                 results.to.recipes.front().narrowest_output()));
  const bool is_one_type = results.from.c.dtype() == results.to.c.dtype() &&
                           results.from.recipes.front().output == results.to.recipes.front().output;
  found.evidence.update({{"rtol", fitting.rtol}, {"atol", fitting.atol}});
  found.fix += fmt::format(
      "\nOr keep it. This tolerance holds for every output compared here, and fits K = {} and data "
      "of this size.\n{}",
      grouped(results.problem.k),
      assert_close_line(fitting.rtol, fitting.atol, {.types = !is_one_type, .devices = true}));
}

}  // namespace

void conclude_steps(Study& study, const Compared& results) {
  if (results.are_equal()) return study.conclude(no_difference(results));
  const Recipe& recipe = results.to.recipes.front();
  if (!results.from.subject && recipe.accumulator == Format::fp64 &&
      recipe.output == Format::fp64 && recipe.input <= Format::fp32)
    return study.conclude(error_of_fp64(results));
  if (const auto printed = within_printed_digits(results)) return study.conclude(*printed);

  std::multimap<double, Conclusion, std::greater<>> largest_first;
  for (const Rung& rung : results.climb.rungs) {
    const StepCause cause = cause_of(rung, static_cast<int>(results.problem.k));
    conclude_overflow(study, results, rung, cause);
    Conclusion found = step_conclusion(results, rung, cause);
    if (&rung == results.largest_step() && rung.moved.differing > 0)
      tell_whole(study, results, rung, cause, found);
    largest_first.emplace(rung.change, std::move(found));
  }
  largest_first.emplace(results.climb.left_over, left_over(results));
  for (const auto& [change, found] : largest_first) study.conclude(found);
}

}  // namespace harness::gemm
