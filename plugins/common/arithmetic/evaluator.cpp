#include "common/arithmetic/evaluator.hpp"

#include "common/arithmetic/gather.hpp"
#include "common/arithmetic/scalar.hpp"

namespace harness {
namespace {

// Rows that a thread takes at a time. Its panel of B stays in the L2 cache meanwhile.
constexpr Index tiles_per_task = 16;
constexpr Index most_values_kept = Index{1}
                                   << 20;  // in each packing; past it, only the last is kept

}  // namespace

Evaluator::Evaluator(const Operands& operands)
    : operands_(&operands),
      paired_(false),
      rows_(first_indices(operands.m())),
      columns_(first_indices(operands.n())) {}

Evaluator::Evaluator(const Operands& operands, std::span<const Output> outputs)
    : operands_(&operands), paired_(true) {
  for (const Output& output : outputs) {
    rows_.push_back(output.row);
    columns_.push_back(output.column);
  }
}

template <class T>
std::shared_ptr<const Evaluator::Pair<T>> Evaluator::packed(Cache<T>& cache, const Recipe& recipe) {
  const Key key{recipe.input,         recipe.input_b,      recipe.rounding,
                recipe.flush_to_zero, recipe.sum_format(), recipe.step == StepKind::tensor_core,
                recipe.core.widened};
  const std::scoped_lock lock(packing_);
  if (const auto found = cache.find(key); found != cache.end()) return found->second;
  if ((std::ssize(rows_) + std::ssize(columns_)) * operands_->k() > most_values_kept) cache.clear();
  const int width = tile_width<T>();
  return cache[key] = std::make_shared<Pair<T>>(
             Packed<T>(operands_->a, rows_, paired_ ? width : tile_rows, recipe, paired_),
             Packed<T>(operands_->b, columns_, width, recipe.for_b()));
}

template <class T>
std::vector<double> Evaluator::run(const Pair<T>& operands, const Recipe& recipe,
                                   const Program& program) const {
  const Packed<T>& a = operands.first;
  const Packed<T>& b = operands.second;
  const Index width = tile_width<T>();
  const Index m = paired_ ? 1 : std::ssize(rows_);
  const Index n = std::ssize(columns_);
  const Index height = paired_ ? 1 : tile_rows;
  const Index row_tiles = paired_ ? 1 : a.panels();
  const Index tasks_down = (row_tiles + tiles_per_task - 1) / tiles_per_task;

  std::vector<T> bias(operands_->bias.empty() ? 0 : b.panels() * width);
  for (Index j = 0; j < n && !bias.empty(); ++j)
    bias[j] = static_cast<T>(round_bias(operands_->bias[columns_[j]], recipe));
  std::vector<double> result(m * n);

  const auto run_task = [&](Index task, std::vector<T>& slots) {
    slots.resize(program.slots * height * width);
    const Index panel = task / tasks_down;
    const Index first_tile = task % tasks_down * tiles_per_task;
    for (Index t = first_tile; t < std::min(first_tile + tiles_per_task, row_tiles); ++t) {
      run_tile(Tile<T>{&recipe, &program, paired_, a.panel(paired_ ? panel : t), b.panel(panel),
                       bias.empty() ? nullptr : bias.data() + panel * width,
                       static_cast<T>(round_to(recipe.sum_format(), operands_->scale)),
                       slots.data()});
      for (Index r = 0; r < std::min(height, m - t * height); ++r) {
        std::copy_n(slots.data() + r * width, std::min(width, n - panel * width),
                    result.data() + (t * height + r) * n + panel * width);
      }
    }
  };

  const Index tasks = b.panels() * tasks_down;
  std::vector<T> slots;
  if (paired_ || !worth_threads(m * n * operands_->k() / 16)) {
    for (Index task = 0; task < tasks; ++task) run_task(task, slots);
    return result;
  }
#pragma omp parallel for schedule(dynamic) firstprivate(slots)
  for (Index task = 0; task < tasks; ++task) run_task(task, slots);
  return result;
}

std::vector<double> Evaluator::operator()(const Recipe& recipe) {
  return (*this)(recipe, compile(recipe, form_of(*operands_)));
}

std::vector<double> Evaluator::operator()(const Recipe& recipe, const Program& program) {
  const bool bias_starts_a_step =
      recipe.step == StepKind::tensor_core && recipe.order.epilogue == Epilogue::initial;
  if (floats_can_run(recipe) &&
      (!bias_starts_a_step || std::ranges::all_of(operands_->bias, is_moderate_sum))) {
    const auto floats = packed(floats_, recipe);
    const Depths a = floats->first.depths();
    const Depths b = floats->second.depths();
    if (!a.too_large && !b.too_large && a.deepest + b.deepest <= deepest_product)
      return run(*floats, recipe, program);
  }
  return run(*packed(doubles_, recipe), recipe, program);
}

Matrix evaluate(const Recipe& recipe, const Operands& operands) {
  Matrix c;
  c.rows = operands.m();
  c.columns = operands.n();
  c.values = Evaluator(operands)(recipe);
  return c;
}

}  // namespace harness
