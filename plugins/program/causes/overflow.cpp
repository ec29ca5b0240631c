// A value left its type's range, even if all results are finite.
#include <fmt/format.h>

#include "program/causes/op_causes.hpp"
#include "program/ops/places.hpp"

namespace harness::program {
namespace {

bool is_narrow_step(const oplog::Value& value) {
  return value.place->phase == oplog::Phase::optimizer && value.own_unit() > oplog::fp32_unit;
}

void out_of_domain(const oplog::Log& log, oplog::Id at, const char* run, Conclusion& found) {
  const oplog::Value& value = log[at];
  const oplog::Id input = oplog::worst_input(log, at);
  const oplog::Value& operand = input == 0 ? value : log[log.base(input)];
  found.headline = fmt::format("Rounding takes the operand of {} out of its domain {}.",
                               value.op_name(), place_text(*value.place));
  found.summary = fmt::format(
      "In {}, its result is the first that is not finite, and in fp64 it is finite. It reads that "
      "of {} at {}, where {} rounds an element to zero, or onto or past a limit.",
      run, operand.op_name(), line_text(*operand.place), type_text(operand));
  const bool has_own_log =
      value.op == "log" && (operand.op == "_softmax" || operand.op == "sigmoid");
  found.fix = fmt::format("At {}, clamp the operand of {}, or compute it in a wider type.",
                          line_text(*value.place), value.op_name());
  if (has_own_log) {
    found.fix = fmt::format("At {}, take both in one op.\n    {}", line_text(*value.place),
                            operand.op == "sigmoid" ? "torch.nn.functional.logsigmoid(x)"
                                                    : "torch.log_softmax(x, dim=-1)");
  }
  if (is_narrow_step(value)) found.fix = master_weights_fix;
}

}  // namespace

void overflow(const oplog::Log& log, const oplog::Damage& damage, const char* run,
              Conclusion& found) {
  const oplog::Value& value = log[damage.at];
  const oplog::Format format = oplog::format_of(value.dtype);
  const double typical = value.sketch.norm / std::sqrt(static_cast<double>(value.count));
  const bool is_under = damage.what == oplog::Damage::What::underflow;
  const double error = log[damage.result].error;
  found.cause = "overflow";
  found.priority = Priority::wrong_result;
  found.weight = 1;
  found.proof =
      Proof::observed({true, true})
          .saying("Its fp64 twin stays in range, and the results' error leads back to it.");
  found.evidence = place_evidence(value);
  found.evidence.update({{"dtype", type_text(value)}, {"typical_value", typical}});
  if (damage.what == oplog::Damage::What::domain) return out_of_domain(log, damage.at, run, found);
  found.headline =
      fmt::format("{} {} {} {}.", value.op_name(), is_under ? "underflows" : "overflows",
                  type_text(value), place_text(*value.place));
  found.summary = fmt::format(
      "In {}, {}. In fp64 its values are typically {}, and {}'s {} at {}. {}", run,
      is_under ? "its result loses its digits" : "its result is the first that is not finite",
      rounded(typical), type_text(value), is_under ? "normal numbers begin" : "numbers end",
      rounded(is_under ? format.smallest : format.largest, 3),
      log.note("skipped-step") && std::isinf(error) && value.place->phase == oplog::Phase::backward
          ? "The gradient scaler then skips a step, which the other run takes."
      : std::isinf(error) ? "The results are then not finite."
                          : fmt::format("The results stay finite, and are off by {}.",
                                        rounded(std::min(error, 1e9))));
  const bool is_gradient = value.place->phase == oplog::Phase::backward;
  found.fix =
      is_gradient && !is_under && log.note("skipped-step")
          ? "That is how the scaler finds its scale. Start it lower, and no step is skipped.\n"
            "    torch.amp.GradScaler(init_scale=2.0**10)"
      : is_narrow_step(value) ? master_weights_fix
      : is_gradient && is_under
          ? "Scale the loss, or use bf16.\n    torch.amp.GradScaler()"
          : fmt::format("Compute {} in {}, or scale its operands {}.", line_text(*value.place),
                        value.dtype == "float16" ? "fp32 or bf16" : "a wider type",
                        is_under ? "up" : "down");
}

}  // namespace harness::program
