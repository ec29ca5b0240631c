#include <doctest/doctest.h>

#include "harness/explain/ranking.hpp"
#include "report/chart/fit.hpp"
#include "report/chart/scale.hpp"
#include "report/chart/svg.hpp"
#include "report/digest.hpp"
#include "report/document.hpp"
#include "report/markup.hpp"
#include "results/codec.hpp"
#include "support/json.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness::report_tests {

TEST_SUITE_BEGIN("report");

TEST_CASE("numbers get sensible digits and units") {
  CHECK(rounded(2.94e-4) == "2.9e-4");
  CHECK(rounded(523.4) == "520");
  CHECK(quantity(3.63e-4, "s") == "363 µs");
  CHECK(quantity(64 << 20, "B") == "64 MiB");
  CHECK(quantity(1.83e17, "FLOP/s") == "183 PFLOP/s");
  CHECK(percent(0.998) == "99.8%");
  CHECK(percent(0.999999) == "over 99.99%");
  CHECK(grouped(-1048576) == "-1,048,576");
}

TEST_CASE("text never becomes markup") {
  CHECK(escaped_xml("<a href=\"x\">&\x1b") == "&lt;a href=&quot;x&quot;&gt;&amp;\uFFFD");
  CHECK(escaped_markdown("[x](y) | <b>\n_a_ rel_error") ==
        "\\[x\\](y) \\| \\<b\\> \\_a\\_ rel_error");
  CHECK(escaped_markdown("1. http://x") == "1\\. http\\://x");
}

TEST_CASE("a page keeps a number with an exponent on one line") {
  const std::string page = to_html({.blocks = {Claim{"Off by 2.1e-4 in gate-1 of 3e-x."}}});
  CHECK(page.find(R"(by <span class="whole">2.1e-4</span> in gate-1 of 3e-x.)") != page.npos);
}

TEST_CASE("a report leads with the answer, not with a caveat or a dismissed cause") {
  const auto lead = [](std::vector<Finding> findings) {
    ExperimentResult experiment;
    rank(findings);
    experiment.findings = std::move(findings);
    return Digest(experiment).answers.front().front()->cause;
  };
  const Finding busy{.cause = "shared-device", .verdict = Verdict::confirmed};
  const Finding same{.cause = "same", .verdict = Verdict::ruled_out};
  CHECK(lead({busy, same}) == "same");
  CHECK(lead({same, busy, {.cause = "found", .verdict = Verdict::consistent}}) == "found");
  CHECK(lead({same, {.cause = "param:x", .verdict = Verdict::confirmed}}) == "param:x");
  CHECK(lead({busy}) == "shared-device");
}

TEST_CASE("every kind of chart survives awkward values") {
  const double nan = not_a_number;
  for (const ExhibitKind kind :
       {ExhibitKind::lines, ExhibitKind::points, ExhibitKind::bars, ExhibitKind::histogram,
        ExhibitKind::heatmap, ExhibitKind::timeline}) {
    for (const bool logarithmic : {false, true}) {
      const Exhibit exhibit{kind,
                            "<t>",
                            "",
                            {"x", "", logarithmic},
                            {"y", "s", logarithmic},
                            {{"a", {1, 2, 3, 4, 5}, {1, 0, nan, -1}},
                             {"empty"},
                             {"one", {7}, {7}},
                             {.name = "span", .x = {1}, .y = {2}, .low = {1}, .high = {3}}},
                            {"p", "q", "r", "s"}};
      const std::string svg = to_svg(fitted(exhibit), SvgUse::as_file);
      CHECK(svg.find("&lt;t&gt;") != std::string::npos);
      CHECK(svg.find("nan") == std::string::npos);
      CHECK(svg.find("inf") == std::string::npos);
      CHECK(svg.find("<title>") != std::string::npos);
    }
  }
  CHECK(fitted({.kind = ExhibitKind::lines, .y = {"", "", true}, .series = {{"", {1, 2}, {1, 0}}}})
            .caption.ends_with("1 value."));
}

TEST_CASE("an axis has round ticks in its unit, and no two read alike") {
  const auto ticks = [](const Axis& axis, const std::vector<double>& values) {
    std::vector<std::string> texts;
    const Scale upright(axis, values, 300, 0);
    for (const Tick& tick : upright.ticks()) texts.push_back(tick.text);
    return join(texts, "|");
  };
  CHECK(ticks({"", "s", true}, {1e-6, 1e-3}) == "1 µs|10 µs|100 µs|1 ms");
  CHECK(ticks({"", "B", true}, {1024, 8192}) == "1 KiB|2 KiB|4 KiB|8 KiB");
  CHECK(ticks({"", "s"}, {0, 600}) == "0 s|100 s|200 s|300 s|400 s|500 s|600 s");
  CHECK(ticks({}, {1, 2}) == "1|2");
  CHECK(ticks({}, {2.5, 2.500003}).starts_with("2.5|2.5000005|2.500001|"));
}

TEST_CASE("a chart that is cut down keeps its totals and its peaks, and says so") {
  Series bins{"", std::vector(5001, 1.0), std::vector(5000, 1.0)};
  const Exhibit histogram = fitted({.kind = ExhibitKind::histogram, .series = {bins}});
  CHECK(histogram.series[0].y == std::vector(1000, 5.0));
  CHECK(histogram.caption == "Neighbouring bins are added up.");

  std::vector<Series> rows(128, bins);
  rows[127].y[4999] = 9;
  const Exhibit heatmap = fitted({.kind = ExhibitKind::heatmap, .series = rows});
  CHECK(heatmap.series.size() == 64);
  CHECK(heatmap.series.back().y.back() == 9);
  CHECK(fitted({.kind = ExhibitKind::lines, .series = {{"", {1, 2}, {3, 4}}}}).caption.empty());
}

TEST_CASE("a word stays one word in a shell, and one field in a spreadsheet") {
  CHECK(shell_quoted("size=1,2") == "size=1,2");
  CHECK(shell_quoted("") == "''");
  CHECK(shell_quoted("$(it's)") == R"x('$(it'\''s)')x");
  CHECK(escaped_csv(" -1+2") == "' -1+2");
  CHECK(escaped_csv("a;\"b\"") == R"("a;""b""")");
}

TEST_CASE("JSON holds large integers and non-finite numbers as strings, and results read back") {
  CHECK(to_json_line(List{1LL << 53, (1LL << 53) + 1, not_a_number, -1 / 0.0}) ==
        R"([9007199254740992,"9007199254740993","nan","-inf"])");
  Results results{.experiments = {{}}};
  results.experiments[0].cells.emplace_back().metrics = {{"error", not_a_number}};
  results.experiments[0].findings = {
      {.cells = {"a"}, .cause = "c", .step = Step{"l", "s", 1, 0.5}}};
  const std::string text = to_json_document(to_value(results));
  CHECK(text.find("\"share\": 0.5") != std::string::npos);
  CHECK(to_json_document(to_value(from_value<Results>(parse_json(text)))) == text);
}

TEST_SUITE_END();

}  // namespace harness::report_tests
