#include <fmt/format.h>

#include <cmath>
#include <unordered_set>

#include "report/parts.hpp"
#include "results/names.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

constexpr std::size_t most_parameter_columns = 8;
constexpr std::size_t most_metric_columns = 32;
constexpr std::size_t most_values = 200;
constexpr std::size_t longest_label = 120;

bool has_room(Table& table, std::size_t most_rows) {
  if (table.rows.size() < most_rows) return true;
  ++table.left_out;
  return false;
}

Table::Entry words_entry(const Finding& finding) {
  return {shortened(trimmed(headline_of(finding) + " " + finding.summary), 800)};
}

Table::Entry step_entry(double amount, const Step& step) {
  return number_entry(amount, step.unit, step.unit.empty() ? 2 : 3);
}

const char* change_heading(const Step& step) {
  return step.unit.empty() ? "Changes the result by" : "Change";
}

struct MetricColumn {
  std::string name;
  std::string unit;
  int digits = 3;
};

// A metric that repeats exactly gets the digits at which its least and its largest value differ.
MetricColumn metric_column(const std::string& name, const ExperimentResult& experiment) {
  MetricColumn column{name, unit_named(name, experiment.plugin)};
  const Metric* metric = experiment.plugin.metric(name);
  if (metric && metric->noisy) return column;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const CellResult& cell : experiment.cells) {
    least = std::fmin(least, cell.metric(name));
    most = std::fmax(most, cell.metric(name));
  }
  if (least < most) column.digits = std::clamp(digits_apart(least, most), 3, 10);
  return column;
}

Table::Entry metric_entry(const CellResult& cell, const MetricColumn& column) {
  const auto& [name, unit, digits] = column;
  const double* value = cell.metrics.find(name);
  if (!value) return {};
  Table::Entry entry{quantity(*value, unit, digits), *value};
  const double margin = estimate_of(cell, name).relative_margin();
  if (std::isfinite(margin)) entry.text += fmt::format(" ±{:.1f}%", margin * 100);
  return entry;
}

Table::Entry changes_entry(const CellResult& cell) {
  std::vector<std::string> parts;
  for (const auto& [metric, comparison] :
       std::span(cell.changes).first(std::min<std::size_t>(cell.changes.size(), 2))) {
    const char* const doubt =
        comparison.change == Change::none ? " (within noise)" : " (too few runs)";
    parts.push_back(fmt::format("{} × {}{}", metric, rounded(comparison.ratio, 3),
                                comparison.is_apparent() ? "" : doubt));
  }
  if (parts.empty()) return {};
  return {join(parts, "; "), cell.changes.front().comparison.ratio};
}

Table::Entry parameter_entry(const CellResult& cell, const std::string& name,
                             const Varying& varying) {
  const Value* value = parameter_of(cell, name);
  const bool is_number = value && value->is_number() && std::abs(value->number()) <= 0x1p53;
  return {shortened(varying.shown(cell, name), longest_label),
          is_number ? std::optional(value->number()) : std::nullopt};
}

}  // namespace

bool share_a_ladder(const Finding& a, const Finding& b) {
  return a.step && b.step && a.step->ladder == b.step->ladder && a.cells == b.cells;
}

