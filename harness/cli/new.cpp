#include <fmt/format.h>

#include "cli/commands.hpp"
#include "report/digest.hpp"
#include "runner/process/catalogue.hpp"
#include "starter/starter.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

void print_experiment(Plugin& plugin) {
  const auto can_run = [&](const Map& given) {
    const Cell cell{
        .params = plugin.parameters().with_defaults(given), .given = given, .timeout_s = 60};
    const PlanOutcome outcome = plugin.plan({&cell, 1}).front();
    return outcome.status == Status::ok && !outcome.invalid;
  };
  // The stored schema knows only the plugins that were built with the host.
  const std::string schema = installation_root() / "share/harness/schemas/experiment.schema.json";
  const bool is_built_in =
      fs::exists(schema) &&
      read_file(schema, 1 << 26).find('"' + plugin.description().name + "-selector\"") !=
          std::string::npos;
  fmt::print("{}", starter_experiment(plugin.description(), is_built_in, can_run));
}

void write_plugin(const std::string& where, Catalogue& catalogue) {
  const fs::path folder =
      fs::path(where).has_filename() ? fs::path(where) : fs::path(where).parent_path();
  build_missing_plugins(folder.filename());
  for (const Plugin& plugin : catalogue.plugins()) {
    if (plugin.description().name == folder.filename())
      throw InputError(
          fmt::format("the name '{}' is taken by {}", plugin.description().name, plugin.library()));
  }
  write_starter_plugin(folder);
  fmt::print(
      "Wrote {0}/plugin.cpp, with a project around it. To build it and run its experiment:\n\n"
      "  cmake -S {0} -B {0}/build -DCMAKE_PREFIX_PATH={1}\n"
      "  cmake --build {0}/build\n"
      "  {1}/bin/harness run {0}/experiment.yaml --plugin-dir {0}/build\n",
      shell_quoted(folder.string()), shell_quoted(installation_root().string()));
}

}  // namespace

int new_command(const Options& options) {
  const std::string& kind = options.new_kind;
  if (kind != "experiment" && kind != "plugin")
    throw InputError("there is no new '" + kind + "'; " +
                     suggestion(kind, {"experiment", "plugin"}));
  Catalogue catalogue(options.plugin_folders);
  if (kind == "plugin") {
    write_plugin(options.new_name, catalogue);
  } else {
    print_experiment(catalogue.named(options.new_name, {}));
  }
  return exit_ok;
}

}  // namespace harness
