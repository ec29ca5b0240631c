#include "compare/outcome.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "report/parts.hpp"
#include "support/json.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

constexpr std::size_t widest_column = 72;

// PyTorch has none for fp8, which gets one step of its scale.
Tolerance default_tolerance(DType dtype) {
  switch (dtype) {
    case DType::fp64: return {1e-7, 1e-7};
    case DType::fp32: return {1.3e-6, 1e-5};
    case DType::fp16: return {1e-3, 1e-5};
    case DType::bf16: return {1.6e-2, 1e-5};
    case DType::e4m3: return {0.125, least_subnormal(Format::e4m3)};
    case DType::e5m2: return {0.25, least_subnormal(Format::e5m2)};
    default: return {};
  }
}

std::string entry_text(const Value& value, const std::string& unit) {
  if (value.kind() == Value::Kind::integer) return grouped(value.integer());
  std::string text =
      value.is_number() ? quantity(value.number(), unit, 2) : printable(to_text(value));
  std::ranges::replace(text, '\n', ' ');
  return shortened(text, widest_column);
}

}  // namespace

Tolerance CompareRequest::tolerance_for(DType dtype) const {
  const Tolerance standard = default_tolerance(dtype);
  return {rtol.value_or(standard.rtol), atol.value_or(standard.atol)};
}

CompareOutcome::CompareOutcome(const CompareRequest& request, std::vector<Cause> causes) {
  const auto name_of = [](const std::string& path) {
    return std::filesystem::path(path.substr(0, path.find_last_not_of('/') + 1))
        .filename()
        .string();
  };
  const bool names_differ = name_of(request.x) != name_of(request.y);
  const auto shown = [&](const std::string& path) { return names_differ ? name_of(path) : path; };
  report.title = fmt::format("{} (Y) against {} (X)", shown(request.y), shown(request.x));
  report.plugin = {.name = "compare",
                   .version = HARNESS_VERSION,
                   .summary = "Two tensor files, or two runs.",
                   .causes = std::move(causes)};
  for (const auto& [id, path] : {std::pair{"X", request.x}, {"Y", request.y}}) {
    CellResult& cell = report.cells.emplace_back();
    cell.cell.id = id;
    cell.label = fmt::format("{}={}", id, shown(path));
    cell.index = report.cells.size() - 1;
    cell.source = Source::imported;
    cell.facts.set("path", path);
  }
}

void CompareOutcome::add(std::string cause, const Proof& proof, std::string headline,
                         std::string summary, Map evidence, std::string fix) {
  // After the mechanism that a plugin finds.
  report.findings.push_back(Conclusion{{"X", "Y"},
                                       std::move(cause),
                                       proof,
                                       Priority::parameter,
                                       std::move(headline),
                                       std::move(summary),
                                       std::move(fix),
                                       std::move(evidence)}
                                .finding());
}

void CompareOutcome::conclude(std::string expectation, std::string why_not) {
  report.expectations.push_back(
      {std::move(expectation), why_not.empty() ? Outcome::held : Outcome::failed, why_not});
  failure = std::move(why_not);
}

std::string table_text(const Exhibit& table, std::size_t most_rows) {
  const std::size_t shown = std::min(table.rows.size(), most_rows);
  Table first_rows;
  for (const Axis& column : table.columns) first_rows.columns.push_back({column.label});
  for (const List& values : std::span(table.rows).first(shown)) {
    auto& row = first_rows.rows.emplace_back();
    for (std::size_t c = 0; c < table.columns.size(); ++c)
      row.push_back({entry_text(values[c], table.columns[c].unit)});
  }
  drop_empty_columns(first_rows);
  std::string text = table.title + "\n" + aligned_text(first_rows);
  if (shown < table.rows.size())
    text += fmt::format("  and {} more, in the report\n",
                        grouped(static_cast<std::int64_t>(table.rows.size() - shown)));
  return text;
}

}  // namespace harness
