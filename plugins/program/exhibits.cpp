#include "program/exhibits.hpp"

#include <fmt/format.h>

#include <numeric>

#include "common/kernel_names.hpp"
#include "program/description.hpp"
#include "program/emulation.hpp"
#include "program/names.hpp"
#include "program/subject.hpp"

namespace harness::program {
namespace {

constexpr std::size_t most_cells = 6;  // in one chart, or with a table each
constexpr std::size_t most_series_charts = 4;
constexpr std::size_t most_kernels = 15;
constexpr std::size_t most_layers = 300;

std::string name_of(Study& study, const Subject& subject) {
  return study.cells<Subject>().size() == 1 ? "the program" : subject.record->label;
}

struct NamedGap {
  std::string name;
  const Gap* gap;
};

// Between cells, or else between a cell and its controls.
std::vector<NamedGap> gaps_to_show(Study& study) {
  std::vector<NamedGap> gaps;
  const auto add = [&](const std::string& name, const Gap& gap) {
    if (gap.first() && gap.layers.front().is_tensor && gaps.size() < most_cells)
      gaps.push_back({name, &gap});
  };
  for (const Pair& pair : study.pairs<Subject>()) add(pair.subject->record->label, gap_of(pair));
  for (const Finding& finding : study.findings()) {
    const Value between = finding.evidence.get("between");
    if (is_dismissed(finding) || !between.is_list()) continue;
    const auto cell = [&](const std::string& id) -> const Subject& {
      return study.as<Subject>(
          *std::ranges::find(study.records(), id, [](const Record& r) { return r.cell.id; }));
    };
    const char* what = finding.cause != "hidden-tf32" ? "run again"
                       : finding.cells.size() == 1    ? "with TF32 against without"
                                                      : "without TF32";
    add(fmt::format("{}, {}", name_of(study, cell(finding.cells.back())), what),
        cell(between.list()[1].text()).gap_from(cell(between.list()[0].text())));
  }
  return gaps;
}

bool is_charted(const Layer& layer) {
  return layer.is_tensor && layer.distance() > 0 && std::isfinite(layer.distance());
}

void add_difference_chart(Study& study, const std::vector<NamedGap>& gaps) {
  Exhibit chart{.kind = ExhibitKind::lines,
                .title = "Where the difference arises",
                .caption =
                    "Tensors in the order of computing; equal ones have no point. A step to the "
                    "right is where to look.",
                .x = {"Tensor"},
                .y = {"Relative difference", "", true}};
  std::map<std::string_view, double> rows;
  for (const auto& [name, gap] : gaps) {
    for (const Layer& layer : gap->layers) {
      if (is_charted(layer) && rows.try_emplace(layer.name).second)
        chart.categories.push_back(layer.name);
    }
  }
  std::ranges::sort(chart.categories, naturally_before);
  for (double row = 0; const std::string& name : chart.categories) rows.at(name) = row++;
  for (const auto& [name, gap] : gaps) {
    Series series{.name = name};
    for (const Layer& layer : gap->layers) {
      if (!is_charted(layer)) continue;
      series.x.push_back(rows.at(layer.name));
      series.y.push_back(layer.distance());
      series.labels.emplace_back(&layer == gap->first()  ? "the first to differ"
                                 : &layer == gap->jump() ? "where it grows most"
                                                         : "");
    }
    if (series.x.size() > 1) chart.series.push_back(std::move(series));
  }
  if (chart.series.empty()) return;
  const bool has_gpu = std::ranges::any_of(study.cells<Subject>(), &Subject::involves_gpu);
  for (const Format format : {has_gpu ? Format::tf32 : Format::bf16, Format::fp32}) {
    const double roundoff = unit_roundoff(format);
    chart.series.push_back({.name = fmt::format("one {} rounding", harness::name_of(format)),
                            .x = {0, static_cast<double>(rows.size() - 1)},
                            .y = {roundoff, roundoff},
                            .is_guide = true});
  }
  study.add(chart);
}

void add_difference_table(const Study& study, const NamedGap& shown) {
  Exhibit table{
      .title = "Results in order: " + shown.name,
      .columns = {
          {"No."}, {"Result"}, {"Values that differ"}, {"Relative"}, {"Largest"}, {"That is"}}};
  const std::vector<Layer>& layers = shown.gap->layers;
  const auto first = static_cast<std::size_t>(shown.gap->first() - layers.data());
  const std::size_t from =
      layers.size() <= most_layers ? 0 : first - std::min<std::size_t>(first, 10);
  for (std::size_t i = from; i < std::min(layers.size(), from + most_layers); ++i) {
    const Layer& layer = layers[i];
    const Difference& d = layer.difference;
    if (!layer.differs() || !layer.other_shape.empty()) {
      table.rows.push_back(
          {i + 1, layer.name, {}, {}, {}, layer.differs() ? layer.other_shape : "equal"});
    } else {
      table.rows.push_back({i + 1, layer.name, d.differing, d.relative(), d.max_abs,
                            layer.is_tensor ? likeness_text(d) : layer.text()});
    }
  }
  if (table.rows.size() < layers.size())
    table.caption = fmt::format("{} of {} results are shown.", table.rows.size(), layers.size());
  study.add(table);
}

void add_series_charts(Study& study) {
  NamedList<Exhibit> charts;
  for (const Subject* subject : study.cells<Subject>()) {
    for (const auto& [name, values] : subject->record->series) {
      if (is_own_measure(name) || name.ends_with("_samples")) continue;
      if (!charts.contains(name) && charts.size() == most_series_charts) continue;
      Exhibit chart = charts.get(name, {.kind = ExhibitKind::lines,
                                        .title = name,
                                        .caption = "Each value that the program gave, in order.",
                                        .x = {"Value"},
                                        .y = {name}});
      if (chart.series.size() == most_cells) continue;
      Series series{.name = name_of(study, *subject), .x = values, .y = values};
      std::iota(series.x.begin(), series.x.end(), 1.0);
      chart.series.push_back(std::move(series));
      charts.set(name, std::move(chart));
    }
  }
  for (const auto& [name, chart] : charts) study.add(chart);
}

void add_timeline(Study& study) {
  Exhibit chart{.kind = ExhibitKind::lines,
                .title = "When the GPU was busy",
                .caption =
                    "From the start of the command to its end. The flat start is imports and "
                    "set-up, which is not judged.",
                .x = {"Time", "s"},
                .y = {"Running kernels", "share"}};
  for (const Subject* subject : study.cells<Subject>()) {
    const std::vector<double>* shares = subject->record->series.find("gpu_busy_share_timeline");
    if (!shares || chart.series.size() == most_cells) continue;
    const double bin_s =
        subject->record->series.at("wall_s_samples").front() / static_cast<double>(shares->size());
    Series series{.name = name_of(study, *subject), .y = *shares};
    for (std::size_t i = 0; i < shares->size(); ++i)
      series.x.push_back((static_cast<double>(i) + 0.5) * bin_s);
    chart.series.push_back(std::move(series));
  }
  if (!chart.series.empty()) study.add(chart);
}

void add_kernel_table(Study& study, const Subject& subject) {
  Exhibit table{.title = "Kernels of " + name_of(study, subject),
                .caption = "Those that took longest in all. The arithmetic is read from the name.",
                .columns = {{"Kernel"}, {"Launches"}, {"Time", "s"}, {"Arithmetic"}}};
  const List names = subject.fact("kernels").list();
  for (std::size_t i = 0; i < std::min(names.size(), most_kernels); ++i) {
    const std::string& name = names[i].text();
    const char* arithmetic = is_atomic_kernel(name) ? "atomic adds" : "";
    if (is_tensor_core_kernel(name)) arithmetic = is_tf32_kernel(name) ? "TF32" : "tensor cores";
    table.rows.push_back({name,
                          std::llround(subject.record->series.at("gpu_kernels_by_name").at(i)),
                          subject.record->series.at("gpu_busy_s_by_name").at(i), arithmetic});
  }
  study.add(table);
}

void add_approximate_ops(Study& study, const Subject& subject) {
  Exhibit table{.title = "Approximate ops of " + name_of(study, subject),
                .caption =
                    "In the order of their first calls. Each has an error of the real one's size, "
                    "and may have other bits.",
                .columns = {{"Op"}, {"Calls"}, {"First called"}}};
  const Value emulation = subject.fact(emulation_fact);
  for (const Value& op : emulation.map().at("approximate").list()) {
    table.rows.push_back(
        {op.map().at("op"), op.map().at("calls"), approximate_place_text(op.map())});
  }
  if (!table.rows.empty()) study.add(table);
}

}  // namespace

void add_exhibits(Study& study) {
  const std::vector<NamedGap> gaps = gaps_to_show(study);
  add_difference_chart(study, gaps);
  add_series_charts(study);
  add_timeline(study);
  if (!gaps.empty()) add_difference_table(study, gaps.front());
  std::size_t tables = 0;
  for (const Subject* subject : study.cells<Subject>()) {
    if (subject->is_emulated() && tables++ < most_cells) add_approximate_ops(study, *subject);
    if (subject->ran_kernels() && tables++ < most_cells) add_kernel_table(study, *subject);
  }
}

}  // namespace harness::program
