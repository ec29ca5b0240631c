// A bound on rounding the inputs is loose enough to hide a dropped term. So the inputs are rounded
// exactly, in each way that they can be, and only what follows is bounded.
#include "common/arithmetic/bounds/outliers.hpp"

#include "common/arithmetic/bounds/scaled_inputs.hpp"

namespace harness {
namespace {

constexpr double single_roundoff = unit_roundoff(Format::fp32);
constexpr double most_split_parts = 512;  // each of which may be rounded to bf16
// An addition is off by no more than its smaller term, so a sum by about Σ|a·b| at most.
constexpr double most_lost_in_a_sum = 1.05;
constexpr double most_gained_in_a_sum = 0.6;  // if every term is alike, and is rounded up
constexpr std::size_t few_outputs = 32;

bool all_whole(const Operands& operands) {
  const auto whole = [](double x) { return x == std::floor(x); };
  return operands.scale == 1 && std::ranges::all_of(operands.a.values, whole) &&
         std::ranges::all_of(operands.b.values, whole) && std::ranges::all_of(operands.bias, whole);
}

// Libraries may skip zeros, and so lose the NaN of 0 · infinity.
double sum_without_zeros(const Operands& operands, Index index) {
  const auto a = operands.a.row(index / operands.n());
  const auto b = operands.b.row(index % operands.n());
  double sum = operands.bias.empty() ? 0 : operands.bias[index % operands.n()];
  for (std::size_t k = 0; k < a.size(); ++k)
    sum += a[k] == 0 || b[k] == 0 ? 0 : operands.scale * a[k] * b[k];
  return sum;
}

// The worst error of any chain of steps, as a share of Σ|a·b|.
double worst_share(Format input, double k) {
  double share = std::expm1((k + 4) * single_roundoff);
  for (const Architecture architecture : all_architectures) {
    const std::optional<TensorCore> core = tensor_core_of(architecture, input);
    if (!core) continue;
    const double step = (core->length + 1) * power_of_two(-core->fraction_bits) +
                        power_of_two(-std::min(core->fraction_bits, 23));
    share = std::max(share, (std::ceil(k / core->length) + 2) * step);
  }
  return share * (input >= Format::e4m3 ? 1.3 : 1.02);  // rounding can enlarge the terms
}

// An output that is zero, or little but its bias, is reproduced by any recipe.
bool is_mostly_replayed(const ReplayedResult& result) {
  Index telling = 0;
  Index reproduced = 0;
  for (Index i = 0; i < std::ssize(result.c->values); ++i) {
    const double bias = result.bias_at(i);
    if (!(4 * std::abs(result.exact->value.values[i] - bias) > std::abs(bias))) continue;
    ++telling;
    reproduced += result.replay->cover.owner[i] == Cover::none ? 0 : 1;
  }
  return reproduced >= 16 && 4 * reproduced >= 3 * telling;
}

class Bounds {
 public:
  explicit Bounds(const ReplayedResult& result)
      : result_(&result),
        nearest_(result.nearest()),
        allowed_(result),
        k_(static_cast<double>(result.operands->k())),
        whole_(all_whole(*result.operands)) {
    for (const Format format : allowed_.narrow_types) {
      const double roundings = format == Format::fp16 ? 2 * k_ : std::min(k_, most_split_parts);
      narrow_worst_ = std::max(
          narrow_worst_, std::min(std::expm1(2 * k_ * unit_roundoff(format)), most_lost_in_a_sum));
      narrow_likely_ = std::max(narrow_likely_, 4 * std::sqrt(roundings) * unit_roundoff(format));
      range_ = std::min(range_, traits(format).largest);
    }
  }

