#include <algorithm>
#include <map>
#include <set>

#include "analysis/analysis.hpp"
#include "cli/commands.hpp"
#include "experiment/files.hpp"
#include "experiment/matrix.hpp"
#include "harness/explain/ranking.hpp"
#include "results/stored.hpp"
#include "tensor/tensor_file.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

void note_why_not(ExperimentResult& section, const std::string& reason) {
  section.notes.insert(section.notes.begin(),
                       "These findings and charts are each shard's own, so none spans two shards. "
                       "Explaining all the cells together failed: " +
                           reason);
}

// The cells name files from where the shards ran, and experiment.yaml from its own folder.
void agree_on_paths(ExperimentResult& section, Experiment& experiment) {
  const std::vector<Map> givens = expand(experiment);
  std::map<std::string, Value> for_cells;
  std::map<std::string, Value> for_selectors;
  for (const CellResult& cell : section.cells) {
    if (cell.is_control || cell.index >= givens.size()) continue;
    for (const auto& [name, stored] : cell.cell.given) {
      const Parameter* parameter = section.plugin.parameter(name);
      const Value read = givens[cell.index].get(name);
      if (!parameter || parameter->type != Type::file || !stored.is_text() || !read.is_text())
        continue;
      std::error_code ignored;
      if (fs::equivalent(split_address(stored.text()).file, split_address(read.text()).file,
                         ignored)) {
        for_selectors[read.text()] = stored;
      } else {
        for_cells[stored.text()] = read;
      }
    }
  }
  const auto translate = [](Value& value, const std::map<std::string, Value>& paths) {
    if (value.is_text() && paths.contains(value.text())) value = paths.at(value.text());
  };
  for (CellResult& cell : section.cells) {
    cell.cell.base_folder = fs::absolute(experiment.folder / ".");
    for (Map* values : {&cell.cell.params, &cell.cell.given}) {
      for (auto& [name, value] : *values) translate(value, for_cells);
    }
  }
  for (Expectation& expectation : experiment.expect) {
    for (auto& [name, values] : expectation.cells.wanted) {
      for (Value& value : values) translate(value, for_selectors);
    }
  }
}

bool has_its_files(const CellResult& cell) {
  std::error_code ignored;
  const auto exists = [&](const auto& entry) { return fs::exists(entry.second.file, ignored); };
  return std::ranges::all_of(cell.tensors, exists) && std::ranges::all_of(cell.files, exists);
}

// Returns why it could not, or nothing.
std::string explain_again(ExperimentResult& section, const Experiment& experiment, Plugin& plugin) {
  if (plugin.description().version != section.plugin.version)
    return "the plugin here has another version than the shards had.";
  if (!std::ranges::all_of(section.cells, has_its_files))
    return "a shard's tensors/ or files/ folder is gone.";
  // The tensors lie in several folders, and are named by their whole paths.
  ExplainOutcome outcome = plugin.explain(section.cells, false,
                                          {.run_folder = "/",
                                           .base_folder = fs::absolute(experiment.folder / "."),
                                           .timeout_s = experiment.timeout_s});
  if (!outcome.failure.empty()) return outcome.failure;

  // The host's findings concern two cells of one shard, so they stand.
  std::vector<Finding>& findings = outcome.explanation.findings;
  std::set<std::pair<std::string, std::vector<std::string>>> given;
  for (const Finding& finding : findings) given.emplace(finding.cause, finding.cells);
  for (Finding& finding : section.findings) {
    if (finding.cause.starts_with("param:") && !given.contains({finding.cause, finding.cells}))
      findings.push_back(std::move(finding));
  }
  rank(findings);
  static_cast<Explanation&>(section) = std::move(outcome.explanation);
  section.explain_failure.clear();
  return "";
}

}  // namespace

void explain_as_one_run(Results& merged, const fs::path& shard_folder, const fs::path& out,
                        Catalogue& catalogue) {
  std::vector<Experiment> experiments;
  try {
    experiments = read_experiment_file(shard_folder / "experiment.yaml", catalogue.lookup());
  } catch (const InputError& error) {
    for (ExperimentResult& section : merged.experiments) note_why_not(section, error.what());
    std::error_code ignored;
    fs::copy_file(shard_folder / "experiment.yaml", out / "experiment.yaml", ignored);
    return;
  }
  replace_file(out / "experiment.yaml", {to_yaml(experiments, out)});

  auto next = experiments.begin();  // --only may have left some of them out of the results
  for (ExperimentResult& section : merged.experiments) {
    next = std::find_if(next, experiments.end(), [&](const Experiment& e) {
      return e.title == section.title && e.plugin() == section.plugin.name;
    });
    if (next == experiments.end()) {
      note_why_not(section, "experiment.yaml does not have this section.");
      continue;
    }
    Experiment& experiment = *next++;
    if (section.cells.empty()) continue;
    agree_on_paths(section, experiment);
    const std::string failure =
        explain_again(section, experiment, catalogue.named(experiment.plugin(), {}));
    if (!failure.empty()) note_why_not(section, failure);
    if (has_every_shard(merged)) section.expectations = check_expectations(experiment, section);
  }
}

}  // namespace harness
