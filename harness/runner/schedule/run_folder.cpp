#include "runner/schedule/run_folder.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "results/stored.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"
#include "tensor/tensor_file.hpp"
#include "timing/sampler.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

// A killed process loses nothing that it wrote. This bounds what a power cut loses.
constexpr double sync_every_s = 10;

// All that a run writes or deletes. A folder that has any of these is not ours to use.
constexpr std::array own_names{journal_file_name, results_file_name, "results.csv",     "junit.xml",
                               "report.md",       "report.html",     "experiment.yaml", "charts",
                               "tensors",         "files",           "scratch"};

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

RunFolder::RunFolder(fs::path path)
    : path_(std::move(path)), scratch_(fs::absolute(path_) / "scratch"), last_sync_s_(now_s()) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw InputError(path_.string(), "cannot make this folder: " + error.message());
}

RunFolder RunFolder::create(const std::string& requested, const std::string& default_name,
                            const JournalHeading& heading) {
  const std::string stem =
      fmt::format("reports/{}-{:%Y%m%d-%H%M%S}", default_name, fmt::localtime(std::time(nullptr)));
  for (int attempt = 1;; ++attempt) {
    const std::string numbered = attempt == 1 ? stem : fmt::format("{}-{}", stem, attempt);
    RunFolder folder(requested.empty() ? numbered : requested);
    // O_EXCL, so that of two runs that start together only one gets the folder.
    if (!folder.holds_a_run() && folder.open_journal(O_CREAT | O_EXCL)) {
      folder.start_journal(heading);
      return folder;
    }
    if (requested.empty()) continue;
    std::error_code ignored;
    const bool can_resume = fs::exists(folder.journal_path(), ignored);
    throw InputError("--out " + requested,
                     fmt::format("this folder already holds a run's files, which are never "
                                 "overwritten; name another{}",
                                 can_resume ? ", or continue that run with --resume" : ""));
  }
}

RunFolder RunFolder::resume(const std::string& path, const JournalHeading& heading) {
  RunFolder folder(path);
  if (!folder.open_journal(0)) {
    if (!folder.holds_a_run()) return create(path, "", heading);
    throw InputError("--out " + path, fmt::format("this folder has no {}, so there is no run to "
                                                  "resume; name another",
                                                  journal_file_name));
  }
  folder.read_journal();
  folder.check_same_run(heading);
  folder.remove_scratch();
  folder.remove_drafts();
  if (folder.journal_size_ == 0) {
    folder.start_journal(heading);
  } else if (heading.keeps_tensors && !folder.earlier_.heading.keeps_tensors) {
    folder.journal(journal_line(heading));
  }
  return folder;
}

std::string RunFolder::journal_path() const { return path_ / journal_file_name; }

bool RunFolder::holds_a_run() const {
  std::error_code ignored;
  return std::ranges::any_of(own_names,
                             [&](const char* name) { return fs::exists(path_ / name, ignored); });
}

