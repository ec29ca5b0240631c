#include "common/arithmetic/replay/evidence.hpp"

#include "common/arithmetic/evaluator.hpp"
#include "common/arithmetic/multiply.hpp"
#include "harness/explain/distance.hpp"

namespace harness {
namespace {

constexpr Index pool_side = 64;
constexpr std::size_t most_tests = 128;
// A wrong input format leaves a residue many times that of the right one, unless the accumulator's
// or the output's rounding hides both. Then it is within this factor, and both are tried.
constexpr double plausible_residue = 2;
constexpr std::size_t enough_outputs = 12;  // with fewer, a residue can be small by chance

constexpr std::array<InputRounding, 10> roundings{{
    {Format::fp64},
    {Format::fp32},
    {Format::tf32},
    {Format::tf32, Rounding::ties_away},
    {Format::tf32, Rounding::toward_zero},
    {Format::fp16},
    {Format::bf16},
    {Format::bf16, Rounding::toward_zero},
    {Format::e4m3},
    {Format::e5m2},
}};

Window pool_of(const Matrix& c, const Mask& wanted) {
  const auto is_wanted = [&](Index i, Index j) { return wanted[i * c.columns + j]; };
  const Indices all_columns = first_indices(c.columns);
  Window pool{first_indices(c.rows), all_columns};
  std::erase_if(pool.rows, [&](Index i) {
    return std::ranges::none_of(all_columns, [&](Index j) { return is_wanted(i, j); });
  });
  pool.rows = spread(pool.rows, c.columns < pool_side / 4 ? 4 * pool_side : pool_side);
  std::erase_if(pool.columns, [&](Index j) {
    return std::ranges::none_of(pool.rows, [&](Index i) { return is_wanted(i, j); });
  });
  pool.columns =
      spread(pool.columns, std::ssize(pool.rows) < pool_side / 4 ? 4 * pool_side : pool_side);
  return pool;
}

bool round_alike(const Operands& operands, InputRounding x, InputRounding y) {
  const auto alike = [&](double value) {
    return same_value(round_input(value, x.format, x.rounding),
                      round_input(value, y.format, y.rounding));
  };
  return std::ranges::all_of(operands.a.values, alike) &&
         std::ranges::all_of(operands.b.values, alike);
}

double least_magnitude(const Matrix& matrix) {
  double least = std::numeric_limits<double>::infinity();
  for (const double x : matrix.values) least = x != 0 && std::abs(x) < least ? std::abs(x) : least;
  return least;
}

class Gatherer {
 public:
  Gatherer(const Operands& operands, const Matrix& c, const Mask& wanted, const Hints& hints)
      : operands_(&operands),
        hints_(&hints),
        pool_(pool_of(c, wanted)),
        pooled_(part_of(operands, pool_)),
        observed_(part_of(c, pool_)) {
    for (Index at = 0; at < pool_.size(); ++at) {
      const Output output = output_at(at);
      if (wanted[output.row * c.columns + output.column]) members_.push_back(at);
    }
    for (const Format format :
         {Format::fp64, Format::fp32, Format::fp16, Format::bf16, Format::e4m3, Format::e5m2}) {
      bool all_fit = true;
      for (std::size_t i = 0; all_fit && i < c.values.size(); ++i)
        all_fit = !wanted[i] || fits(format, c.values[i]);
      if (all_fit) fitting_.push_back(format);
    }
  }

  Evidence gather() {
    std::vector<Input> inputs = ranked_inputs();
    const std::vector<Format> outputs = plausible_outputs(inputs.front().product);
    Evidence evidence{.pool = pool_};
    pick_tests(inputs.front().product, outputs.back(), evidence);
    for (const Format output : outputs) {
      // A kernel that writes fp16 most likely read fp16, though TF32 rounds much the same.
      std::ranges::stable_partition(inputs, [&](const Input& input) {
        return output > Format::fp32 && input.alike.front().format == output;
      });
      for (const Input& input : inputs)
        (input.plausible ? evidence.spaces : evidence.unlikely_spaces)
            .push_back(space_of(input, output));
    }
    return evidence;
  }

 private:
  struct Input {
    std::vector<InputRounding> alike;
    std::vector<double> product;
    double residue = 0;
    bool plausible = true;
    bool shows = true;
  };

