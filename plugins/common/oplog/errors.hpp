// Where one run's own error comes from: how far its values are from their twins.
#pragma once

#include <optional>

#include "common/oplog/log.hpp"

namespace harness::oplog {

// An error that is more than the usual rounding.
struct Damage {
  // `domain`: rounding gave a logarithm or a divisor a zero, or a root something below it.
  enum class What : std::uint8_t { overflow, underflow, domain, cancellation, impossible };

  What what = What::overflow;
  Id at = 0;
  Id result = 0;    // that it spoils
  double size = 0;  // the amplification of a cancellation, or the bound that an op exceeds
};

// Of those that reach one of `results`, the gravest.
std::optional<Damage> find_damage(const Log& log, std::span<const Id> results);

// The overflow that made a gradient scaler skip a step before `id`.
std::optional<Damage> skipped_step(const Log& log, Id id);

// Rounding that has grown until it spoils a result, with no one op at fault.
struct Growth {
  Id at = 0;  // the op that magnifies it most; or the line's last, where it builds up over many
  Id result = 0;
  double factor = 0;      // by which they magnify it
  std::size_t calls = 1;  // that it takes for that
};
std::optional<Growth> find_growth(const Log& log, std::span<const Id> results);

// Weights of 16 bits that make less than half of the moves of their twins.
struct LostUpdates {
  Id weight = 0;
  double share = 0;
};
std::optional<LostUpdates> find_lost_updates(const Log& log);

// The input that brings in the most error, or 0.
Id worst_input(const Log& log, Id id);

// The error that an op adds to that of its inputs, taking the two as independent.
struct Loss {
  Id at = 0;         // the worst of the op's calls at that line
  double error = 0;  // relative; over all those calls
  std::size_t calls = 0;
};
std::vector<Loss> largest_losses(const Log& log, std::span<const Id> results, std::size_t count);

// The largest relative error among the results. The weights count only if nothing else left.
double rounding_error(const Log& log);

// Of two runs of one command: the first value whose bits differ, in the second. Or 0.
Id first_unrepeated(const Log& first, const Log& second);

}  // namespace harness::oplog
