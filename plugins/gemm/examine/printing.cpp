#include "gemm/examine/printing.hpp"

#include <fmt/format.h>

#include "common/arithmetic/replay/candidates.hpp"
#include "tensor/tensor_file.hpp"

namespace harness::gemm {
namespace {

std::optional<Printed> printed_in(const std::string& file) {
  return file.empty() ? std::nullopt : inspect_tensor(file).printed;
}

// NumPy prints each fp16 value with the fewest digits that name it, so a number may be no finer
// than its own last digit.
double own_margin(double x, const Printed& printed) {
  if (x == 0 || !std::isfinite(x)) return printed.margin(x);
  const std::string text =
      printed.moved_to_fp32 ? fmt::format("{}", static_cast<float>(x)) : fmt::format("{}", x);
  const std::string mantissa = text.substr(0, text.find('e'));
  const std::size_t first = mantissa.find_first_of("123456789");
  const std::string digits = mantissa.substr(first, mantissa.find_last_of("123456789") + 1 - first);
  Printed own = printed;
  own.digits = std::min(printed.digits,
                        static_cast<int>(std::ssize(digits) - std::ranges::count(digits, '.')));
  constexpr double tie_allowance = 1.0001;  // decimals are not exact in binary
  return tie_allowance * own.margin(x);
}

// Whether every number is the print of a value of that type, past what luck would give.
bool was_printed_from(Format type, const std::vector<double>& values, const Printed& printed) {
  double luck = 1;
  for (const double x : values) {
    if (!std::isfinite(x)) continue;
    const double margin = own_margin(x, printed);
    if (!(std::abs(round_to(type, x) - x) <= margin)) return false;
    luck *= std::min(1.0, 2 * margin / spacing_at(x, type));
  }
  return luck < 1e-6;
}

// A number near a boundary of one of these roundings may have gone to its other side.
std::vector<double> margins_of(const std::vector<double>& values,
                               const std::optional<Printed>& printed,
                               const std::vector<InputRounding>& ways) {
  std::vector<double> margins(values.size());
  for (std::size_t i = 0; printed && i < values.size(); ++i) {
    const double margin = margins[i] = printed->margin(values[i]);
    for (const InputRounding& way : ways) {
      const double step = round_input(values[i] + margin, way.format, way.rounding) -
                          round_input(values[i] - margin, way.format, way.rounding);
      if (std::isfinite(step)) margins[i] = std::max(margins[i], step);
    }
  }
  return margins;
}

}  // namespace

Tensor read_result(const Job& job) {
  Tensor c = read_tensor(job.result_file).reshaped({job.problem.m, job.problem.n});
  const std::optional<Printed> printed = printed_in(job.result_file);
  if (!printed) return c;
  const std::vector<double> values = c.values();
  for (const Format type : {Format::bf16, Format::fp16}) {
    if (all_fit(values, type)) break;
    if (was_printed_from(type, values, *printed)) return c.converted(storage_of(type));
  }
  return c;
}

void allow_for_printing(const Job& job, Format stored_as, ReplayedResult& result) {
  if (job.result_file.empty()) return;
  const std::optional<Printed> in_a = printed_in(job.problem.a_file);
  const std::optional<Printed> in_b = printed_in(job.problem.b_file);
  const std::optional<Printed> in_bias = printed_in(job.problem.bias_file);
  const std::optional<Printed> in_c = printed_in(job.result_file);
  if (!in_a && !in_b && !in_bias && !in_c) return;

  const Operands& operands = *result.operands;
  // Printed digits can hide from the replay whether an operand was rounded, and to what.
  const bool may_hide_rounding = in_c && result.nearest().output == Format::fp64 &&
                                 in_c->digits < std::numeric_limits<float>::max_digits10;
  const auto narrow = [&](const Recipe& r) {
    std::vector<InputRounding> ways;
    if (may_hide_rounding)
      ways = {
          {Format::tf32}, {Format::tf32, Rounding::toward_zero}, {Format::fp16}, {Format::bf16}};
    if (r.input > Format::fp32) ways.push_back({r.input, r.rounding});
    return ways;
  };
  const std::vector<double> a = margins_of(operands.a.values, in_a, narrow(result.nearest()));
  const std::vector<double> b =
      margins_of(operands.b.values, in_b, narrow(result.nearest().for_b()));
  const std::vector<double> bias = margins_of(operands.bias, in_bias, {});
  for (Index i = 0; i < std::ssize(result.c->values); ++i) {
    const double value = result.c->values[i];
    double margin = in_c ? in_c->margin(value) : 0;
    if (in_c && stored_as <= Format::fp32) result.own_margins.push_back(own_margin(value, *in_c));
    // A value that was restored is the true one, unless its digits fit its neighbour too.
    if (stored_as > Format::fp32) margin *= 4 * margin < spacing_at(value, stored_as) ? 0 : 2;
    if (!bias.empty()) margin += bias[i % operands.n()];
    const Index row = i / operands.n() * operands.k();
    const Index column = i % operands.n() * operands.k();
    for (Index k = 0; (in_a || in_b) && k < operands.k(); ++k) {
      const double x = std::abs(operands.a.values[row + k]);
      const double y = std::abs(operands.b.values[column + k]);
      margin += std::abs(operands.scale) * (a[row + k] * (y + b[column + k]) + x * b[column + k]);
    }
    result.printing_margins.push_back(std::isfinite(margin) ? margin : 0);
  }
}

}  // namespace harness::gemm
