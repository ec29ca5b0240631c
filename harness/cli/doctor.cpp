#include <fmt/format.h>

#include "cli/commands.hpp"
#include "runner/schedule/environment.hpp"
#include "starter/starter.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace harness {

int doctor_command(const Options& options) {
  build_missing_plugins();
  Catalogue catalogue(options.plugin_folders);
  Map facts = host_environment();
  facts.erase("date");
  for (Plugin& plugin : catalogue.plugins()) facts.update(plugin.survey());
  for (const Plugin& plugin : catalogue.plugins())
    facts.set("plugin " + plugin.description().name, plugin.library());
  facts.set("experiments", (installation_root() / "share/harness/experiments").string());
  for (const auto& [name, value] : facts)
    fmt::print("{:<24} {}\n", printable(name), printable(to_text(value)));
  for (const std::string& problem : catalogue.rejected())
    fmt::print("{:<24} {}\n", "not loaded", printable(problem));
  return exit_ok;
}

}  // namespace harness
