#include "runner/schedule/whole_run.hpp"

#include <fmt/format.h>

#include "runner/process/interrupt.hpp"
#include "runner/schedule/environment.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

void restore_from_journal(Runs& runs, const RunContext& context) {
  const Journal& earlier = context.folder->earlier();
  const std::size_t journalled = earlier.cells.size();
  std::int64_t restored = 0;
  std::int64_t all = 0;
  for (std::size_t section = 0; section < runs.size(); ++section) {
    restored += static_cast<std::int64_t>(runs[section].restore_from_journal(context, section));
    all += std::ssize(runs[section].table().cells());
  }
  if (journalled == 0) return;
  const char* const why_none = "; the cells, their files, the plugin or the machine have changed";
  context.progress->remark(fmt::format("resuming: the journal has {} of {}{}", grouped(restored),
                                       counted(all, "cell"), restored == 0 ? why_none : ""));
}

// Those that a resumed run would need, and those that the experiments still to come have restored.
std::set<std::string> tensors_to_keep(const Runs& runs, bool keep_all) {
  std::set<std::string> files;
  for (const ExperimentRun& run : runs) {
    const bool keeps = keep_all || !run.is_complete();
    for (const CellResult& cell : run.table().cells()) {
      for (const auto& [name, kept] : cell.files) {
        if (keeps || kept.lasting) files.insert(kept.file);
      }
      if (!keeps) continue;
      for (const auto& [name, tensor] : cell.tensors) files.insert(tensor.file);
    }
  }
  return files;
}

}  // namespace

Results run_all(Runs runs, Catalogue& catalogue, const RunContext& context,
                const std::optional<Shard>& shard, bool keep_tensors) {
  keep_tensors |= shard.has_value();
  // The controls in the journal have tensors too, and are not known until they are asked for.
  const bool is_resumed = !context.folder->earlier().cells.empty();
  Results results;
  results.environment = host_environment();
  results.shard = shard;
  try {
    for (const ExperimentRun& run : runs) results.environment.update(run.plugin().survey());
    restore_from_journal(runs, context);
    for (ExperimentRun& run : runs) {
      catalogue.end_workers(&run.plugin());  // the others can hold memory, or a GPU
      run.run(keep_tensors);
      context.folder->remove_scratch();
      if (!is_resumed || &run == &runs.back())
        context.folder->remove_tensors(tensors_to_keep(runs, keep_tensors));
    }
  } catch (const Interrupted&) {
    results.interrupted = true;
    context.folder->remove_scratch();
  }
  context.progress->clear();
  catalogue.end_workers();
  context.folder->earlier() = {};
  for (ExperimentRun& run : runs) {
    if (shard) results.shard->files.update(run.file_hashes());
    for (CellResult& cell :
         results.experiments.emplace_back(run.take_result(shard.has_value())).cells) {
      cell.each_file([&](std::string& file, bool lasting) {
        if (!keep_tensors && !lasting) file.clear();
      });
    }
  }
  return results;
}

}  // namespace harness
