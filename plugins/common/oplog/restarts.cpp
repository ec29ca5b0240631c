#include "common/oplog/restarts.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "common/oplog/constants.hpp"
#include "common/oplog/sketch.hpp"

namespace harness::oplog {
namespace {

constexpr Id recent_values = 16;

// A value with no good digit says nothing of how finely its neighbours are known.
double usable(double error) { return error < 0.5 ? error : 0; }

// A number that Python made into a tensor, and that fp32 has likely rounded.
bool is_rounded_number(const Value& value) {
  int exponent = 0;
  return value.kind == Kind::entry && value.count == 1 && value.dtype == "float32" &&
         std::fmod(std::frexp(value.sketch.first, &exponent) * 4096, 1) != 0;
}

}  // namespace

std::map<Id, Restart> restarts_in(const Log& log) {
  std::map<Id, Restart> restarts;
  std::map<std::pair<std::int64_t, double>, Id> that_left;  // by count and projection
  double of_numbers = 0;
  double of_tensors = 0;
  auto result = log.results.begin();
  for (Id id = 1; id < log.end(); ++id) {
    for (; result != log.results.end() && result->after < id; ++result) {
      const Value& left = log[result->value];
      if (result->is_weight() || left.error == 0) continue;
      that_left[{left.count, left.sketch.real_first}] = result->value;
      double& largest = left.count > 1 ? of_tensors : of_numbers;
      if (result->how != "print") largest = std::max(largest, usable(left.error));
    }
    const Value& value = log[id];
    if (!value.is_float()) continue;
    double error = 0;
    // A draw has no twin either, though it may compute, as fused attention with dropout does.
    if (value.kind == Kind::opaque || (value.kind == Kind::draw && !value.inputs.empty())) {
      for (const Id input : value.inputs) error = std::max(error, usable(log[input].error));
      restarts[id] = {error + value.unit};
    } else if (value.op == "unseen") {
      for (Id i = id - std::min(id, recent_values); i < id; ++i)
        error = std::max(error, usable(log[i].error));
      restarts[id] = {error + value.unit};
    } else if (value.kind == Kind::entry) {
      const double near = 1e-13 * value.sketch.norm;
      const auto same = that_left.lower_bound({value.count, value.sketch.first - near});
      error = value.count > 1024 ? of_tensors : std::max(of_tensors, of_numbers);
      if (same != that_left.end() && same->first.first == value.count &&
          same->first.second <= value.sketch.first + near &&
          (value.count > 1 ? is_varied(value) : value.unit <= fp32_unit && near > 0)) {
        restarts[id] = {usable(log[same->second].error), same->second};
      } else if (error > 0) {
        restarts[id] = {error};
      }
    }
  }
  return restarts;
}

std::map<Id, Restart> restarts_against(const Log& log, const Log& other) {
  std::unordered_map<std::string_view, double> sizes;  // by a call's constants
  std::set<std::string_view> theirs;
  std::set<double> their_entries;
  for (const Value& value : other.values) {
    if (is_rounded_number(value)) their_entries.insert(value.sketch.first);
    if (!sizes.try_emplace(value.constants).second) continue;
    for (const std::string_view number : numbers_in(value.constants)) theirs.insert(number);
  }
  std::map<Id, Restart> restarts = restarts_in(log);
  for (Id id = 1; id < log.end(); ++id) {
    const Value& value = log[id];
    const auto [known, is_new] = sizes.try_emplace(value.constants);
    for (const std::string_view number : numbers_in(is_new ? value.constants : "")) {
      if (!theirs.contains(number)) known->second = std::max(known->second, rounding_of(number));
    }
    const bool enters = is_rounded_number(value) && !their_entries.contains(value.sketch.first);
    const double size = enters ? fp32_unit : known->second;
    if (size > 0 && value.is_float()) restarts.try_emplace(id, Restart{size});
  }
  return restarts;
}

ItemErrors::ItemErrors(const Log& log) {
  double largest = 0;
  for (const Result& result : log.results) {
    const double error = usable(log[result.value].error);
    if (!result.is_weight() && result.how != "save" && error > largest)
      largest_[result.after] = largest = error;
  }
}

double ItemErrors::before(Id id) const {
  const auto next = largest_.lower_bound(id);
  return next == largest_.begin() ? 0 : std::prev(next)->second;
}

}  // namespace harness::oplog
