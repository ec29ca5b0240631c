// The arguments of an op that are no tensors: "eps=1e-05", with a tab before the next.
#pragma once

#include <optional>

#include "common/oplog/log.hpp"

namespace harness::oplog {

struct OtherConstant {
  std::string_view name;
  std::string_view baseline;
  std::string_view subject;

  // Relative; nothing unless both are numbers, and one is no integer.
  std::optional<double> gap() const;
  bool is_computed() const;  // both have more digits than anybody types
  bool is_a_size() const;    // it follows from a shape
  bool is_a_mask() const;    // both are so low that a softmax takes them alike
};

// Those that both calls have. Numbers that fp32 cannot tell apart are the same.
std::vector<OtherConstant> other_constants(const Value& baseline, const Value& subject);

// The relative error that a constant may have as the short form of another: one of 7 to 12 digits,
// such as 0.70710678, or one that has been through fp32. Else 0.
double rounding_of(std::string_view number);

// The values of its constants, as text.
std::vector<std::string_view> numbers_in(std::string_view constants);

std::string_view constant_of(const Value& value, std::string_view name);

}  // namespace harness::oplog