  Output output_at(Index at) const {
    return {pool_.rows[at / observed_.columns], pool_.columns[at % observed_.columns]};
  }

  static double quantile(std::vector<double> values, std::size_t quarters) {
    std::ranges::sort(values);
    return values.empty() ? 0 : values[values.size() * quarters / 4];
  }

  // The lower quartile, so that a bug or another recipe in most of C does not hide the format.
  // Truncation shrinks sums of one sign by far more than any input rounding moves them, so a
  // common factor is taken out, if that helps.
  double residue_of(const std::vector<double>& product) const {
    std::vector<double> ratios;
    for (const Index at : members_) {
      if (const double ratio = observed_.values[at] / product[at]; std::isfinite(ratio))
        ratios.push_back(ratio);
    }
    double least = std::numeric_limits<double>::infinity();
    for (const double factor : {1.0, quantile(ratios, 2)}) {
      std::vector<double> residues;
      for (const Index at : members_) {
        // Where all outputs are alike, the factor alone would make any format fit perfectly.
        const double floor =
            factor == 1 ? 0 : unit_roundoff(Format::fp32) * std::abs(observed_.values[at]);
        const double difference = std::abs(observed_.values[at] - factor * product[at]) + floor;
        if (!std::isfinite(observed_.values[at])) continue;
        residues.push_back(std::isnan(difference) ? std::numeric_limits<double>::infinity()
                                                  : difference);
      }
      least = std::min(least, residues.size() < enough_outputs ? 0 : quantile(residues, 1));
    }
    return least;
  }

  bool is_allowed(InputRounding input) const {
    if (!hints_->input) return input.format != Format::fp64 || hints_->stored_as == Format::fp64;
    // Allowing TF32 does not force it.
    return input.format == *hints_->input ||
           (input.format == Format::fp32 && *hints_->input == Format::tf32);
  }

  // A thread for each, since one is too little work to share out.
  std::vector<Input> tried(const std::vector<InputRounding>& allowed) const {
    std::vector<Input> inputs(allowed.size());
    in_parallel(std::ssize(inputs), worth_threads(pool_.size() * pooled_.k()), [&](Index i) {
      inputs[i] = {{allowed[i]}, Evaluator(pooled_)(rounding_only(allowed[i]))};
      inputs[i].residue = residue_of(inputs[i].product);
    });
    return inputs;
  }

  std::vector<Input> ranked_inputs() const {
    std::vector<Input> inputs;
    double least = std::numeric_limits<double>::infinity();
    std::vector<InputRounding> allowed;
    std::ranges::copy_if(roundings, std::back_inserter(allowed),
                         [&](InputRounding input) { return is_allowed(input); });
    if (const auto& like = hints_->variation; like && like->input_b)
      allowed = {{like->input, like->rounding, like->input_b}};
    for (Input& input : tried(allowed)) {
      least = std::min(least, input.residue);
      const auto same = std::ranges::find_if(inputs, [&](const Input& earlier) {
        return earlier.residue == input.residue && input.residue <= plausible_residue * least &&
               round_alike(*operands_, earlier.alike.front(), input.alike.front());
      });
      if (same == inputs.end()) {
        inputs.push_back(std::move(input));
      } else {
        same->alike.push_back(input.alike.front());
      }
    }
    const double widest = inputs.front().residue;
    for (Input& input : inputs) {
      // A quartile of few outputs is itself uncertain by a factor of several.
      input.plausible = input.residue <= plausible_residue * least * (members_.size() < 64 ? 4 : 1);
      input.shows = input.alike.front().format < Format::e4m3 || input.residue < 0.7 * widest ||
                    &input == &inputs.front();
    }
    // The usual order stands unless another format is clearly nearer.
    std::ranges::stable_partition(inputs,
                                  [&](const Input& input) { return input.residue <= 1.2 * least; });
    return inputs;
  }

