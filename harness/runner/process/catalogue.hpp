// The plugins in the plugin folders. Each takes a process to describe itself, so a built-in one,
// whose file has its name, is left alone until it is asked for.
#pragma once

#include <list>
#include <set>

#include "experiment/experiment.hpp"
#include "runner/process/plugin.hpp"

namespace harness {

class Catalogue {
 public:
  // Searches the built-in folder, then `folders`, then HARNESS_PLUGIN_PATH.
  explicit Catalogue(const std::vector<std::string>& folders);

  // All of them, in that order.
  std::list<Plugin>& plugins();
  // "FILE: reason" for each file that was tried, and is not usable.
  const std::vector<std::string>& rejected() const { return rejected_; }

  // Throws InputError with the nearest name.
  Plugin& named(const std::string& name, const Location& where);
  PluginLookup lookup();

  void end_workers(const Plugin* but_for = nullptr);

 private:
  void add(const std::filesystem::path& library);
  void add_built_in(const std::string& name);
  Plugin* find(const std::string& name);

  std::list<Plugin> plugins_;
  std::set<std::filesystem::path> tried_;
  std::vector<std::string> rejected_;
};

// In a build tree, which scripts/run fills only as far as a run needs: builds the built-in plugin
// of that name if it is missing, or with no name all that are.
void build_missing_plugins(const std::string& name = "");

}  // namespace harness
