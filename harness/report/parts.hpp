// The parts that a report is composed of: tables, automatic charts, notices and whole sections.
#pragma once

#include <map>
#include <span>

#include "report/digest.hpp"
#include "report/document.hpp"

namespace harness {

// The unit of the metric of that name, or else the one that the name's ending stands for.
std::string unit_named(const std::string& name, const Description& plugin);

Table::Entry number_entry(double number, std::string_view unit = "", int digits = 3);
Table::Entry value_entry(const Value& value, std::string_view unit = "", int digits = 3);

// Such text is shown as a block of its own.
bool has_several_lines(const Value& value);

void drop_empty_columns(Table& table);

// For the terminal: indented lines, with numbers to the right of their columns.
std::string aligned_text(const Table& table);

// Each table has at most `most_rows`, and counts the rest as left out.
Table exhibit_table(const Exhibit& exhibit, std::size_t most_rows);
// `anchors` says where the findings that are shown in full are.
Table ladder_table(const Finding& finding, const ExperimentResult& experiment,
                   const std::map<const Finding*, std::string>& anchors);
Table group_table(const FindingGroup& group, const Digest& digest, std::size_t most_rows);
Table findings_table(const std::vector<FindingGroup>& groups, const Digest& digest,
                     std::size_t most_rows);
Table cell_table(const ExperimentResult& experiment, bool controls, std::size_t most_rows);
Table fact_table(const ExperimentResult& experiment, std::size_t most_rows);
Table expectation_table(const ExperimentResult& experiment);
// Names that are a plugin's metrics take their units.
Table name_value_table(const Map& values, const Description& plugin = {});

// The described metrics that any cell has, then the others.
std::vector<std::string> metric_names(const ExperimentResult& experiment);

// Whether both are steps of one ladder.
bool share_a_ladder(const Finding& a, const Finding& b);

// One for each metric that varies, and for each series.
std::vector<Exhibit> automatic_charts(const ExperimentResult& experiment);

// How large one cause is from cell to cell, if its findings have a figure in common.
std::optional<Exhibit> group_chart(const FindingGroup& group, const Digest& digest);

// What a reader must know before trusting an answer: failures, skips, emulation and caveats.
// The gravest first. Those with no lead are the plugin's own caveats.
std::vector<Paragraph> notices_of(const ExperimentResult& experiment);

// That the run was interrupted, or is only a part.
std::vector<Paragraph> notices_of(const Results& results);

// "20 cells", "16 emulated", "1 expectation failed".
Tags tally_of(std::span<const ExperimentResult> experiments);

// How much one section may hold, so that the report of any run stays a size that opens at once.
struct Allowance {
  std::size_t cell_rows = 0;
  std::size_t other_rows = 0;  // of each other table
  std::size_t findings = 0;    // shown in full
  std::size_t charts = 0;
  std::size_t output_bytes = 0;  // of facts that have several lines
};

// One experiment's part of a report.
struct SectionBlocks {
  std::vector<Block>
      answer;  // for the first screen: the notices, the answer, its proof and its fix
  std::vector<Block> details;
};

// `anchor` starts those of its parts, whose headings have the given level.
SectionBlocks section_of(const Digest& digest, std::string anchor, int level, Allowance allowance);

}  // namespace harness