  // A type is dropped once many values fit a narrower one that the exact values do not fit.
  std::vector<Format> plausible_outputs(const std::vector<double>& product) const {
    if (hints_->variation) return {hints_->variation->output};
    if (hints_->output) return {*hints_->output};
    // A product of fp32 or fp64 tensors has a result of that type, unless the file's is narrower.
    if (hints_->input && hints_->input <= Format::tf32)
      return {std::max(std::min(*hints_->input, Format::fp32), hints_->stored_as)};
    std::vector<Format> outputs;
    for (const Format format : fitting_) {
      const bool storable =
          format == hints_->stored_as || (format > hints_->stored_as && format <= Format::bf16 &&
                                          hints_->stored_as <= Format::fp32);
      if (!storable) continue;
      const auto surprises = std::ranges::count_if(members_, [&](Index at) {
        const double observed = observed_.values[at];
        return observed != 0 && std::isfinite(observed) && !fits(format, product[at]);
      });
      if (surprises >= static_cast<std::ptrdiff_t>(enough_outputs)) outputs.clear();
      outputs.push_back(format);
    }
    if (outputs.empty()) outputs.push_back(hints_->stored_as);
    return outputs;
  }

  CandidateSpace space_of(const Input& input, Format output) const {
    CandidateSpace space{input.alike, output, form_of(*operands_), hints_->architectures};
    space.wide_sums = output == Format::fp64 || hints_->input == Format::fp64;
    space.coarse_result = output == Format::fp32 && has_few_bits(observed_.values);
    space.may_be_nearest = input.shows;
    space.variation = hints_->variation;
    space.may_widen = !hints_->input;
    space.half_sums = output == Format::fp16;
    // fp64 inputs go with fp64 sums, where they cannot pass for narrower ones.
    if (!space.wide_sums && space.inputs.size() > 1)
      std::erase(space.inputs, InputRounding{Format::fp64});
    space.wide_sums |= space.inputs.front().format == Format::fp64;

    const double normal = least_normal(space.wide_sums ? Format::fp64 : Format::fp32);
    space.may_flush =
        std::min(least_a_, least_b_) < normal || least_a_ * least_b_ < normal * 0x1p24;
    return space;
  }

  // First the outputs that show an accumulator's error, then those nearest to a rounding boundary.
  void pick_tests(const std::vector<double>& product, Format output, Evidence& evidence) const {
    std::vector<std::pair<double, Index>> ranked;
    for (const Index at : members_) {
      const double nearest = round_to(output, product[at]);
      const double margin = spacing_at(nearest, output) / 2 - std::abs(product[at] - nearest);
      const bool telling = !same_value(observed_.values[at], nearest);
      evidence.telling += telling ? 1 : 0;
      // Telling outputs are shuffled, so that the first few come from all over C.
      const double shuffled = -1.0 - static_cast<double>(at * 2654435761 % 4099);
      ranked.emplace_back(
          telling ? shuffled : (margin >= 0 ? margin : std::numeric_limits<double>::max()), at);
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), most_tests));
    for (const auto& [rank, at] : ranked) evidence.tests.push_back(output_at(at));
  }

  const Operands* operands_;
  const Hints* hints_;
  double least_a_ = least_magnitude(operands_->a);
  double least_b_ = least_magnitude(operands_->b);
  Window pool_;
  Operands pooled_;
  Matrix observed_;
  std::vector<Index> members_;  // the wanted outputs of the pool
  std::vector<Format> fitting_;
};

}  // namespace

std::span<const InputRounding> input_roundings() { return roundings; }

bool has_few_bits(std::span<const double> values) {
  std::size_t counted = 0;
  std::size_t coarse = 0;
  for (const double x : values) {
    if (x == 0 || !std::isfinite(x)) continue;
    ++counted;
    coarse += fits(Format::fp32, x) && std::bit_cast<std::uint32_t>(static_cast<float>(x)) % 32 == 0
                  ? 1
                  : 0;
  }
  return counted >= enough_outputs && 4 * coarse > 3 * counted;
}

Recipe rounding_only(InputRounding input) {
  return {.input = input.format,
          .rounding = input.rounding,
          .accumulator = Format::fp64,
          .output = Format::fp64,
          .input_b = input.b};
}

Evidence gather_evidence(const Operands& operands, const Matrix& c, const Mask& wanted,
                         const Hints& hints) {
  return Gatherer(operands, c, wanted, hints).gather();
}

}  // namespace harness
