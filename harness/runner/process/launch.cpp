#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "harness/plugin.h"
#include "runner/process/interrupt.hpp"
#include "runner/process/worker_slot.hpp"
#include "runner/worker/worker.hpp"
#include "support/json.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "timing/sampler.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_reply = std::size_t{4} << 30;
constexpr std::size_t most_ranks_named = 8;
constexpr double launcher_time_to_exit_s = 5;

// Two of Open MPI 4's mpiexec race to make and remove one folder in /tmp, unless each has its own.
class SessionFolder {
 public:
  SessionFolder() {
    std::error_code ignored;
    std::string pattern = fs::temp_directory_path(ignored) / "harness-XXXXXX";
    if (mkdtemp(pattern.data())) path_ = pattern;
  }
  SessionFolder(const SessionFolder&) = delete;
  SessionFolder& operator=(const SessionFolder&) = delete;
  ~SessionFolder() {
    std::error_code ignored;
    if (!path_.empty()) fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::string ranks_text(const std::vector<std::uint32_t>& ranks) {
  std::vector<std::string> names;
  for (const std::uint32_t rank : ranks) {
    if (names.size() < most_ranks_named) names.push_back(std::to_string(rank));
  }
  if (names.size() < ranks.size())
    names.push_back(fmt::format("{} more", ranks.size() - names.size()));
  return (ranks.size() == 1 ? "rank " : "ranks ") + listed(names);
}

class Replies {
 public:
  Replies(RankFiles files, std::uint32_t ranks) : files_(std::move(files)), ranks_(ranks) {}

  // Says whether the cell's outcome is known.
  bool collect() {
    std::error_code ignored;
    // Listed and not probed, since a network file system remembers that a file was missing.
    for (const fs::directory_entry& entry : fs::directory_iterator(files_.folder, ignored)) {
      const auto rank =
          static_cast<std::uint32_t>(std::strtoul(entry.path().filename().c_str(), nullptr, 10));
      if (entry.path() == files_.reply(rank) && !replies_.contains(rank))
        replies_.emplace(rank, parse_cbor_map(read_file(entry.path(), largest_reply)));
    }
    return all_finished() || severity(most_severe()->second) > 0;
  }

  bool all_finished() const {
    return replies_.size() >= ranks_ && severity(most_severe()->second) == 0;
  }

  // `quoted_output` is the launcher's, which passes on all the ranks' output.
  Map outcome(const std::string& quoted_output) const {
    auto [rank, reply] = *most_severe();
    if (const Value* death = reply.find("death"))
      throw WorkerLost(Status::crashed,
                       fmt::format("rank {} {}{}", rank, death->text(), quoted_output));
    if (severity(reply) == failure && ranks_ > 1)
      reply.set("reason", fmt::format("rank {}: {}", rank, reply.at("reason").text()));
    return reply;
  }

  // "rank 1 had not finished, and ranks 2 and 3 had not started".
  std::string absences() const {
    std::vector<std::uint32_t> running;
    std::vector<std::uint32_t> unseen;
    for (std::uint32_t rank = 0; rank < ranks_; ++rank) {
      if (!replies_.contains(rank))
        (fs::exists(files_.started(rank)) ? running : unseen).push_back(rank);
    }
    std::vector<std::string> parts;
    if (!running.empty()) parts.push_back(ranks_text(running) + " had not finished");
    if (!unseen.empty()) parts.push_back(ranks_text(unseen) + " had not started");
    return join(parts, ", and ");
  }

 private:
  static constexpr int failure = 1;

  // A death, a skip or bad input in one rank makes the others fail, and not the other way round.
  static int severity(const Map& reply) {
    if (reply.contains("death")) return 3;
    const std::int64_t status = reply.get("status", int{HARNESS_OK}).integer();
    if (status == HARNESS_OK) return 0;
    return status == HARNESS_FAILED ? failure : 2;
  }

  const std::pair<const std::uint32_t, Map>* most_severe() const {
    static const std::pair<const std::uint32_t, Map> none;
    if (replies_.empty()) return &none;
    return &*std::ranges::max_element(replies_, {},
                                      [](const auto& entry) { return severity(entry.second); });
  }

  RankFiles files_;
  std::uint32_t ranks_;
  std::map<std::uint32_t, Map> replies_;
};

std::string cores_text(std::vector<int> cores) {
  std::ranges::sort(cores);
  std::vector<std::string> spans;
  for (std::size_t first = 0, last = 0; first < cores.size(); first = ++last) {
    while (last + 1 < cores.size() && cores[last + 1] == cores[last] + 1) ++last;
    spans.push_back(first == last ? std::to_string(cores[first])
                                  : fmt::format("{}-{}", cores[first], cores[last]));
  }
  return join(spans, ",");
}

}  // namespace

Map launch(const Launcher& launcher, const Plan& plan, Map request, const fs::path& folder,
           double timeout_s, const std::function<void()>& tick) {
  const RankFiles files{folder};
  request.update({{"ranks", plan.ranks},
                  {"environment", launcher.rank_environment(plan)},
                  {"cores", launcher.cores(plan)},
                  {"working_folder", fs::current_path().string()}});
  fs::remove_all(folder);
  fs::create_directories(folder);
  replace_file(files.request(), {to_cbor(request)});

  const SessionFolder session;
  Map environment = launcher.own_environment(plan);
  if (launcher.is_local() && !session.path().empty())
    environment.set("OMPI_MCA_orte_tmpdir_base", session.path());
  std::vector<std::string> command = launcher.command(plan);
  const std::string program = command.front();
  command.insert(command.begin(), "worker-launcher");
  command.insert(command.end(), {own_executable(), "worker-rank", folder});
  KeptProcess process(command, environment);

  Replies replies(files, plan.ranks);
  for (const double start = now_s();;) {
    const bool ended = process.wait(0, timeout_s - (now_s() - start)) != 0 || process.has_exited();
    throw_if_interrupted();
    if (replies.collect()) {
      if (replies.all_finished()) process.await_exit(launcher_time_to_exit_s);
      process.end();
      const std::string output = process.quoted_output();
      return replies.outcome(launcher.advice(output) + output);
    }
    if (ended || now_s() - start > timeout_s) {
      const std::string absences = replies.absences();
      const std::string death = program + " " + cause_of_death(process.end());
      const std::string late = "no answer within the time limit of " + quantity(timeout_s, "s");
      throw WorkerLost(
          ended ? Status::crashed : Status::timeout,
          fmt::format("{}: {}{}", ended ? death : late, absences, process.quoted_output()));
    }
    if (tick) tick();
  }
}

Map launch_facts(const Launcher& launcher, const Plan& plan) {
  std::vector<std::string> shares;
  for (const std::vector<int>& cores : launcher.cores(plan)) shares.push_back(cores_text(cores));
  const char* const unbound =
      launcher.is_local() ? "none: there are more ranks than cores" : "the launcher's";
  return {{"launcher", join(launcher.command(plan), " ")},
          {"binding", shares.empty() ? unbound : "cores " + join(shares, " | ")}};
}

}  // namespace harness
