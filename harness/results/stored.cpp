#include "results/stored.hpp"

#include <fmt/format.h>

#include <deque>
#include <fstream>

#include "harness/explain/ranking.hpp"
#include "results/codec.hpp"
#include "support/input_error.hpp"
#include "support/json.hpp"
#include "support/parse.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

// The numbers that JSON cannot hold are stored as text. Whole ones are known only by their type.
void restore_numbers(Value& value, bool whole) {
  if (value.is_list() || value.is_map()) {
    List items = value.is_list() ? value.list() : List();
    Map members = value.is_map() ? value.map() : Map();
    for (Value& item : items) restore_numbers(item, whole);
    for (auto& [name, member] : members) restore_numbers(member, whole);
    value = value.is_list() ? Value(std::move(items)) : Value(std::move(members));
  }
  if (!value.is_text()) return;
  const std::string& text = value.text();
  const auto take = [&](auto number) {
    if (number) value = *number;
  };
  if (whole) {
    text.starts_with('-') ? take(parsed<std::int64_t>(text)) : take(parsed<std::uint64_t>(text));
  } else if (text == "nan" || text == "inf" || text == "-inf") {
    take(parsed<double>(text));
  }
}

void restore_numbers(CellResult& cell, const Description& plugin) {
  for (auto& [name, value] : cell.facts) restore_numbers(value, false);
  for (Map* values : {&cell.cell.params, &cell.cell.given}) {
    for (auto& [name, value] : *values) {
      const Parameter* p = value.is_text() || value.is_list() ? plugin.parameter(name) : nullptr;
      if (!p || p->type == Type::text || p->type == Type::choice || p->type == Type::file) continue;
      restore_numbers(value, p->type != Type::real && p->type != Type::duration);
    }
  }
}

struct LongLists {
  std::vector<CellResult> cells;
  std::vector<Finding> findings;
};

// Turns each cell and finding into its struct as soon as it is parsed, to spare memory.
bool take_item(std::deque<LongLists>& lists, std::span<const OpenJson> within, const Value& value) {
  if (within.size() == 1 && within[0].key() == "version" && value != Value(results_version)) {
    throw std::invalid_argument(fmt::format("it has version {}, and this harness reads version {}",
                                            shortened(to_text(value), 20), results_version));
  }
  if (within.size() != 4 || within[3].is_map || within[0].key() != "experiments") return false;
  const std::string_view name = within[2].key();
  if (name != "cells" && name != "findings") return false;
  const std::size_t section = within[1].list.size();
  lists.resize(section + 1);
  const auto append = [&]<class T>(std::vector<T>& items) {
    try {
      items.push_back(from_value<T>(value));
    } catch (const std::logic_error& error) {
      throw std::invalid_argument(
          fmt::format("experiments[{}].{}[{}]: {}", section, name, items.size(), error.what()));
    }
  };
  name == "cells" ? append(lists.back().cells) : append(lists.back().findings);
  return true;
}

Results parse_results(std::istream& stream) {
  std::deque<LongLists> lists;  // of each experiment
  const Value root = parse_json(stream, std::bind_front(take_item, std::ref(lists)));
  if (!root.is_map() || !root.map().contains("version") || !root.map().contains("experiments"))
    throw std::invalid_argument(
        "these are not a run's results: 'version' or 'experiments' is missing");
  auto results = from_value<Results>(root);
  for (std::size_t i = 0; i < std::min(lists.size(), results.experiments.size()); ++i) {
    ExperimentResult& experiment = results.experiments[i];
    experiment.cells = std::move(lists[i].cells);
    experiment.findings = std::move(lists[i].findings);
    for (CellResult& cell : experiment.cells) restore_numbers(cell, experiment.plugin);
  }
  return results;
}

}  // namespace

bool is_unfinished(const fs::path& run) {
  std::error_code ignored;
  return fs::exists(run / journal_file_name, ignored) &&
         !fs::exists(run / results_file_name, ignored);
}

fs::path results_file_of(const fs::path& run) {
  std::error_code ignored;
  if (!fs::exists(run, ignored)) throw InputError(run.string(), "there is no such run folder");
  if (!fs::is_directory(run, ignored)) return run;
  if (fs::exists(run / results_file_name, ignored)) return run / results_file_name;
  throw InputError(run.string(),
                   is_unfinished(run)
                       ? "this run has not finished; if it was killed, finish it with "
                         "'harness run --resume'"
                       : "this is not a run folder: it has no results.json");
}

Results read_results(const fs::path& run) {
  const std::string file = results_file_of(run).string();
  const InputFile readable(file);  // says why, where it is not
  std::ifstream stream(file, std::ios::binary);
  try {
    Results results = parse_results(stream);
    // The first release stored them in another order.
    for (ExperimentResult& experiment : results.experiments) rank(experiment.findings);
    return results;
  } catch (const std::logic_error& error) {
    throw InputError(file, error.what());
  }
}

void write_results(const Results& results, const fs::path& folder) {
  Draft file(folder / results_file_name);
  write_json(results, file);
  file.commit();
}

}  // namespace harness
