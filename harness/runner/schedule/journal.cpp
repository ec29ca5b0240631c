#include "runner/schedule/journal.hpp"

#include <algorithm>

#include "results/codec.hpp"
#include "support/input_error.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

constexpr int journal_version = 1;

std::string line_of(std::size_t section, const std::string& key, Map content) {
  Map line{{"experiment", section}, {"key", key}};
  for (auto& [name, value] : content) line.append(name, std::move(value));
  return to_json_line(std::move(line)) + "\n";
}

// The file is the user's, so it must not be able to name one outside the run's folder.
void check_files(const CellResult& cell) {
  const auto require_in = [](std::string_view folder, const std::string& file) {
    if (!file.starts_with(folder) || std::ranges::count(file, '/') != 1)
      throw std::invalid_argument("a file is not in its folder");
  };
  for (const auto& [name, tensor] : cell.tensors) require_in("tensors/", tensor.file);
  for (const auto& [name, kept] : cell.files) require_in("files/", kept.file);
}

CellResult read_cell(const Map& line) {
  auto cell = from_value<CellResult>(line.at("cell"));
  check_files(cell);
  if (const Value* exact = line.find("exact_facts")) {
    std::string bytes;
    for (const Value& byte : exact->list()) bytes += static_cast<char>(byte.integer());
    cell.facts = parse_cbor_map(bytes);
  }
  cell.cell = {.id = cell.cell.id};  // the experiment has the rest
  return cell;
}

}  // namespace

std::string journal_line(const JournalHeading& heading) {
  Map line{{"journal", journal_version}, {"plugins", heading.plugins}};
  if (!heading.shard.empty()) line.set("shard", heading.shard);
  if (heading.keeps_tensors) line.set("keep_tensors", true);
  return to_json_line(line) + "\n";
}

std::string journal_line(std::size_t section, const std::string& key, const CellResult& cell) {
  Map content;
  content.append("cell", to_value(cell));
  // JSON turns NaN and large integers into text, and explaining must get its facts back as given.
  if (!std::ranges::all_of(cell.facts, fits_json, &Map::Entry::second)) {
    const std::string bytes = to_cbor(cell.facts);
    content.append("exact_facts", std::vector<std::uint8_t>(bytes.begin(), bytes.end()));
  }
  return line_of(section, key, std::move(content));
}

std::string journal_line(std::size_t section, const std::string& key, const Explained& explained) {
  Map content;
  content.append("explanation", to_value(explained.explanation));
  content.append("cells", to_value(explained.cells));
  return line_of(section, key, std::move(content));
}

void Journal::read_line(std::string_view line) {
  if (trimmed(line).empty()) return;
  try {
    const Value value = parse_json(line);
    const Map& map = value.map();
    if (const Value* version = map.find("journal")) {
      if (version->integer() > journal_version)
        throw InputError("a later version of harness wrote it");
      heading = {.shard = map.get("shard", "").text(),
                 .keeps_tensors = map.contains("keep_tensors")};
      const Value plugins = map.get("plugins", List());
      for (const Value& plugin : plugins.list()) heading.plugins.push_back(plugin.text());
    } else if (!map.contains("key")) {
      map.at("cell");  // from before there were keys, so there is no telling whether it is stale
    } else if (map.contains("explanation")) {
      Explained read{from_value<Explanation>(map.at("explanation")),
                     from_value<std::vector<CellResult>>(map.at("cells"))};
      std::ranges::for_each(read.cells, check_files);
      explained.insert_or_assign(map.at("key").text(), std::move(read));
    } else if (CellResult cell = read_cell(map); cell.ok()) {
      if (!cell.is_control) ids.insert(cell.cell.id);
      cells.insert_or_assign(map.at("key").text(), std::move(cell));
    } else {
      ids.erase(cell.cell.id);
      cells.erase(map.at("key").text());
    }
  } catch (const std::logic_error&) {
    ++damaged_lines;
  }
}

}  // namespace harness
