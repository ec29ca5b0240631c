#include "results/strict.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace harness {

bool fails_the_run(const Results& results, const CellResult& cell) {
  const bool is_excused = cell.is_control && cell.status == Status::timeout && !results.strict;
  return cell.status > Status::skipped && !is_excused;
}

std::string strict_failure(const Results& results, const CellResult& cell) {
  if (!results.strict || cell.is_control) return "";
  if (cell.status == Status::skipped)
    return fmt::format("--strict: {} was skipped: {}", cell.label, cell.reason);
  return cell.fallback.empty() ? "" : "--strict: " + cell.fallback;
}

std::string strict_failure(const Results& results, const ExpectationResult& expectation) {
  // In a shard, it can be about another shard's cells.
  if (!results.strict || results.shard || expectation.outcome != Outcome::not_checked) return "";
  return fmt::format("--strict: '{}' was not checked: {}", expectation.text, expectation.detail);
}

std::string why_nothing_ran(const Results& results) {
  const auto is_skipped = [](const CellResult& cell) { return cell.status == Status::skipped; };
  const CellResult* first = nullptr;  // a shard can have none
  for (const ExperimentResult& experiment : results.experiments) {
    if (!std::ranges::all_of(experiment.cells, is_skipped)) return "";
    if (!first && !experiment.cells.empty()) first = &experiment.cells.front();
  }
  return first ? "every cell was skipped: " + first->reason : "";
}

}  // namespace harness
