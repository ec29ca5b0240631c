// Writes a Document as one HTML file that needs nothing else, and that reads without its script.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/chart/svg.hpp"
#include "report/document.hpp"
#include "report/markup.hpp"
#include "support/json.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

constexpr std::string_view style =
#include "report/report.css.inc"
    ;
constexpr std::string_view script =
#include "report/report.js.inc"
    ;

// A browser takes seconds to lay out thousands of rows. So a table has its first rows as markup,
// and the others as data, from which the script shows what the reader sorts or filters to the top.
constexpr std::size_t rows_in_markup = 100;
constexpr std::size_t most_bytes_of_row_data = 6'000'000;
constexpr std::size_t most_bytes_of_narrow_charts = 700'000;
constexpr std::size_t fewest_rows_to_search = 20;

const char* class_of(Tone tone) {
  return std::array{"plain", "aside", "good", "note", "warning"}.at(static_cast<std::size_t>(tone));
}

std::string attribute(const char* name, const std::string& value) {
  return value.empty() ? "" : fmt::format(R"( {}="{}")", name, escaped_xml(value));
}

// As JavaScript's Number() reads it. NaN sorts as no value.
std::string sort_key(const Table::Entry& entry) {
  if (!entry.number || std::isnan(*entry.number)) return "";
  if (std::isinf(*entry.number)) return *entry.number > 0 ? "1e999" : "-1e999";
  const bool whole = *entry.number == std::floor(*entry.number);
  return fmt::format("{:.{}g}", *entry.number, whole ? 17 : 7);
}

// In a table of many columns, a name such as max_abs_error may wrap, but not before an ending "_s".
std::string heading_markup(const std::string& name, const Table& table) {
  static const Regex may_wrap("(?s)_(?=...)");
  const std::string text = escaped_xml(name);
  return table.columns.size() <= 8 ? text : may_wrap.replace(text, "_<wbr>");
}

// A browser would end a line inside 2.1e-4, which then reads as 2.1e and 4.
std::string prose_markup(std::string_view text) {
  static const Regex with_exponent(R"((?<![\w.])\d[\d.]*+e-\d++)");
  return with_exponent.replace(escaped_xml(text), [](const Regex::Groups& match) {
    return fmt::format(R"(<span class="whole">{}</span>)", match[0]);
  });
}

