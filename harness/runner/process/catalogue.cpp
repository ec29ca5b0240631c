#include "runner/process/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "support/process.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

fs::path built_in_folder() { return own_executable().parent_path() / HARNESS_PLUGINS_FROM_BIN; }

std::vector<fs::path> other_folders(const std::vector<std::string>& folders) {
  std::vector<fs::path> path;
  for (const std::string& folder : folders) {
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored))
      throw InputError("--plugin-dir " + folder, "there is no such folder");
    path.emplace_back(folder);
  }
  if (const char* const listed = std::getenv("HARNESS_PLUGIN_PATH")) {
    for (const std::string& folder : split(listed, ':')) path.emplace_back(folder);
  }
  return path;
}

// Sorted, so that the order does not depend on the file system.
std::set<fs::path> libraries_in(const fs::path& folder) {
  std::error_code ignored;
  std::set<fs::path> libraries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".so")
      libraries.insert(fs::weakly_canonical(fs::absolute(entry.path()), ignored));
  }
  return libraries;
}

}  // namespace

void build_missing_plugins(const std::string& name) {
  const std::string script = built_in_folder() / "build-missing";
  if (!fs::exists(script)) return;
  Process build({script, {script, name}}, Process::Kind::program,
                [](std::size_t, std::string_view text) { fmt::print(stderr, "{}", text); });
  while (!build.has_exited()) build.wait(1);
  if (build.end().wait_status != 0) throw std::runtime_error("a plugin could not be built");
}

Catalogue::Catalogue(const std::vector<std::string>& folders) {
  for (const fs::path& folder : other_folders(folders)) {
    for (const fs::path& library : libraries_in(folder)) add(library);
  }
}

std::list<Plugin>& Catalogue::plugins() {
  const std::set<fs::path> built_in = libraries_in(built_in_folder());
  for (const fs::path& library : built_in) add(library);
  const auto place = [&](const Plugin& plugin) {
    return std::distance(built_in.begin(), built_in.find(plugin.library()));
  };
  plugins_.sort([&](const Plugin& one, const Plugin& other) { return place(one) < place(other); });
  return plugins_;
}

void Catalogue::add_built_in(const std::string& name) {
  for (const fs::path& library : libraries_in(built_in_folder())) {
    if (library.filename() == "lib" + name + ".so") add(library);
  }
}

Plugin* Catalogue::find(const std::string& name) {
  add_built_in(name);
  const auto found = std::ranges::find(
      plugins_, name, [](const Plugin& plugin) { return plugin.description().name; });
  return found == plugins_.end() ? nullptr : &*found;
}

void Catalogue::add(const fs::path& library) {
  if (!tried_.insert(library).second) return;
  try {
    Plugin plugin(library.string());
    if (const Plugin* earlier = find(plugin.description().name)) {
      throw std::runtime_error(fmt::format("the name '{}' is taken by {}",
                                           plugin.description().name, earlier->library()));
    }
    plugins_.push_back(std::move(plugin));
  } catch (const WorkerLost& lost) {
    const char* const how = lost.status == Status::timeout ? "hung" : "crashed";
    rejected_.push_back(
        fmt::format("{}: it {} while loading: {}", library.string(), how, lost.what()));
  } catch (const std::runtime_error& error) {
    rejected_.push_back(library.string() + ": " + error.what());
  }
}

Plugin& Catalogue::named(const std::string& name, const Location& where) {
  if (Plugin* const plugin = find(name)) return *plugin;
  if (!name.empty()) build_missing_plugins(name);
  if (Plugin* const plugin = find(name)) return *plugin;
  std::vector<std::string> names;
  for (Plugin& plugin : plugins()) {  // a user's own may lie among the built-in ones
    if (plugin.description().name == name) return plugin;
    names.push_back(plugin.description().name);
  }
  std::string message = fmt::format("unknown plugin '{}'; {}", name, suggestion(name, names));
  for (const std::string& problem : rejected_) message += "\n  not loaded: " + problem;
  throw InputError(where, message);
}

void Catalogue::end_workers(const Plugin* but_for) {
  for (Plugin& plugin : plugins_) {
    if (&plugin != but_for) plugin.end_worker();
  }
}

PluginLookup Catalogue::lookup() {
  return [this](const std::string& name, const Location& where) -> const Parameters& {
    return named(name, where).parameters();
  };
}

}  // namespace harness
