#include <fmt/format.h>

#include "cli/commands.hpp"
#include "results/names.hpp"
#include "results/strict.hpp"

namespace harness {
namespace {

std::string failure_in(const Results& results, const ExperimentResult& experiment) {
  for (const CellResult& cell : experiment.cells) {
    if (fails_the_run(results, cell))
      return fmt::format("{}: {}: {}", cell.label, name_of(cell.status), cell.reason);
  }
  return experiment.explain_failure.empty() ? ""
                                            : "explaining failed: " + experiment.explain_failure;
}

std::string strict_failure_in(const Results& results, const ExperimentResult& experiment) {
  for (const CellResult& cell : experiment.cells) {
    if (std::string reason = strict_failure(results, cell); !reason.empty()) return reason;
  }
  for (const ExpectationResult& e : experiment.expectations) {
    if (std::string reason = strict_failure(results, e); !reason.empty()) return reason;
  }
  return "";
}

}  // namespace

ExitStatus exit_status(const Results& results) {
  if (results.interrupted) return {exit_interrupted, "interrupted; the finished cells are kept"};
  for (const ExperimentResult& experiment : results.experiments) {
    std::string reason = failure_in(results, experiment);
    if (reason.empty()) reason = strict_failure_in(results, experiment);
    if (!reason.empty()) return {exit_cell_failed, reason};
  }
  if (std::string reason = why_nothing_ran(results); !reason.empty())
    return {exit_cell_failed, reason};
  for (const ExperimentResult& experiment : results.experiments) {
    for (const ExpectationResult& e : experiment.expectations) {
      if (e.outcome == Outcome::failed)
        return {exit_expectation_failed, fmt::format("expected that {}, but {}", e.text, e.detail)};
    }
  }
  return {};
}

}  // namespace harness