std::string entry_markup(const Table::Entry& entry, const Table::Column& column, bool numeric) {
  const bool is_long = entry.text.size() > 30;  // only these wrap
  std::string content = is_long ? prose_markup(entry.text) : escaped_xml(entry.text);
  if (!entry.link.empty()) content = fmt::format(R"(<a href="#{}">{}</a>)", entry.link, content);
  if (column.has_shares && entry.number && std::isfinite(*entry.number)) {
    content += fmt::format(R"(<span class="share"><i style="width:{:.1f}%"></i></span>)",
                           100 * std::clamp(*entry.number, 0.0, 1.0));
  }
  return fmt::format("<td{}{}>{}</td>",
                     attribute("class", numeric ? "number" : (is_long ? "long" : "")),
                     attribute("data-key", sort_key(entry)), content);
}

// No "<" is left, so nothing can end the element.
std::string json_for_script(const Value& value) {
  return join(split(to_json_line(value), '<'), "\\u003c");
}

std::string data_element(const std::string& json) {
  return R"(<script type="application/json">)" + json + "</script>";
}

// Each entry is its text, or [text, sort key].
std::string row_data(const std::vector<Table::Entry>& row) {
  List entries;
  for (const Table::Entry& entry : row) {
    const std::string key = sort_key(entry);
    const Value text = printable(entry.text);
    entries.push_back(key.empty() ? text : Value(List{text, key}));
  }
  return json_for_script(entries);
}

class Page {
 public:
  std::string operator()(const Heading& heading) {
    if (!heading.anchor.empty()) {
      contents_ += fmt::format(R"(<li class="level{}"><a href="#{}">{}</a></li>)", heading.level,
                               heading.anchor, escaped_xml(shortened(heading.text, 100)));
    }
    return fmt::format("<h{0}{1}>{2}</h{0}>", heading.level, attribute("id", heading.anchor),
                       escaped_xml(heading.text));
  }

  std::string operator()(const Paragraph& paragraph) const {
    const std::string lead =
        paragraph.lead.empty() ? "" : "<strong>" + escaped_xml(paragraph.lead) + "</strong> ";
    return fmt::format(R"(<p class="{}">{}{}</p>)", class_of(paragraph.tone), lead,
                       prose_markup(trimmed(paragraph.text)));
  }

  std::string operator()(const Tags& tags) const {
    return R"(<p class="tags">)" + tags_markup(tags) + "</p>";
  }

  std::string operator()(const Claim& claim) const {
    return fmt::format(
        R"(<div class="{}"{}><p class="headline">{}</p><p>{}</p><p class="tags">{}{}</p></div>)",
        claim.leads ? "claim answer" : "claim", attribute("id", claim.anchor),
        prose_markup(claim.headline), prose_markup(claim.summary), tags_markup(claim.tags),
        escaped_xml(claim.cells));
  }

  std::string operator()(const Code& code) const {
    return "<pre><code>" + escaped_xml(code.text) + "</code></pre>";
  }

  std::string operator()(const Table& table) {
    const bool searchable = table.searchable || table.rows.size() >= fewest_rows_to_search;
    std::string text = fmt::format(R"(<div class="table{}" style="--columns:{}">)",
                                   searchable ? " searchable" : "", table.columns.size());
    text += R"(<div class="scroll"><table><thead><tr>)";
    std::vector<bool> numeric;
    for (const Table::Column& column : table.columns) {
      numeric.push_back(table.is_numeric(numeric.size()));
      text += fmt::format("<th{}{}>{}</th>", numeric.back() ? R"( class="number")" : "",
                          attribute("title", column.help), heading_markup(column.name, table));
    }
    text += "</tr></thead><tbody>\n";
    const std::size_t in_markup = std::min(table.rows.size(), rows_in_markup);
    for (std::size_t r = 0; r < in_markup; ++r) {
      text += "<tr>";
      for (std::size_t c = 0; c < table.columns.size(); ++c)
        text += entry_markup(table.rows[r][c], table.columns[c], numeric[c]);
      text += "</tr>\n";
    }
    return text + "</tbody></table></div>" + further_rows(table, in_markup) + "</div>";
  }

  // The script shows the narrow drawing on a phone. Without one, the wide drawing shrinks.
  std::string operator()(const Chart& chart) {
    std::string narrow;
    if (narrow_chart_bytes_ < most_bytes_of_narrow_charts)
      narrow = data_element(json_for_script(to_svg(chart.exhibit, SvgUse::on_phone)));
    narrow_chart_bytes_ += narrow.size();
    return fmt::format("<figure>{}{}<figcaption>{}</figcaption></figure>",
                       to_svg(chart.exhibit, SvgUse::in_page), narrow,
                       escaped_xml(chart.exhibit.caption));
  }

  std::string operator()(const FoldStart& fold) const {
    return fmt::format("<details{}><summary>{}</summary>",
                       fold.printed ? R"( class="printed")" : "", escaped_xml(fold.summary));
  }

  std::string operator()(const FoldEnd& /*fold*/) const { return "</details>"; }

  const std::string& contents() const { return contents_; }

 private:
  static std::string tags_markup(const Tags& tags) {
    std::string text;
    for (const Tag& tag : tags.items)
      text += fmt::format(R"(<span class="tag {}">{}</span> )", class_of(tag.tone),
                          escaped_xml(tag.text));
    return text;
  }

  std::string further_rows(const Table& table, std::size_t in_markup) {
    std::string data;
    std::size_t end = in_markup;
    for (; end < table.rows.size() && row_data_bytes_ + data.size() < most_bytes_of_row_data; ++end)
      data += (data.empty() ? "" : ",\n") + row_data(table.rows[end]);
    row_data_bytes_ += data.size();
    const auto aside = [](const std::string& remark, const char* classes) {
      return remark.empty() ? "" : fmt::format(R"(<p class="{}">{}</p>)", classes, remark);
    };
    if (data.empty()) return aside(table.remark(end), "aside");
    return data_element("[" + data + "]") + aside(table.remark(in_markup), "aside without-script") +
           aside(table.remark(end), "aside with-script");
  }

  std::string contents_;
  std::size_t row_data_bytes_ = 0;
  std::size_t narrow_chart_bytes_ = 0;
};

}  // namespace

std::string to_html(const Document& document) {
  Page page;
  std::string body;
  for (const Block& block : document.blocks) body += std::visit(page, block) + '\n';
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{}</style>
</head>
<body>
<main>
{}</main>
<nav id="contents" aria-label="Contents"><p>Contents</p><ul>{}</ul></nav>
<a class="to-contents" href="#contents">Contents</a>
<script type="module">
{}</script>
</body>
</html>
)",
                     escaped_xml(document.title), style, body, page.contents(), script);
}

}  // namespace harness
