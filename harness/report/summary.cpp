// The findings in a few lines, for the terminal.
#include <fmt/format.h>

#include "analysis/gate.hpp"
#include "report/parts.hpp"
#include "report/report.hpp"
#include "results/names.hpp"
#include "support/numbers.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

constexpr std::size_t terminal_width = 100;
constexpr std::size_t most_findings = 12;
constexpr double least_told_share = 0.1;
constexpr std::size_t longest_part = 2000;
constexpr std::size_t most_terminal_notes = 3;
constexpr std::size_t most_terminal_rows = 12;

std::string paragraph(const std::string& text) {
  std::string lines;
  for (const std::string& line : split(printable(trimmed(text)), '\n'))
    lines += wrapped(line, terminal_width, "  ") + "\n";
  return lines;
}

std::string fix_text(const std::string& fix) {
  std::string text;
  for (const std::string& line : split(printable(shortened(fix, longest_part)), '\n')) {
    if (line.starts_with("    ")) {
      text += line + "\n";
    } else if (!line.empty()) {
      text += paragraph(text.empty() ? "Fix: " + line : line);
    }
  }
  return text;
}

// Nothing if it does not fit the terminal.
std::string table_text(const Table& table) {
  const std::string text = aligned_text(table);
  const auto is_wide = [](const std::string& line) {
    return display_width(line) > terminal_width + 20;
  };
  return table.left_out > 0 || std::ranges::any_of(split(text, '\n'), is_wide) ? "" : "\n" + text;
}

// They say which results were left out, and so what the findings do not cover.
std::string cell_notes_text(const ExperimentResult& experiment) {
  std::string text;
  std::set<std::string> shown;
  for (const CellResult& cell : experiment.cells) {
    for (const std::string& note : cell.notes) {
      if (shown.size() < most_terminal_notes && shown.insert(note).second)
        text += paragraph("Note: " + shortened(note, 400));
    }
  }
  return text;
}

// Findings of one cause are told once, unless they differ in more than their figures.
std::vector<FindingGroup> distinct_findings(const Digest& digest) {
  static const Regex figures(R"((?<![\w.])-?\d[\d,.]*(?:e-?\d+)?(?: ?(?:[nµm]?s|[kKMGT]i?B)\b)?)");
  std::vector<FindingGroup> distinct;
  for (const FindingGroup& group : digest.answers) {
    std::map<std::string, std::size_t> known;
    for (const Finding* finding : group) {
      // The lesser steps of ladders need no line each.
      const bool is_minor = finding->step && finding->step->share < least_told_share;
      const std::string kind =
          is_minor ? "" : figures.replace(shortened(finding->headline, longest_part), "");
      const std::string key = name_of(finding->verdict) + place_of(*finding).where + kind;
      const auto [at, is_new] = known.try_emplace(key, distinct.size());
      (is_new ? distinct.emplace_back() : distinct[at->second]).push_back(finding);
    }
  }
  // That a bug could not be looked for is news too.
  for (const FindingGroup& group : digest.dismissed) {
    if (group.front()->verdict == Verdict::not_tested &&
        is_gate_cause(group.front()->cause, digest.experiment->plugin))
      distinct.push_back(group);
  }
  return distinct;
}

std::string label_of(const Finding& finding) {
  return fmt::format("{} ({})", shortened(finding.cause, 60), name_of(finding.verdict));
}

std::string answer_text(const FindingGroup& findings, const Digest& digest) {
  const Finding& lead = *findings.front();
  std::string cause = "Cause: " + label_of(lead);
  if (digest.has_several_cells() && !lead.cells.empty()) cause += ", in " + digest.cells_text(lead);
  FindingGroup others = findings;
  std::erase_if(others, [&](const Finding* other) {
    return other->cells.empty() || lead.cells.empty() || other->cells.back() == lead.cells.back();
  });
  if (!others.empty()) cause += ". Also in " + digest.cells_text(others);
  return finding_text(lead, digest) + paragraph(cause + ".");
}

std::string other_findings_text(std::span<const FindingGroup> others, const Digest& digest) {
  std::string text = others.empty() ? "" : "\n  Also found:\n";
  for (const FindingGroup& findings : others.first(std::min(others.size(), most_findings))) {
    const Finding& first = *findings.front();
    std::string line = label_of(first) + ": " + shortened(first.headline, 300);
    if (first.verdict == Verdict::not_tested) line += " " + shortened(first.summary, 300);
    const std::string cells = digest.has_several_cells() ? digest.cells_text(findings) : "";
    const bool are_equal = std::ranges::all_of(
        findings, [&](const Finding* other) { return other->headline == first.headline; });
    if (!cells.empty())
      line += " In " + cells + (are_equal ? "." : "; the figures are one cell's.");
    text += wrapped(printable(line), terminal_width, "    ").replace(2, 1, "-") + "\n";
  }
  if (others.size() > most_findings)
    text += fmt::format("  - and {} more, in the report\n", others.size() - most_findings);
  return text;
}

// Those that failed are among the notices.
std::string expectations_text(const ExperimentResult& experiment) {
  const auto held =
      std::ranges::count(experiment.expectations, Outcome::held, &ExpectationResult::outcome);
  std::string text = held == 0 ? "" : paragraph(counted(held, "expectation") + " held.");
  for (std::size_t shown = 0; const ExpectationResult& e : experiment.expectations) {
    if (e.outcome == Outcome::not_checked && shown++ < most_terminal_notes)
      text += paragraph(fmt::format("Not checked: {}; {}.", e.text, e.detail));
  }
  return text.empty() ? "" : "\n" + text;
}

std::string experiment_summary(const ExperimentResult& experiment) {
  const Digest digest(experiment);
  std::string text;
  for (const Paragraph& notice : notices_of(experiment)) {
    if (!notice.lead.empty()) text += paragraph(notice.lead + " " + notice.text);
  }
  if (!digest.any_ran) return text;
  text += cell_notes_text(experiment);
  if (digest.answers.empty()) {
    text += paragraph(answer_of(digest)) +
            table_text(cell_table(experiment, false, most_terminal_rows));
  } else {
    const std::vector<FindingGroup> distinct = distinct_findings(digest);
    text += "\n" + answer_text(distinct.front(), digest) +
            other_findings_text(std::span(distinct).subspan(1), digest);
  }
  return text + expectations_text(experiment);
}

}  // namespace

std::string finding_text(const Finding& finding, const Digest& digest) {
  std::string text =
      paragraph(headline_of(finding) + " " + shortened(finding.summary, longest_part));
  const PlaceText place = place_of(finding);
  // A path stays on one line, where a terminal can make a link of it.
  if (!place.where.empty())
    text += "  Place: " + printable(shortened(place.where, longest_part)) + "\n";
  for (const std::string& line : split(printable(place.source), '\n'))
    text += line.empty() ? "" : "    " + line + "\n";
  if (finding.proof)
    text += paragraph("Proof: " + shortened(proof_text(finding, digest), longest_part));
  return text + fix_text(finding.fix);
}

std::string summary_text(const Results& results) {
  std::string text;
  for (const Paragraph& notice : notices_of(results)) {
    if (notice.tone == Tone::warning) text += "\n" + paragraph(notice.lead + " " + notice.text);
  }
  const std::vector<std::string> titles = titles_of(results);
  for (std::size_t i = 0; i < titles.size(); ++i)
    text += "\n" + printable(titles[i]) + "\n" + experiment_summary(results.experiments[i]);
  return text;
}

}  // namespace harness
