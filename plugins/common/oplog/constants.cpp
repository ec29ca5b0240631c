#include "common/oplog/constants.hpp"

#include <algorithm>
#include <cmath>

#include "support/parse.hpp"

namespace harness::oplog {
namespace {

struct Constant {
  std::string_view name;
  std::string_view text;
};

Constant take_constant(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find('\t'));
  rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  const std::size_t sign = std::min(field.find('='), field.size());
  return {field.substr(0, sign), field.substr(std::min(sign + 1, field.size()))};
}

}  // namespace

std::optional<double> OtherConstant::gap() const {
  const std::optional<double> x = parsed<double>(baseline);
  const std::optional<double> y = parsed<double>(subject);
  const auto is_integer = [](std::string_view text) {
    return text.find_first_of(".en") > text.size();
  };
  if (!x || !y || (*x != *y && is_integer(baseline) && is_integer(subject))) return std::nullopt;
  return *x == *y ? 0 : std::abs(*x - *y) / std::max(std::abs(*x), std::abs(*y));
}

bool OtherConstant::is_computed() const { return std::min(baseline.size(), subject.size()) >= 9; }

bool OtherConstant::is_a_size() const {
  return name.find("size") != std::string_view::npos && !name.starts_with("kernel");
}

bool OtherConstant::is_a_mask() const {
  return parsed<double>(baseline).value_or(0) < -9e3 && parsed<double>(subject).value_or(0) < -9e3;
}

double rounding_of(std::string_view number) {
  const double x = std::abs(parsed<double>(number).value_or(0));
  std::string_view digits = number.substr(0, number.find('e'));
  if (digits.find('.') == std::string_view::npos || x == 0 || x > 1e30) return 0;
  digits.remove_prefix(digits.find_first_not_of("-0."));
  const auto count = std::ranges::count_if(digits, [](char c) { return c != '.'; });
  int exponent = 0;
  if (count < 7 || std::fmod(std::frexp(x, &exponent) * 4096, 1) == 0) return 0;
  if (static_cast<float>(x) == x) return fp32_unit;
  return count > 12 ? 0 : std::min(5 * std::pow(10.0, static_cast<double>(-count)), fp32_unit);
}

std::vector<std::string_view> numbers_in(std::string_view constants) {
  std::vector<std::string_view> numbers;
  while (!constants.empty()) numbers.push_back(take_constant(constants).text);
  return numbers;
}

std::string_view constant_of(const Value& value, std::string_view name) {
  for (std::string_view rest = value.constants; !rest.empty();) {
    const Constant constant = take_constant(rest);
    if (constant.name == name) return constant.text;
  }
  return {};
}

std::vector<OtherConstant> other_constants(const Value& baseline, const Value& subject) {
  std::vector<OtherConstant> others;
  if (baseline.constants == subject.constants) return others;
  for (std::string_view rest = baseline.constants; !rest.empty();) {
    const Constant ours = take_constant(rest);
    const OtherConstant both{ours.name, ours.text, constant_of(subject, ours.name)};
    const bool is_same = both.baseline == both.subject || both.gap().value_or(1) <= 2 * fp32_unit;
    if (!is_same && !both.subject.empty()) others.push_back(both);
  }
  return others;
}

}  // namespace harness::oplog
