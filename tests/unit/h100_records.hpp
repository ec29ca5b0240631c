// Runs a plugin's explain on the records that an H100 made.
#pragma once

#include <doctest/doctest.h>

#include <set>

#include "harness/explain/study.hpp"
#include "results/codec.hpp"
#include "runner/worker/host_services.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace harness::h100 {

using Causes = std::set<std::string>;
using Edit = std::function<void(CellResult&)>;

// Where the plugin wants more runs of a cell than were recorded, the recorded ones stand in for
// them in turn. Each record passes through `edit`, which leaves it out by giving it another status.
inline std::vector<Finding> findings_on(std::vector<CellResult> cells, const Description& plugin,
                                        void (*explain_cells)(Study&), const Edit& edit) {
  const Parameters parameters(plugin);
  for (;;) {
    PluginCall call(parameters);
    for (CellResult cell : cells) {
      edit(cell);
      call.records.push_back(cell);
      call.repeats.push_back(cell.repeat);
    }
    Study study(call.host, call.records);
    explain_cells(study);
    study.publish();
    CHECK(call.misuse.empty());
    for (const ControlRequest& wanted : call.wanted_controls) {
      std::vector<CellResult> runs = cells;
      std::erase_if(runs, [&](const CellResult& run) {
        return parameters.key(run.cell.given) != parameters.key(wanted.given);
      });
      if (runs.empty()) continue;
      CellResult& again = cells.emplace_back(runs[wanted.repeat % runs.size()]);
      again.cell.id += "-as-" + std::to_string(wanted.repeat);
      again.repeat = wanted.repeat;
      again.is_control = true;
    }
    if (cells.size() == call.records.size()) return call.explanation.findings;
  }
}

inline std::vector<ExperimentResult> experiments_in(const std::string& folder) {
  const std::string file = HARNESS_SOURCE_DIR "/reports/h100/" + folder + "/results.json";
  return from_value<Results>(parse_json(read_file(file, 1 << 24))).experiments;
}

// The causes with that verdict, in the measured experiments of these folders of reports/h100.
inline Causes causes_in(std::initializer_list<const char*> folders, const Description& plugin,
                        void (*explain_cells)(Study&), const Edit& edit,
                        Verdict verdict = Verdict::confirmed) {
  Causes causes;
  for (const char* const folder : folders) {
    for (const ExperimentResult& experiment : experiments_in(folder)) {
      if (experiment.cells.front().source != Source::measured) continue;
      for (const Finding& finding : findings_on(experiment.cells, plugin, explain_cells, edit)) {
        if (finding.verdict == verdict) causes.insert(finding.cause);
      }
    }
  }
  return causes;
}

}  // namespace harness::h100