  Outliers outliers() && {
    const Operands& operands = *result_->operands;
    for (Index i = 0; i < std::ssize(result_->c->values); ++i) {
      if (result_->replay->cover.owner[i] == Cover::none) left_.conspicuous.push_back(i);
    }
    left_.impossible = left_.implausible = left_.conspicuous;
    left_.mostly_replayed = is_mostly_replayed(*result_);
    std::vector<InputRounding> roundings{input_roundings().begin(), input_roundings().end()};
    std::ranges::stable_partition(roundings,
                                  [&](InputRounding r) { return r.format == nearest_.input; });
    if (nearest_.input_b)
      roundings.insert(roundings.begin(), {nearest_.input, {}, nearest_.input_b});
    for (const InputRounding rounding : roundings) {
      if (!left_.conspicuous.empty() && (rounding.b || admits(rounding.format)))
        excuse(Evaluator(operands)(rounding_only(rounding)),
               std::max(rounding.format, rounding.b.value_or(rounding.format)));
    }
    if (left_.mostly_replayed) return std::move(left_);
    for (const ScaledInputs& scaled : scaled_inputs(operands)) {
      if (left_.scaled_first) break;
      const std::vector<double> product = scaled.product();
      left_.scaled_first = is_near(product);
      if (left_.scaled_first || scaled.type < Format::e4m3) excuse(product, scaled.type);
    }
    // Most of a few outputs can be near one of so many products by luck.
    if (!left_.scaled_first || count_telling() < few_outputs) excuse_even_noise();
    return std::move(left_);
  }

 private:
  // Zero for an output whose error may be the printing's, as for a row of padding.
  double telling_error(std::size_t i) const {
    const double error = std::abs(result_->exact->error_of(result_->c->values[i], i));
    return error > result_->printing_at(i) ? error : 0;
  }

  std::size_t count_telling() const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < result_->c->values.size(); ++i)
      count += telling_error(i) > 0 ? 1 : 0;
    return count;
  }