std::vector<std::string> metric_names(const ExperimentResult& experiment) {
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (const CellResult& cell : experiment.cells) {
    for (const auto& [name, value] : cell.metrics) {
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  const std::vector<Metric>& described = experiment.plugin.metrics;
  std::ranges::stable_sort(names, {}, [&](const std::string& name) {
    const Metric* metric = experiment.plugin.metric(name);
    return metric ? metric - described.data() : std::ssize(described);
  });
  return names;
}

Table exhibit_table(const Exhibit& exhibit, std::size_t most_rows) {
  Table table;
  for (const Axis& column : exhibit.columns) table.columns.push_back({column.label});
  for (const List& values : exhibit.rows) {
    if (!has_room(table, most_rows)) continue;
    auto& row = table.rows.emplace_back(exhibit.columns.size());
    for (std::size_t i = 0; i < std::min(row.size(), values.size()); ++i)
      row[i] = value_entry(values[i], exhibit.columns[i].unit);
  }
  if (!table.rows.empty()) drop_empty_columns(table);
  return table;
}

Table ladder_table(const Finding& finding, const ExperimentResult& experiment,
                   const std::map<const Finding*, std::string>& anchors) {
  FindingGroup rungs;
  for (const Finding& other : experiment.findings) {
    if (share_a_ladder(finding, other)) rungs.push_back(&other);
  }
  std::ranges::stable_sort(rungs, {}, [](const Finding* rung) { return rung->step->position; });
  Table table{{{"Step", finding.step->ladder},
               {change_heading(*finding.step)},
               {"Share", "Of all the steps' changes", true},
               {"Gap before", "The distance to the ladder's far end, before this step"},
               {"Gap after", "The same, after it"}}};
  for (const Finding* rung : rungs) {
    const std::optional<Step>& step = rung->step;
    const bool is_elsewhere = rung != &finding && anchors.contains(rung);
    table.rows.push_back({{step->label, {}, is_elsewhere ? anchors.at(rung) : ""},
                          step_entry(step->change, *step),
                          number_entry(step->share, "share"),
                          step_entry(step->gap_before, *step),
                          step_entry(step->gap_after, *step)});
  }
  return table;
}

Table group_table(const FindingGroup& group, const Digest& digest, std::size_t most_rows) {
  const Finding& first = *group.front();
  const bool mixed =
      std::ranges::any_of(group, [&](const Finding* f) { return f->verdict != first.verdict; });
  Table table{{{"Cells"},
               {"Verdict"},
               {"Step"},
               {change_heading(first.step.value_or(Step()))},
               {"Share", "", true},
               {"Finding"}}};
  for (const Finding* finding : group) {
    if (!has_room(table, most_rows)) continue;
    auto& row = table.rows.emplace_back(table.columns.size());
    row[0] = {digest.cells_text(*finding)};
    if (mixed) row[1] = {name_of(finding->verdict)};
    if (const std::optional<Step>& step = finding->step;
        step && parameter_blamed(*finding).empty()) {
      row[2] = {step->label};
      row[3] = step_entry(step->change, *step);
      row[4] = number_entry(step->share, "share");
    } else {
      row[5] = words_entry(*finding);
    }
  }
  drop_empty_columns(table);
  return table;
}

Table findings_table(const std::vector<FindingGroup>& groups, const Digest& digest,
                     std::size_t most_rows) {
  Table table{{{"Cause"}, {"Verdict"}, {"Finding"}, {"Cells"}}};
  for (const FindingGroup& group : groups) {
    // Findings in the same words are one row.
    std::vector<std::pair<const Finding*, std::int64_t>> distinct;
    std::unordered_map<std::string, std::size_t> position;
    for (const Finding* finding : group) {
      const auto [known, is_new] =
          position.try_emplace(finding->headline + finding->summary, distinct.size());
      if (is_new) distinct.emplace_back(finding, 0);
      ++distinct[known->second].second;
    }
    for (const auto& [finding, count] : distinct) {
      if (!has_room(table, most_rows)) continue;
      table.rows.push_back({{finding->cause},
                            {name_of(finding->verdict)},
                            words_entry(*finding),
                            {digest.cells_text(*finding) +
                             (count > 1 ? fmt::format(", and {} more", grouped(count - 1)) : "")}});
    }
  }
  return table;
}

Table cell_table(const ExperimentResult& experiment, bool controls, std::size_t most_rows) {
  const Varying varying(experiment, controls);
  const bool by_label = varying.names().empty() || varying.names().size() > most_parameter_columns;
  const std::vector<std::string> parameters =
      by_label ? std::vector<std::string>() : varying.names();
  std::vector<std::string> metrics = metric_names(experiment);
  metrics.resize(std::min(metrics.size(), most_metric_columns));
  const auto help_of = [](const auto* described) { return described ? described->help : ""; };

  Table table{.columns = {{"Cell"}}, .full_copy = "results.csv", .searchable = !controls};
  for (const std::string& name : parameters)
    table.columns.push_back({name, help_of(experiment.plugin.parameter(name))});
  table.columns.push_back({"Source", "Where the numbers came from, or why there are none"});
  std::vector<MetricColumn> metric_columns;
  for (const std::string& name : metrics) {
    table.columns.push_back({name, help_of(experiment.plugin.metric(name))});
    metric_columns.push_back(metric_column(name, experiment));
  }
  table.columns.push_back({"Against its baseline"});

  for (const CellResult& cell : experiment.cells) {
    if (cell.is_control != controls || !has_room(table, most_rows)) continue;
    auto& row = table.rows.emplace_back();
    row.reserve(table.columns.size());
    const std::string run = cell.repeat == 0 ? "" : fmt::format("run {}", cell.repeat + 1);
    row.push_back({by_label ? shortened(cell.label, 2 * longest_label) : run});
    for (const std::string& name : parameters) row.push_back(parameter_entry(cell, name, varying));
    row.push_back({cell.ok() ? name_of(cell.source) : name_of(cell.status)});
    for (const MetricColumn& column : metric_columns) row.push_back(metric_entry(cell, column));
    row.push_back(changes_entry(cell));
  }
  drop_empty_columns(table);
  return table;
}

Table fact_table(const ExperimentResult& experiment, std::size_t most_rows) {
  Table table{{{"Cell"}, {"Fact"}, {"Value"}}};
  for (const CellResult& cell : experiment.cells) {
    const Table::Entry label{shortened(cell.label, longest_label)};
    if (!cell.reason.empty() && has_room(table, most_rows))
      table.rows.push_back({label, {name_of(cell.status)}, value_entry(cell.reason)});
    for (const auto& [name, value] : cell.facts) {
      if (has_several_lines(value) || !has_room(table, most_rows)) continue;
      table.rows.push_back(
          {label, {name}, {value_entry(value, unit_named(name, experiment.plugin)).text}});
    }
  }
  return table;
}

Table expectation_table(const ExperimentResult& experiment) {
  Table table{{{"Expectation"}, {"Outcome"}, {"Detail"}}};
  for (const ExpectationResult& e : experiment.expectations)
    table.rows.push_back({{e.text}, {name_of(e.outcome)}, {e.detail}});
  return table;
}

Table name_value_table(const Map& values, const Description& plugin) {
  Table table{{{"Name"}, {"Value"}}};
  for (const auto& [name, value] : values) {
    if (has_room(table, most_values))
      table.rows.push_back({{name}, {value_entry(value, unit_named(name, plugin), 4).text}});
  }
  return table;
}

}  // namespace harness