// False if the journal is missing, or is there and must not be.
bool RunFolder::open_journal(int flags) {
  const int number = open(journal_path().c_str(), flags | O_RDWR | O_APPEND | O_CLOEXEC, 0666);
  if (number < 0 && errno == ((flags & O_EXCL) != 0 ? EEXIST : ENOENT)) return false;
  if (number < 0) throw InputError(path_.string(), "cannot write to this folder: " + last_error());
  journal_ = Descriptor(number);
  // The kernel lets go of the lock however the process ends. Some cluster file systems have none.
  if (flock(number, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError(path_.string(), "another run is using this folder");
  return true;
}

void RunFolder::start_journal(const JournalHeading& heading) {
  try {
    journal(journal_line(heading));
  } catch (const std::system_error& error) {
    unlink(journal_path().c_str());
    throw InputError(path_.string(), "cannot write to this folder: " + error.code().message());
  }
}

void RunFolder::read_journal() {
  std::ifstream file(journal_path(), std::ios::binary);
  bool is_torn = false;
  try {
    for (std::string line; std::getline(file, line); is_torn = file.eof()) earlier_.read_line(line);
  } catch (const InputError& error) {
    throw InputError(journal_path(), error.what());
  }
  if (!file.eof()) throw InputError(journal_path(), "cannot read it: " + last_error());
  journal_size_ = lseek(journal_.number(), 0, SEEK_END);
  if (is_torn) journal("\n");  // so that the stump does not spoil the next line
}

void RunFolder::check_same_run(const JournalHeading& heading) const {
  const JournalHeading& theirs = earlier_.heading;
  if (theirs.plugins.empty()) return;
  const auto part = [](const JournalHeading& h) {
    return h.shard.empty() ? "a whole run" : "shard " + h.shard;
  };
  std::string held;
  if (theirs.shard != heading.shard) held = fmt::format("{}, not {}", part(theirs), part(heading));
  if (std::ranges::find_first_of(theirs.plugins, heading.plugins) == theirs.plugins.end())
    held = fmt::format("a run of {}, not of {}", listed(theirs.plugins), listed(heading.plugins));
  if (!held.empty())
    throw InputError("--out " + path_.string(), "this folder holds " + held + "; name another");
}

// What a killed run was in the middle of replacing: NAME.partPID.
void RunFolder::remove_drafts() const {
  std::error_code ignored;
  for (const fs::path& folder : {path_, path_ / "charts", path_ / "tensors"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      const bool is_own =
          folder != path_ || std::ranges::count(own_names, entry.path().stem().string()) > 0;
      if (is_own && entry.path().extension().string().starts_with(".part"))
        fs::remove(entry.path(), ignored);
    }
  }
}

void RunFolder::journal(const std::string& line) {
  static const std::string name = journal_file_name;
  try {
    write_all(journal_, line, name);
    if (now_s() - last_sync_s_ > sync_every_s) {
      if (fdatasync(journal_.number()) != 0 && errno != EINVAL)
        throw std::system_error(errno, std::generic_category());
      last_sync_s_ = now_s();
    }
  } catch (const std::system_error& error) {
    [[maybe_unused]] const int result = ftruncate(journal_.number(), journal_size_);
    throw std::system_error(error.code(), "cannot write " + journal_path());
  }
  journal_size_ += std::ssize(line);
}

std::string RunFolder::set_results_aside(bool even_if_unfinished) const {
  if (!even_if_unfinished && !fs::exists(path_ / results_file_name)) return "";
  fs::create_directories(path_ / "earlier");
  fs::path aside;
  for (int number = 1; aside.empty() || !fs::create_directory(aside); ++number)
    aside = path_ / "earlier" / std::to_string(number);

  // Tensors that only wait to be explained are no part of the results.
  const bool keeps_tensors = earlier_.heading.keeps_tensors || !earlier_.heading.shard.empty();
  for (const std::string_view name : own_names) {
    const fs::path from = path_ / name;
    if (name == journal_file_name || name == "scratch" || (name == "tensors" && !keeps_tensors) ||
        !fs::exists(from))
      continue;
    if (name == "experiment.yaml") {
      replace_file(aside / name, {"# Its paths start from the run's own folder, two above.\n",
                                  read_file(from, SIZE_MAX)});
    } else if (name == "tensors" || name == "files") {  // this run may restore cells that own them
      std::error_code no_links;
      fs::copy(from, aside / name,
               fs::copy_options::recursive | fs::copy_options::create_hard_links, no_links);
      if (no_links)
        fs::copy(from, aside / name, fs::copy_options::recursive | fs::copy_options::skip_existing);
    } else {
      fs::rename(from, aside / name);
    }
  }
  return "what the folder held is kept in " + aside.string();
}

bool RunFolder::has_tensors_of(const CellResult& cell) const {
  bool has_all = std::ranges::all_of(
      cell.files, [&](const auto& kept) { return fs::exists(path_ / kept.second.file); });
  for (const auto& [name, tensor] : cell.tensors) {
    try {
      inspect_tensor(path_ / tensor.file);
    } catch (const InputError&) {
      has_all = false;
      unlink((path_ / tensor.file).c_str());  // if it is cut short, it must be written again
    }
  }
  return has_all;
}

void RunFolder::remove_scratch() const {
  std::error_code ignored;
  fs::remove_all(scratch_, ignored);
}

void RunFolder::remove_tensors(const std::set<std::string>& kept) const {
  std::error_code ignored;
  for (const fs::path folder : {"tensors", "files"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path_ / folder, ignored)) {
      if (!kept.contains(folder / entry.path().filename())) fs::remove(entry.path(), ignored);
    }
    fs::remove(path_ / folder, ignored);  // only if it is empty
  }
}

}  // namespace harness