  // Whether most telling outputs are much nearer to these values.
  bool is_near(const std::vector<double>& values) const {
    Index lead = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (const double error = telling_error(i); error > 0)
        lead += 2 * std::abs(result_->c->values[i] - values[i]) < error ? 1 : -1;
    }
    return lead > 0;
  }

  // fp8's bounds are wide enough to excuse anything, so it needs some sign of having been used.
  bool admits(Format input) const {
    const Operands& operands = *result_->operands;
    if (input < Format::e4m3 || result_->stated_input == input) return true;
    if (all_fit(operands.a.values, input) && all_fit(operands.b.values, input)) return true;
    return is_near(
        Evaluator(operands)(nearest_.input == input ? nearest_ : rounding_only({input})));
  }

  // How far an output is from `product`, past all that rounding its bias and itself can add.
  double excess(Index i, double product, Format input) const {
    const double bias = std::abs(result_->bias_at(i));
    return std::abs(result_->c->values[i] - product) - least_subnormal(allowed_.output) -
           2 * unit_roundoff(allowed_.output) * (std::abs(product) + 2 * bias) -
           2 * unit_roundoff(std::min(input, Format::bf16)) * bias - allowed_.underflow -
           result_->printing_at(i);
  }

  // Inputs that were scaled by some factor of their own round in ways that cannot be listed. They
  // leave an even noise on all outputs, which is allowed up to what their type can give.
  void excuse_even_noise() {
    if (left_.conspicuous.empty() || whole_) return;
    const Format usual = allowed_.output == Format::fp16 ? Format::fp16 : Format::bf16;
    const Format type = std::max(Format::tf32, result_->stated_input.value_or(usual));
    const auto norm = [&](Index i) { return TermSizes(*result_->operands, i).norm; };
    const auto share = [&](Index i) {
      const double beyond = excess(i, result_->exact->value.values[i], type) / norm(i);
      return std::isnan(beyond) ? HUGE_VAL : beyond;
    };
    const std::vector<double> replayed = Evaluator(*result_->operands)(nearest_);
    std::vector<double> shares;
    std::vector<double> noises;  // what the nearest recipe leaves
    for (const Index i : spread(first_indices(std::ssize(replayed)), 256)) {
      const double noise = std::abs(result_->c->values[i] - replayed[i]) / norm(i);
      if (!std::isfinite(noise)) continue;
      shares.push_back(share(i));
      noises.push_back(noise);
    }
    if (shares.empty()) return;
    std::ranges::sort(shares);
    std::ranges::sort(noises);
    const double noise = noises[noises.size() / 2];  // 0.4 u if each operand was rounded once
    const double u = unit_roundoff(type);
    const bool few = shares.size() < few_outputs;
    if (shares[shares.size() / 2] > (few ? 3 : 1) * u || noise < unit_roundoff(Format::tf32) / 32)
      return;
    const double most = few ? 5 * u : 12 * std::min(noise, u);
    for (Indices* list : {&left_.impossible, &left_.implausible, &left_.conspicuous})
      std::erase_if(*list, [&](Index i) { return share(i) <= most; });
  }

  // `product` is exact for one rounding of the inputs, the coarsest of which is `input`.
  void excuse(const std::vector<double>& product, Format input) {
    const double worst = worst_share(input, k_);
    const auto within = [&](Index i, auto allowance) {
      const double value = result_->c->values[i];
      const double size = result_->exact->magnitude.values[i];
      const double exact = result_->exact->value.values[i];
      if (std::isnan(exact))
        return !std::isfinite(value) || !std::isnan(sum_without_zeros(*result_->operands, i));
      if (std::isinf(exact)) return std::isnan(value) || value == exact;
      // Small whole numbers add exactly in every type.
      if (whole_ && size * unit_roundoff(allowed_.output) < 0.5 && size < 0x1p12)
        return std::abs(value - product[i]) <= result_->printing_at(i);
      if (!std::isfinite(value)) return !std::isfinite(product[i]) || 2 * size > range_;
      if (!std::isfinite(product[i])) return input >= Format::e4m3;  // its cast may saturate
      const double off = excess(i, product[i], input);
      return off <= 0 || off <= allowance(size);
    };
    const auto narrow = [&](Index i, double share) {
      return share == 0 ? 0 : share * TermSizes(*result_->operands, i).partial_sums();
    };

    std::erase_if(left_.impossible, [&](Index i) {
      return within(i, [&](double size) { return (worst + narrow_worst_) * size; });
    });
    std::erase_if(left_.implausible, [&](Index i) {
      return within(i, [&](double size) {
        // Terms of one sign can stall a narrow sum, and then its errors do not average out.
        const bool one_sided = std::abs(product[i]) > size / 4;
        const bool too_large = std::abs(result_->c->values[i]) > std::abs(product[i]);
        return worst * size +
               (one_sided
                    ? std::min(narrow_worst_, too_large ? most_gained_in_a_sum : narrow_worst_) *
                          size
                    : std::min(narrow_worst_ * size, narrow(i, narrow_likely_)));
      });
    });
    const bool coarse_steps =
        nearest_.accumulator > Format::fp32 ||
        (nearest_.step == StepKind::tensor_core && nearest_.core.fraction_bits < 23);
    const double partials = (left_.mostly_replayed ? 1 : 8) * unit_roundoff(allowed_.output);
    const double roundoff = unit_roundoff(nearest_.sum_format());
    std::erase_if(left_.conspicuous, [&](Index i) {
      return within(i, [&](double size) {
        if (coarse_steps) return worst * size + narrow(i, narrow_likely_);
        // The second term is for truncation, whose errors add up where the terms have one sign.
        const double likely =
            16 * std::sqrt(k_) * roundoff * size + 3 * k_ * roundoff * std::abs(product[i]);
        return std::min(worst * size, likely) +
               narrow(i, allowed_.output <= Format::fp32 ? 0 : partials);
      });
    });
    for (const auto& [inner, outer] : {std::pair{&left_.implausible, &left_.conspicuous},
                                       {&left_.impossible, &left_.implausible}}) {
      std::erase_if(*inner, [&](Index i) { return !std::ranges::binary_search(*outer, i); });
    }
  }

  const ReplayedResult* result_;
  Recipe nearest_;
  Allowances allowed_;
  double k_;
  bool whole_;
  double narrow_worst_ = 0;
  double narrow_likely_ = 0;
  double range_ = traits(Format::fp32).largest;
  Outliers left_;
};

}  // namespace

Outliers find_outliers(const ReplayedResult& result) { return Bounds(result).outliers(); }

}  // namespace harness
