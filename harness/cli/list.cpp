// `list` and `schema`: what the plugins say of themselves, for people and for editors.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "experiment/files.hpp"
#include "report/report.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

constexpr std::size_t line_width = 100;
constexpr std::size_t name_width = 24;

void print_item(const std::string& name, const std::string& text) {
  const std::string indent(name_width + 2, ' ');
  const std::string body = wrapped(printable(text), line_width, indent).substr(indent.size());
  fmt::print("  {:<{}} {}\n", printable(name), name_width - 1, body);
}

std::string parameter_text(const Parameter& p) {
  std::string text = fmt::format("{} {}{}", p.help, p.is_list ? "A list, each " : "",
                                 p.is_list ? accepted_values(p) : capitalised(accepted_values(p)));
  if (p.default_text) text += "; by default " + *p.default_text;
  return text + (p.required ? "; required." : ".");
}

void print_details(const Description& plugin) {
  fmt::print("{} {}\n{}\n", plugin.name, printable(plugin.version),
             wrapped(printable(plugin.summary), line_width, "  "));
  for (const auto& [role, heading] :
       {std::pair{Role::work, "Work (what is computed)"},
        {Role::method, "Method (how)"},
        {Role::observation, "Observations (what someone saw elsewhere)"}}) {
    if (std::ranges::count(plugin.parameters, role, &Parameter::role) > 0)
      fmt::print("\n{}\n", heading);
    for (const Parameter& p : plugin.parameters) {
      if (p.role == role) print_item(p.name, parameter_text(p));
    }
  }
  if (!plugin.metrics.empty()) fmt::print("\nMetrics\n");
  for (const Metric& m : plugin.metrics)
    print_item(m.name, m.unit.empty() ? m.help : fmt::format("{} ({})", m.help, m.unit));
  if (!plugin.causes.empty()) fmt::print("\nCauses\n");
  for (const Cause& cause : plugin.causes) print_item(cause.name, cause.help);
}

}  // namespace

int list_command(const Options& options) {
  Catalogue catalogue(options.plugin_folders);
  if (!options.listed_plugin.empty()) {
    const Description& plugin = catalogue.named(options.listed_plugin, {}).description();
    options.markdown ? fmt::print("{}", reference_markdown(plugin)) : print_details(plugin);
    return exit_ok;
  }
  build_missing_plugins();
  fmt::print("Plugins ('harness list PLUGIN' shows one's parameters)\n");
  for (const Plugin& plugin : catalogue.plugins())
    print_item(plugin.description().name, plugin.description().summary);
  warn_of_rejected_plugins(catalogue);
  return exit_ok;
}

int schema_command(const Options& options) {
  build_missing_plugins();
  Catalogue catalogue(options.plugin_folders);
  std::vector<const Parameters*> plugins;
  for (const Plugin& plugin : catalogue.plugins()) plugins.push_back(&plugin.parameters());
  warn_of_rejected_plugins(catalogue);
  fmt::print("{}", to_json_document(experiment_schema(plugins)));
  return exit_ok;
}

}  // namespace harness
