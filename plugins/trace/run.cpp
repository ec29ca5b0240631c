#include <fmt/format.h>

#include <filesystem>

#include "common/blame.hpp"
#include "common/timeline/readers/readers.hpp"
#include "common/timeline/split/accountant.hpp"
#include "support/files.hpp"
#include "trace/trace.hpp"

namespace harness::trace {
namespace {

using namespace timeline;

// Planning reads this much, so that a damaged file stops the run before it starts.
constexpr std::uint64_t most_bytes_read_twice = 8 << 20;

Account account_of(const std::vector<std::string>& files) {
  const bool by_nsight = format_of_trace(files.front()) == TraceFormat::nsight_export;
  Accountant accountant(by_nsight ? Origin::nsight : Origin::torch_profiler);
  std::map<std::int64_t, std::string> file_by_rank;
  for (const std::string& file : files) {
    std::vector<Process> processes;
    if (format_of_trace(file) == TraceFormat::nsight_export) {
      processes = read_nsight_export(file);
    } else {
      processes.push_back(read_torch_profile(file));
    }
    for (std::size_t i = 0; i < processes.size(); ++i) {
      const std::int64_t rank = processes[i].rank;
      if (rank >= 0 && !file_by_rank.emplace(rank, file).second)
        throw InputError(file, fmt::format("it is of rank {}, and so is {}. Keep one file for each "
                                           "rank in the folder, or name both to compare them",
                                           rank, file_by_rank[rank]));
      std::string name = files.size() > 1 ? std::filesystem::path(file).filename().string() : "";
      if (processes.size() > 1) name += fmt::format("{}process {}", name.empty() ? "" : ", ", i);
      accountant.add(Ties(processes[i]), name);
    }
  }
  return std::move(accountant).finish();
}

}  // namespace

Plan plan(const Cell& cell) {
  return blaming("file", [&] {
    const std::vector<std::string> files = trace_files(cell.params.at("file").text());
    std::uint64_t bytes = 0;
    for (const std::string& file : files) {
      format_of_trace(file);
      bytes += InputFile(file).size();
    }
    if (bytes <= most_bytes_read_twice) account_of(files);
    return Plan{.seconds = static_cast<double>(bytes) / 2e8, .no_controls = true};
  });
}

void run(const Run& run) {
  run.source(Source::imported);
  const auto account =
      blaming("file", [&] { return account_of(trace_files(run.param("file").text())); });
  run.metric("gpu_kernels", account.kernels);
  run.metric("gpu_busy_s", account.busy_s);
  run.metric("communication_s", account.collectives_s);
  run.metric("exposed_communication_s", account.exposed_s);
  if (account.ranks.empty()) return;
  run.metric("step_time_s", account.split().total());
  if (const Interval interval = account.step_interval(); interval.low <= interval.high)
    run.interval("step_time_s", interval);
  if (!account.pacemaker().gpu.empty()) run.fact("gpu", account.pacemaker().gpu);
  run.fact("ranks", account.ranks.size());
  run.fact(account_fact, packed(account));
  if (!account.has_steps())
    run.note("Nothing in the trace marks steps or repeats, so all of it counts as one step.");
  if (account.world_size > std::ssize(account.ranks))
    run.note(fmt::format(
        "The job has {} ranks, and {} traced here. A folder with one file for "
        "each rank shows who waits for whom.",
        account.world_size,
        account.ranks.size() == 1 ? "one is" : fmt::format("{} are", account.ranks.size())));
}

}  // namespace harness::trace
