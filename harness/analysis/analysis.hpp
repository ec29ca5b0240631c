// What the host works out for every plugin: the cause param:NAME, by a walk from each baseline to
// its cell that changes one method parameter at a time, and whether the expectations hold.
#pragma once

#include <filesystem>

#include "analysis/controls.hpp"
#include "experiment/experiment.hpp"

namespace harness {

struct Walk {
  std::size_t baseline = 0;
  std::size_t cell = 0;
  // The parameters that differ, in walking order. Empty where the outputs cannot be compared: the
  // work differs, or one side is an observation.
  std::vector<std::string> changed;
  // From the baseline to the cell, one more than `changed`. Empty if no order can run.
  std::vector<std::size_t> stops;
};

// One for each cell that ran, and whose baseline ran. Runs the controls that lie between.
std::vector<Walk> walk_from_baselines(Controls& controls, const Parameters& parameters);

struct OutputDifference {
  enum class Kind : std::uint8_t { tensor, series, metric };

  Kind kind = Kind::tensor;
  std::string name;
  // Relative for tensors and series, absolute for metrics; NaN where the shapes differ.
  double distance = 0;
  std::string text;
};

struct OutputComparison {
  std::size_t compared = 0;
  std::vector<OutputDifference> differences;  // tensors first, then series, then metrics
};

// A metric's samples, or a series that is named after a noisy metric.
bool is_noisy_series(const std::string& name, const Description& plugin);

// Those that a repeat should give again: tensors, series and quiet metrics.
OutputComparison compare_outputs(const Record& from, const Record& to, const Description& plugin,
                                 const std::filesystem::path& run_folder);

// Runs the repeats that the proofs need. A step that is among `answered`, by its cause and its
// cells, is left out.
std::vector<Finding> attribute(const std::vector<Walk>& walks, Controls& controls,
                               const Parameters& parameters,
                               const std::filesystem::path& run_folder,
                               const std::vector<Finding>& answered);

// Each metric that has an interval in both cells, over every run of their parameters.
std::vector<MetricChange> noisy_changes(const Controls& controls, std::size_t from, std::size_t to);

std::string expectation_text(const Expectation& expectation, const Description& plugin);

// Checks an experiment's `expect` list against its results.
std::vector<ExpectationResult> check_expectations(const Experiment& experiment,
                                                  const ExperimentResult& result,
                                                  bool is_shard = false);

}  // namespace harness
