// JUnit's XML, as Jenkins, GitLab and GitHub's actions read it. A cell that could not finish is an
// error, and an expectation that does not hold is a failure. It has one of these exactly when the
// run's exit code is not 0.
#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "report/markup.hpp"
#include "report/parts.hpp"
#include "report/report.hpp"
#include "results/names.hpp"
#include "results/strict.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

struct Case {
  std::string kind;
  std::string name;
  std::string_view outcome;  // the element's name; empty for a pass
  std::string message;
  double seconds = 0;
};

using CaseVisitor = std::function<void(const Case&)>;

struct Counts {
  std::int64_t tests = 0;
  std::int64_t failures = 0;
  std::int64_t errors = 0;
  std::int64_t skipped = 0;
  double seconds = 0;

  void add(const Case& c) {
    ++tests;
    failures += c.outcome == "failure" ? 1 : 0;
    errors += c.outcome == "error" ? 1 : 0;
    skipped += c.outcome == "skipped" ? 1 : 0;
    seconds += c.seconds;
  }

  std::string attributes() const {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")", tests,
                       failures, errors, skipped, seconds);
  }
};

void visit_cases(const Results& results, const ExperimentResult& experiment,
                 const CaseVisitor& visit) {
  const auto visit_strictly = [&](const auto& judged, Case c) {
    if (std::string reason = strict_failure(results, judged); !reason.empty()) {
      c.outcome = "error";
      c.message = std::move(reason);
    }
    visit(c);
  };
  if (&experiment == results.experiments.data()) {
    const bool is_cut_short = results.interrupted || !results.missing_shards.empty();
    for (const Paragraph& notice : notices_of(results)) {
      if (notice.tone == Tone::warning)
        visit({"run", notice.lead, is_cut_short ? "error" : "skipped", notice.text});
    }
    if (const std::string reason = why_nothing_ran(results); !reason.empty())
      visit({"run", "A cell runs.", "error", reason});
  }
  for (const CellResult& cell : experiment.cells) {
    const bool failed = fails_the_run(results, cell);
    if (cell.is_control && !failed) continue;
    visit_strictly(cell, {cell.is_control ? "controls" : "cells", cell.label,
                          failed ? "error" : (cell.ok() ? "" : "skipped"),
                          failed ? name_of(cell.status) + ": " + cell.reason : cell.reason,
                          std::isfinite(cell.elapsed_s) ? cell.elapsed_s : 0});
  }
  if (!experiment.explain_failure.empty())
    visit({"run", "The plugin explains the cells.", "error", experiment.explain_failure});
  for (const ExpectationResult& e : experiment.expectations) {
    constexpr std::array outcomes{"", "failure", "skipped"};
    visit_strictly(
        e, {"expectations", e.text, outcomes.at(static_cast<std::size_t>(e.outcome)), e.detail});
  }
}

std::string element_of(const Case& c, const std::string& suite) {
  const std::string start =
      fmt::format(R"(    <testcase classname="{}.{}" name="{}" time="{:.3f}")", suite, c.kind,
                  escaped_xml(c.name), c.seconds);
  if (c.outcome.empty()) return start + "/>\n";
  return fmt::format("{0}><{1} message=\"{2}\">{3}</{1}></testcase>\n", start, c.outcome,
                     escaped_xml(split(c.message, '\n').front()),
                     c.outcome == "skipped" ? "" : escaped_xml(c.message));
}

std::string findings_text(const ExperimentResult& experiment) {
  std::string text;
  for (const FindingGroup& group : Digest(experiment).answers) {
    const Finding& first = *group.front();
    text += fmt::format("{} ({}): {} {}\n", first.cause, name_of(first.verdict), first.headline,
                        first.summary);
    if (const PlaceText place = place_of(first); !place.where.empty())
      text += fmt::format("Place: {}\n", place.where);
  }
  return text;
}

}  // namespace

void write_junit(const Results& results, Draft& file) {
  Counts total;
  std::vector<Counts> counts;
  for (const ExperimentResult& experiment : results.experiments) {
    counts.emplace_back();
    visit_cases(results, experiment, [&](const Case& c) {
      total.add(c);
      counts.back().add(c);
    });
  }
  file.write(
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"harness\" {}>\n",
                  total.attributes()));
  const std::vector<std::string> titles = titles_of(results);
  for (std::size_t i = 0; i < titles.size(); ++i) {
    const ExperimentResult& experiment = results.experiments[i];
    const std::string suite = escaped_xml(titles[i]);
    file.write(fmt::format("  <testsuite name=\"{}\" {}>\n", suite, counts[i].attributes()));
    visit_cases(results, experiment, [&](const Case& c) { file.write(element_of(c, suite)); });
    file.write(fmt::format("    <system-out>{}</system-out>\n  </testsuite>\n",
                           escaped_xml(findings_text(experiment))));
  }
  file.write("</testsuites>\n");
}

}  // namespace harness
