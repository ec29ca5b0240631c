#include <fmt/format.h>

#include "analysis/analysis.hpp"
#include "support/blocks.hpp"
#include "support/numbers.hpp"
#include "tensor/difference.hpp"
#include "tensor/tensor_file.hpp"

namespace harness {
namespace {

using Kind = OutputDifference::Kind;

// In pieces, since a cell's tensor can take much of the machine's memory.
Distance distance_of_files(const std::string& values, const std::string& reference) {
  static constexpr std::size_t piece_length = 1 << 23;
  constexpr std::size_t block_length = 1 << 16;  // the order of the sums, and so their bits
  struct Side {
    explicit Side(const std::string& path) : file(path) {}
    Tensor part(Block block) const {
      return Tensor::view(entry.dtype, {static_cast<std::int64_t>(block.length)},
                          piece.data<char>() + block.first * traits(entry.dtype).bytes);
    }

    TensorFile file;
    const TensorEntry& entry = file.pick("");
    TensorStream stream = file.stream(entry);
    std::size_t size = byte_count(entry.shape, 1).value_or(0);
    Tensor piece{entry.dtype, {static_cast<std::int64_t>(std::min(size, piece_length))}};
  };
  Side ours(values);
  Side theirs(reference);
  Distance total;
  for (std::size_t left = ours.size; left > 0;) {
    const std::size_t count = std::min(left, piece_length);
    for (Side* side : {&ours, &theirs}) side->stream.read(side->piece.data<void>(), count);
    std::vector<Distance> parts(count_blocks(count, block_length));
    for_each_block(count, block_length, [&](Block block) {
      parts[block.number] = distance(ours.part(block), theirs.part(block));
    });
    for (const Distance& part : parts) total.add(part);
    left -= count;
  }
  return total;
}

OutputDifference array_difference(Kind kind, const std::string& name, const Distance& d) {
  std::string text = d.count == 1
                         ? fmt::format("the one value of {} changes", name)
                         : fmt::format("{} of the {} values of {} change{}", grouped(d.differing),
                                       grouped(d.count), name, d.differing == 1 ? "s" : "");
  if (d.relative() > 0 && std::isfinite(d.relative()))
    text += fmt::format(", by {} of its norm", rounded(d.relative()));
  if (d.non_finite > 0)
    text += fmt::format("; {} of them are not finite on one side", grouped(d.non_finite));
  return {kind, name, d.relative(), text};
}

OutputDifference shape_difference(Kind kind, const std::string& name, const Shape& from,
                                  const Shape& to) {
  return {
      kind, name, not_a_number,
      fmt::format("the shape of {} goes from {} to {}", name, shape_text(from), shape_text(to))};
}

OutputDifference metric_difference(const std::string& name, const std::string& unit, double from,
                                   double to) {
  int digits = digits_apart(from, to);  // a unit such as MiB can take more
  while (digits < 17 && quantity(from, unit, digits) == quantity(to, unit, digits)) ++digits;
  return {Kind::metric, name, std::abs(to - from),
          fmt::format("{} goes from {} to {}", name, quantity(from, unit, digits),
                      quantity(to, unit, digits))};
}

}  // namespace

bool is_noisy_series(const std::string& name, const Description& plugin) {
  return name.ends_with("_samples") || std::ranges::any_of(plugin.metrics, [&](const Metric& m) {
           return m.noisy && name.starts_with(m.name);
         });
}

OutputComparison compare_outputs(const Record& from, const Record& to, const Description& plugin,
                                 const std::filesystem::path& run_folder) {
  OutputComparison result;
  for (const auto& [name, after] : to.tensors) {
    const StoredTensor* before = from.tensors.find(name);
    if (!before) continue;
    ++result.compared;
    if (before->sha256 == after.sha256 && before->dtype == after.dtype) continue;  // in any shape
    if (before->shape != after.shape) {
      result.differences.push_back(
          shape_difference(Kind::tensor, name, before->shape, after.shape));
    } else if (before->file != after.file) {
      const Distance d = distance_of_files(run_folder / after.file, run_folder / before->file);
      if (d.differing > 0) result.differences.push_back(array_difference(Kind::tensor, name, d));
    }
  }
  for (const auto& [name, after] : to.series) {
    const std::vector<double>* before = from.series.find(name);
    if (!before || is_noisy_series(name, plugin)) continue;
    ++result.compared;
    if (before->size() != after.size()) {
      result.differences.push_back(
          shape_difference(Kind::series, name, {std::ssize(*before)}, {std::ssize(after)}));
    } else if (const Distance d = distance(after, *before); d.differing > 0) {
      result.differences.push_back(array_difference(Kind::series, name, d));
    }
  }
  for (const auto& [name, after] : to.metrics) {
    const double* before = from.metrics.find(name);
    const Metric* metric = plugin.metric(name);
    const bool sampled = to.series.contains(name + "_samples") || to.intervals.contains(name);
    if (!before || sampled || (metric && metric->noisy)) continue;
    ++result.compared;
    if (!same_value(*before, after))
      result.differences.push_back(
          metric_difference(name, metric ? metric->unit : "", *before, after));
  }
  return result;
}

}  // namespace harness
