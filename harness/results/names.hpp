// The names under which enumerators are stored and shown.
#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>

#include "results/results.hpp"

namespace harness {

constexpr auto names_of(Type) {
  return std::array{"text", "bool", "int", "real", "choice", "duration", "bytes", "seed", "file"};
}
constexpr auto names_of(Role) { return std::array{"work", "method", "observation"}; }
constexpr auto names_of(Better) { return std::array{"neither", "lower", "higher"}; }
constexpr auto names_of(Status) {
  return std::array{"ok", "skipped", "failed", "crashed", "timeout"};
}
constexpr auto names_of(Source) {
  return std::array{"measured", "emulated", "modelled", "imported"};
}
constexpr auto names_of(Verdict) {
  return std::array{"not-tested", "confirmed", "consistent", "ruled-out", "unexplained"};
}
constexpr auto names_of(Finding::Basis::Kind) {
  return std::array{"control", "replay", "arithmetic", "observed"};
}
constexpr auto names_of(Finding::Priority) {
  return std::array{"unranked", "wrong-result", "wrong-measure", "difference",
                    "slowness", "remark",       "parameter",     "caveat"};
}
constexpr auto names_of(ExhibitKind) {
  return std::array{"table", "lines", "points", "bars", "histogram", "heatmap", "timeline"};
}
constexpr auto names_of(Change) { return std::array{"unknown", "none", "lower", "higher"}; }
constexpr auto names_of(Outcome) { return std::array{"held", "failed", "not-checked"}; }

template <class Enum>
concept NamedEnum = requires(Enum e) { names_of(e); };

template <NamedEnum Enum>
std::string name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

}  // namespace harness
