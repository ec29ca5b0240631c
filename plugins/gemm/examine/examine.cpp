#include "gemm/examine/examine.hpp"

#include <future>

#include "common/arithmetic/exact.hpp"
#include "common/arithmetic/replay/claims.hpp"
#include "common/arithmetic/replay/recipe_codec.hpp"
#include "gemm/examine/printing.hpp"
#include "gemm/examine/sample.hpp"
#include "gemm/examine/wrong_outputs.hpp"
#include "gemm/recent.hpp"
#include "harness/explain/distance.hpp"

namespace harness::gemm {
namespace {

// The precisions of one problem follow each other, and share its exact product.
std::shared_ptr<const ExactProduct> exact_of(const Problem& problem, const Window& window,
                                             const Operands& operands) {
  static std::pair<Problem, Window> last_key;
  static std::shared_ptr<const ExactProduct> last;
  if (!problem.is_generated() || !last || last_key != std::pair(problem, window)) {
    last = std::make_shared<ExactProduct>(exact_product(operands));
    last_key = {problem, window};
  }
  return last;
}

// The norm of all of C that the sample's values stand for.
double norm_over(const Sample& sample, std::vector<double> values) {
  const std::size_t columns = sample.column_weights.size();
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] *= std::sqrt(sample.row_weights[i / columns] * sample.column_weights[i % columns]);
  return distance(values, std::vector<double>(values.size())).norm();
}

Examination score(const Sample& sample, const Matrix& c, const ExactProduct& exact) {
  Distance errors;
  std::vector<double> error(c.values.size());
  const std::vector<double> zeros(c.values.size());
  double spoiled = 0;  // an infinity or a NaN that the exact product does not have
  std::int64_t overflowed = 0;
  for (std::size_t i = 0; i < error.size(); ++i) {
    if (std::isfinite(c.values[i]) && std::isfinite(exact.value.values[i])) {
      error[i] = exact.error_of(c.values[i], i);
    } else if (!same_value(c.values[i], exact.value.values[i])) {
      spoiled += std::abs(c.values[i] - exact.value.values[i]);
      overflowed += std::isfinite(exact.value.values[i]) ? 1 : 0;
    }
  }
  errors.add(error, zeros);
  const double exact_norm = norm_over(sample, exact.value.values);
  Examination told;
  told.metrics.set("rel_error",
                   (errors.norm() == 0 ? 0 : norm_over(sample, error) / exact_norm) + spoiled);
  told.metrics.set("max_abs_error", errors.max_abs + spoiled);
  told.facts.set("outputs_compared", std::ssize(error));
  if (overflowed > 0) told.facts.set("outputs_not_finite", overflowed);
  // How much the sums magnify a rounding of their terms.
  const double magnitude = norm_over(sample, exact.magnitude.values);
  if (magnitude > 0) told.facts.set("condition", magnitude / exact_norm);
  return told;
}

Replay search(const Origin& origin, const Problem& problem, const Window& window,
              const Operands& operands, const Matrix& c) {
  Replay found = replay(operands, c, origin.hints);
  if (!found.exact() && origin.hints.input) {  // what was asked for may not be what ran
    Hints any_input = origin.hints;
    any_input.input.reset();
    if (Replay other = replay(operands, c, any_input); other.match() > found.match())
      found = std::move(other);
  }
  if (found.exact() || !origin.multiply) return found;
  std::optional<Cover> probed = probe_order({origin.multiply, problem.m, problem.n, window},
                                            operands, c, found.cover.recipes.front());
  return probed ? Replay{std::move(*probed)} : found;
}

Replay known(const Recipe& recipe, const Matrix& c) {
  Replay result{Cover(c)};
  result.cover.add(recipe, c.values, c);
  return result;
}

Examination examine_sample(const Job& job, const Inputs& inputs, const Sample& sample,
                           const Matrix& observed, const Origin& origin) {
  const Window& window = sample.window;
  const Operands operands = inputs.at(window);
  const std::shared_ptr<const ExactProduct> exact = exact_of(job.problem, window, operands);
  std::future<Examination> scoring = std::async([&] { return score(sample, observed, *exact); });
  const Replay found = origin.recipe ? known(*origin.recipe, observed)
                                     : search(origin, job.problem, window, operands, observed);
  Examination told = scoring.get();
  told.metrics.set("replay_match", found.match());
  told.facts.set("arithmetic", arithmetic_text(found, operands));
  told.facts.set("recipe", claims_of(found, static_cast<int>(job.problem.k)));
  List replayed;
  for (const Recipe& recipe : found.cover.recipes) replayed.push_back(recipe_value(recipe));
  told.facts.set("replayed_with", replayed);
  if (found.exact()) return told;
  Examined examined{
      {&operands, &observed, exact.get(), &found, origin.hints.input}, &inputs, &window};
  allow_for_printing(job, origin.hints.stored_as, examined);
  if (const std::vector<double>& margins = examined.printing_margins; !margins.empty()) {
    const std::vector<double> zeros(margins.size());
    told.facts.set("printing_margin",
                   distance(margins, zeros).norm() / distance(observed.values, zeros).norm());
  }
  if (const auto fault = find_wrong_outputs(examined)) told.facts.set("fault", *fault);
  return told;
}

}  // namespace

Examination examine(const Map& params, const Job& job, const Inputs& inputs, const Tensor& c,
                    const Origin& origin) {
  if (job.check == Check::none) return {};
  const Sample sample = checked_sample(job, inputs, c);
  const Matrix observed = part_of(c, sample.window);
  const auto afresh = [&] { return examine_sample(job, inputs, sample, observed, origin); };
  if (!job.problem.is_generated() || job.is_imported()) return afresh();
  static Recent<std::pair<Map, std::string>, Examination> recent(0x1p26);
  const std::size_t bytes = observed.values.size() * sizeof(double);
  return recent.get(
      {params, std::string(reinterpret_cast<const char*>(observed.values.data()), bytes)},
      static_cast<double>(bytes), afresh);
}

}  // namespace harness::gemm
