#include <algorithm>
#include <cmath>

#include "report/parts.hpp"
#include "support/json.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

constexpr std::size_t longest_entry = 600;
constexpr std::size_t most_items = 40;

// results.json holds these as text, and a report must read the same when it is written from there.
std::optional<double> number_in(const Value& value) {
  if (value.is_number()) return value.number();
  if (value == Value("nan")) return not_a_number;
  if (value == Value("inf")) return HUGE_VAL;
  return value == Value("-inf") ? std::optional(-HUGE_VAL) : std::nullopt;
}

}  // namespace

std::string unit_named(const std::string& name, const Description& plugin) {
  const Metric* metric = plugin.metric(name);
  if (metric && !metric->unit.empty()) return metric->unit;
  if (name.ends_with("_samples")) return unit_named(name.substr(0, name.rfind('_')), plugin);
  for (const auto& [ending, unit] : {std::pair{"flops_per_s", "FLOP/s"},
                                     {"bytes_per_s", "B/s"},
                                     {"_per_s", "/s"},
                                     {"_s", "s"},
                                     {"bytes", "B"},
                                     {"_hz", "Hz"},
                                     {"share", "share"}}) {
    if (name.ends_with(ending)) return unit;
  }
  return "";
}

Table::Entry number_entry(double number, std::string_view unit, int digits) {
  if (std::isnan(number) && unit == "share") return {};
  return {quantity(number, unit, digits), number};
}

Table::Entry value_entry(const Value& value, std::string_view unit, int digits) {
  if (value.is_integer() && std::abs(value.number()) > 0x1p53) return {to_text(value)};  // a seed
  if (value.is_integer() && unit.empty()) return {grouped(value.integer()), value.number()};
  if (const std::optional<double> number = number_in(value))
    return number_entry(*number, unit, digits);
  if (!value.is_list()) return {shortened(to_text(value), longest_entry)};
  const List& list = value.list();
  std::vector<std::string> items;
  for (std::size_t i = 0; i < std::min(list.size(), most_items); ++i) {
    // Thousands separators would read as further items.
    items.push_back(list[i].is_integer() && unit.empty()
                        ? to_text(list[i])
                        : shortened(value_entry(list[i], unit, digits).text, longest_entry / 3));
  }
  if (list.size() > most_items) items.emplace_back("…");
  return {shortened(join(items, ", "), longest_entry)};
}

bool has_several_lines(const Value& value) {
  return value.is_text() && trimmed(value.text()).find('\n') != std::string::npos;
}

void drop_empty_columns(Table& table) {
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    if (std::ranges::any_of(table.rows, [&](const auto& row) { return !row[column].text.empty(); }))
      continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (auto& row : table.rows) row.erase(row.begin() + offset);
  }
}

std::string aligned_text(const Table& table) {
  std::vector<std::string> lines(table.rows.size() + 1);
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    std::vector<std::string> texts{table.columns[c].name};
    for (const auto& row : table.rows) texts.push_back(row[c].text);
    std::size_t width = 0;
    for (const std::string& text : texts) width = std::max(width, display_width(text));
    const bool is_numeric = table.is_numeric(c);
    for (std::size_t r = 0; r < lines.size(); ++r) {
      const std::string gap(width - display_width(texts[r]), ' ');
      lines[r] += "  " + (is_numeric ? gap + texts[r] : texts[r] + gap);
    }
  }
  std::string text;
  for (const std::string& line : lines)
    text += printable(line.substr(0, line.find_last_not_of(' ') + 1)) + "\n";
  return text;
}

bool Table::is_numeric(std::size_t column) const {
  return std::ranges::any_of(rows, [&](const auto& row) { return row[column].number.has_value(); });
}

std::string Table::remark(std::size_t rows_shown) const {
  const auto more = static_cast<std::int64_t>(left_out + rows.size() - rows_shown);
  return more == 0 ? "" : full_copy + " has " + counted(more, "more row") + ".";
}

}  // namespace harness
