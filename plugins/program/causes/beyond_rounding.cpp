// One op's result is impossible for its own inputs: a faulty kernel.
#include <fmt/format.h>

#include "common/oplog/sketch.hpp"
#include "program/causes/op_causes.hpp"
#include "program/ops/places.hpp"

namespace harness::program {
namespace {

std::string kernel_fix(const oplog::Value& value) {
  return fmt::format(
      "Save the inputs of {} at {} as a test case for that kernel ({}, {}, on {}). "
      "Until it is mended, run the op in another type or on another device.",
      value.op_name(), line_text(*value.place), size_text(value), type_text(value), value.device);
}

}  // namespace

void beyond_rounding(const oplog::Log& log, const oplog::Damage& damage, const char* run,
                     Conclusion& found) {
  const oplog::Value& value = log[damage.at];
  const double own_error = log.checks.at(damage.at).own_error;
  found.cause = "beyond-rounding";
  found.priority = Priority::wrong_result;
  found.weight = 2;
  found.proof = Proof::arithmetic({true, true})
                    .saying("The op ran again in fp64, on the very inputs that it had.");
  found.headline =
      fmt::format("{} gives a wrong result {}.", value.op_name(), place_text(*value.place));
  found.summary = fmt::format(
      "In {}, it is off by {} for its own inputs. Rounding in {} cannot make more than {}.", run,
      rounded(own_error), type_text(value), rounded(damage.size));
  found.evidence = place_evidence(value);
  found.evidence.update({{"own_error", own_error}, {"bound", damage.size}});
  found.fix = kernel_fix(value);
}

Conclusion beyond_rounding_between(const Scene& scene) {
  const auto [a, b] = scene.look.parting_values();
  Conclusion found = scene.draft("beyond-rounding", Priority::wrong_result);
  const double gap = oplog::twin_gap(*a, *b);
  found.evidence = place_evidence({a, b});
  found.evidence.set("twin_gap", gap);
  found.summary =
      fmt::format("Both runs give it the same values and constants, and its results are {} apart.",
                  rounded(gap));
  const bool is_custom =
      b->kind == oplog::Kind::opaque && b->op.find('.') != std::string_view::npos;
  // Sketches do not show which value masks an element.
  const bool may_read_masks =
      b->op.find("softmax") != std::string_view::npos || b->op.starts_with("attention");
  const bool is_plain = b->kind == oplog::Kind::computed && b->op != "as_strided" &&
                        b->is_float() && !may_read_masks && !oplog::twins_agree(*a, *b);
  const double own = std::max(a->own_unit(), b->own_unit());
  const bool is_to_blame =
      is_plain || (is_custom && gap > 100 * (scene.look.lead->parting.slack + own));
  if (!is_to_blame || b->inputs.empty()) {
    found.cause = "different-results";
    found.priority = Priority::difference;
    found.proof = Proof::unexplained();
    found.headline = fmt::format("The runs part at {}, {}.", b->op_name(), place_text(*b->place));
    found.summary +=
        b->kind == oplog::Kind::collective
            ? " So other ranks sent other values."
            : " It reads more than the log shows, or it has more than one right result.";
    return found;
  }
  found.proof = Proof::arithmetic({true, scene.is_faithful}).on(scene.look.cells());
  found.headline =
      fmt::format("{} gives a wrong result in one run, {}.", b->op_name(), place_text(*b->place));
  found.summary += is_custom ? " That is far more than rounding. It has no fp64 form, so which run "
                               "is right is not known."
                             : " That is so in fp64 too, so which run is right is not known.";
  found.fix = kernel_fix(*b);
  found.weight = 2;
  return found;
}

}  // namespace harness::program
