#include "common/oplog/errors.hpp"

#include <algorithm>
#include <cmath>

#include "common/oplog/sketch.hpp"

namespace harness::oplog {
namespace {

using What = Damage::What;
using Names = std::initializer_list<std::string_view>;

constexpr std::size_t most_traced_results = 8;

bool is_one_of(const Value& value, Names names) {
  return std::ranges::count(names, value.op_name()) > 0;
}
bool is_difference(const Value& value) { return is_one_of(value, {"add", "sub", "rsub"}); }
bool is_sum(const Value& value) {
  return is_one_of(
      value, {"sum", "mean", "mm", "bmm", "addmm", "baddbmm", "mv", "dot", "cumsum", "var", "std",
              "_euclidean_dist", "convolution", "native_layer_norm", "batch_norm", "addcmul"});
}

bool has_a_domain(const Value& value) {
  return is_one_of(
      value, {"sqrt", "rsqrt", "log", "log2", "log10", "log1p", "xlogy", "logit", "div", "addcdiv",
              "reciprocal", "pow", "acos", "asin", "acosh", "atanh", "erfinv"});
}

// Back from a result, each time to the input with the most error.
std::vector<Id> path_of_error(const Log& log, Id result) {
  std::vector<Id> path;
  for (Id id = result; id != 0; id = worst_input(log, id)) path.push_back(id);
  return path;
}

// Those with the most error first.
std::vector<Id> worst_of(const Log& log, std::span<const Id> results) {
  std::vector<Id> worst(results.begin(), results.end());
  std::ranges::stable_sort(worst, std::greater(), [&](Id id) { return log[id].error; });
  worst.resize(std::min(worst.size(), most_traced_results));
  return worst;
}

double error_before(const Log& log, Id id) {
  double error = 0;
  for (const Id input : log[id].inputs) error = std::max(error, log[input].error);
  return error;
}

double amplification(const Log& log, Id id) {
  return log[id].error / std::max({error_before(log, id), log[id].own_unit(), fp64_unit});
}

bool is_subnormal(const Value& value) {
  const double typical = value.sketch.norm / std::sqrt(static_cast<double>(value.count));
  return value.kind != Kind::view && typical > 0 && typical < 16 * format_of(value.dtype).smallest;
}

// Each input and the output are rounded once, and each addition once in fp32.
double bound_of(double unit, const Check& check) {
  constexpr double margin = 8;  // for fast exponentials, and for sums kept in the output's type
  return margin * std::max(check.sensitivity, 1.0) * (unit + check.terms * fp32_unit);
}

// Under autocast, an fp32 weight's gradient can be summed in the 16 bits of its activations.
double working_unit(const Log& log, const Value& value) {
  double unit = value.own_unit();
  if (value.place->phase != Phase::backward) return unit;
  for (const Id input : value.inputs) {
    if (log[input].dtype.ends_with("float16")) unit = std::max(unit, log[input].own_unit());
  }
  return unit;
}

std::optional<Damage> impossible_value(const Log& log, std::span<const Id> results) {
  if (log.checks.empty()) return std::nullopt;
  const std::vector<bool> feeds = log.ancestry(results);
  for (const auto& [id, check] : log.checks) {
    const double bound = bound_of(working_unit(log, log[id]), check);
    // A weight's gradient can be summed in its own 16 bits.
    const bool sums_coarsely =
        log[id].place->phase == Phase::backward && log[id].own_unit() > fp32_unit;
    if (feeds[id] && std::isfinite(check.own_error) && !is_subnormal(log[id]) &&
        check.own_error > (sums_coarsely ? 8 * bound : bound))
      return Damage{What::impossible, id, results.front(), bound};
  }
  return std::nullopt;
}

std::optional<Damage> cancellation_on(const Log& log, const std::vector<Id>& path) {
  const double spoiled = std::min(log[path.front()].error, 1.0);
  auto jump = path.end();
  for (auto at = path.begin(); at != path.end() && log[*at].error >= spoiled / 100; ++at) {
    if (jump == path.end() || amplification(log, *at) > amplification(log, *jump)) jump = at;
  }
  if (jump == path.end() || amplification(log, *jump) < 64) return std::nullopt;
  // A few elements that cancelled show in the norm only once an op picks or magnifies them.
  const auto sum = std::find_if(jump, path.end(),
                                [&](Id id) { return is_difference(log[id]) || is_sum(log[id]); });
  if (sum == path.end()) return std::nullopt;
  const Value& value = log[*sum];
  // A mean near zero has a large relative error, and nobody would call that a loss of digits.
  const double least = is_difference(value) ? 64 : value.count == 1 ? 1e5 : 1000;
  if (sum == jump ? amplification(log, *sum) < least : !value.has(Flag::lost_digits))
    return std::nullopt;
  const double before = std::max(error_before(log, *sum), value.own_unit());
  return Damage{What::cancellation, *sum, path.front(), spoiled / before};
}

std::optional<Damage> damage_to(const Log& log, Id result) {
  const Value& spoiled = log[result];
  if (spoiled.error <= std::min(16 * spoiled.unit, 0.05)) return std::nullopt;
  const std::vector<Id> path = path_of_error(log, result);

  const auto infinite = std::find_if(path.rbegin(), path.rend(), [&](Id id) {
    return std::isinf(log[id].error) && log[id].has(Flag::overflowed);
  });
  const bool left_domain = infinite != path.rend() &&
                           log[*infinite].sketch.norm < format_of(log[*infinite].dtype).largest &&
                           has_a_domain(log[*infinite]);
  if (infinite != path.rend() && !left_domain) return Damage{What::overflow, *infinite, result};
  for (const Id id : path) {
    if (log[id].error < std::min(spoiled.error, 1.0) / 100 && !left_domain) break;
    if (is_subnormal(log[id]) && amplification(log, id) > 16)
      return Damage{What::underflow, id, result};
  }
  if (spoiled.error <= std::min(1000 * spoiled.unit, 0.1)) return std::nullopt;
  const std::optional<Damage> cancelled = cancellation_on(log, path);
  return left_domain && !cancelled ? Damage{What::domain, *infinite, result} : cancelled;
}

std::optional<Growth> growth_to(const Log& log, Id result) {
  const double harmless = std::min(1e4 * log[result].unit, 0.1);
  if (!(log[result].error > harmless)) return std::nullopt;
  const std::vector<Id> path = path_of_error(log, result);
  const Id first_spoiled =
      *std::prev(std::ranges::find_if(path, [&](Id id) { return !(log[id].error > harmless); }));
  // A sum or an element near zero has a large relative error, and is as good as its neighbours.
  const Value& value = log[first_spoiled];
  const bool picks = std::ranges::any_of(value.inputs, [&](Id input) {
    return log[input].kind == Kind::view && log[input].count < log[log.base(input)].count;
  });
  const bool adds_up =
      is_sum(value) || is_difference(value) || value.place->phase != Phase::forward;
  const bool grows_on = log[result].error > 30 * value.error;
  if ((picks || adds_up) && amplification(log, first_spoiled) > 2 && !grows_on) return std::nullopt;

  std::map<std::pair<const Place*, std::string_view>, Growth> by_line;
  for (const Id id : path) {
    if (log[id].kind == Kind::view) continue;
    const auto [line, is_new] =
        by_line.try_emplace({log[id].place, log[id].op}, Growth{id, result, 1, 0});
    const double least = log[result].unit;
    line->second.factor *= std::max(log[id].error, least) / std::max(error_before(log, id), least);
    ++line->second.calls;
  }
  const auto most = [](const auto& line) { return std::pair(line.second.factor, line.second.at); };
  Growth growth = std::ranges::max_element(by_line, {}, most)->second;
  // Other lines may take back part of what one adds.
  if (growth.calls > 1) growth.factor = std::min(growth.factor, log[result].error / value.unit);
  return growth;
}

}  // namespace

Id worst_input(const Log& log, Id id) {
  const std::span<const Id> inputs = log[id].inputs;
  // Of the terms of a sum, a small one may well be all error.
  const auto weight = [&](Id input) {
    const Value& base = log[log[input].kind == Kind::view ? log.base(input) : input];
    const double count = static_cast<double>(std::max<std::int64_t>(base.count, 1));
    return is_difference(log[id]) ? base.sketch.error / std::sqrt(count) : log[input].error;
  };
  const auto worst = std::ranges::max_element(inputs, {}, weight);
  return worst == inputs.end() || log[*worst].error == 0 ? 0 : *worst;
}

std::optional<Growth> find_growth(const Log& log, std::span<const Id> results) {
  for (const Id result : worst_of(log, results)) {
    if (const std::optional<Growth> growth = growth_to(log, result)) return growth;
  }
  return std::nullopt;
}

std::optional<LostUpdates> find_lost_updates(const Log& log) {
  Id weight = 0;
  double made = 0;
  double due = 0;
  for (const Result& result : log.results) {
    const Value& after = log[result.value];
    if (!result.is_weight() || after.own_unit() <= fp32_unit || after.inputs.empty()) continue;
    const Value& before = log[after.inputs.front()];
    if (before.count != after.count || before.dtype != after.dtype || before.kind == Kind::view ||
        !std::isfinite(after.error))
      continue;
    const double move = after.sketch.first - before.sketch.first;
    made += move * (after.sketch.real_first - before.sketch.real_first);
    due += move * move;
    weight = result.value;
  }
  if (!(made < due / 2)) return std::nullopt;
  return LostUpdates{weight, std::min(1 - made / due, 1.0)};
}

std::optional<Damage> find_damage(const Log& log, std::span<const Id> results) {
  if (results.empty()) return std::nullopt;
  if (std::optional<Damage> damage = impossible_value(log, results)) return damage;
  std::optional<Damage> gravest;
  for (const Id result : worst_of(log, results)) {
    const std::optional<Damage> damage = damage_to(log, result);
    if (damage && (!gravest || damage->what < gravest->what)) gravest = damage;
  }
  return gravest;
}

std::optional<Damage> skipped_step(const Log& log, Id id) {
  const auto skip = std::ranges::find(log.notes, "skipped-step", &Note::name);
  if (skip == log.notes.end() || skip->after > id) return std::nullopt;
  for (Id gradient = skip->after; gradient > 0; --gradient) {
    if (std::isinf(log[gradient].error)) return damage_to(log, gradient);
  }
  return std::nullopt;
}

std::vector<Loss> largest_losses(const Log& log, std::span<const Id> results, std::size_t count) {
  const std::vector<bool> feeds = log.ancestry(results);
  std::map<std::tuple<std::string_view, std::uint32_t, Phase, std::string_view>, Loss> by_line;
  const auto added = [&](Id id) {
    const Value& value = log[id];
    // What conditioning makes of its inputs' errors is not the op's doing.
    const auto check = log.checks.find(id);
    if (check != log.checks.end()) return std::min(check->second.own_error, 8 * value.own_unit());
    const double before = error_before(log, id);
    const double grown = std::sqrt(std::max(value.error * value.error - before * before, 0.0));
    return std::min(grown, (is_sum(value) ? 2 : 0.5) * value.own_unit());
  };
  for (Id id = 1; id < log.end(); ++id) {
    const Value& value = log[id];
    const bool is_rounded = value.error > 0 && value.error < 1;
    if (!feeds[id] || !is_varied(value) || !is_rounded) continue;
    Loss& loss = by_line[{value.place->file, value.place->line, value.place->phase, value.op}];
    if (loss.at == 0 || added(id) > added(loss.at)) loss.at = id;
    loss.error = std::hypot(loss.error, added(id));
    ++loss.calls;
  }
  std::vector<Loss> losses;
  for (const auto& [line, loss] : by_line) {
    if (loss.error > 0) losses.push_back(loss);
  }
  std::ranges::stable_sort(losses, std::greater(), &Loss::error);
  losses.resize(std::min(losses.size(), count));
  return losses;
}

double rounding_error(const Log& log) {
  double of_weights = 0;
  std::optional<double> of_others;
  for (const Result& result : log.results) {
    const Value& value = log[result.value];
    if (!value.is_float()) continue;
    if (result.is_weight()) of_weights = std::max(of_weights, value.error);
    if (!result.is_weight()) of_others = std::max(of_others.value_or(0), value.error);
  }
  return of_others.value_or(of_weights);
}

Id first_unrepeated(const Log& first, const Log& second) {
  std::vector<Id> results;
  for (const Result& result : second.results) results.push_back(result.value);
  const std::vector<bool> feeds = second.ancestry(results);
  for (Id id = 1; id < std::min(first.end(), second.end()); ++id) {
    const Value& a = first[id];
    const Value& b = second[id];
    if (a.op != b.op || a.count != b.count) break;
    if (feeds[id] &&
        (real_gap(a, b) > 1e-13 || (b.kind == Kind::view && a.constants != b.constants)))
      return id;
  }
  return 0;
}

}  // namespace harness::oplog
