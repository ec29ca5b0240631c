#include "common/arithmetic/replay/search.hpp"

#include <deque>
#include <set>

#include "common/arithmetic/multiply.hpp"
#include "common/arithmetic/replay/plainness.hpp"
#include "harness/explain/distance.hpp"

namespace harness {
namespace {

constexpr std::size_t batch_size = 16;
constexpr std::size_t tested_at_once = 2048;
constexpr std::size_t nearest_kept = 8;
// With this many telling outputs reproduced, a recipe from a later tier cannot fit by chance.
constexpr std::size_t conclusive_tests = 48;
constexpr std::size_t most_regions = 4;
constexpr Index least_region = 8;
constexpr int most_verifications = 24;

// Keeps a search within a second of one core at K = 4,096. It grows with K up to 32,768.
struct Budget {
  explicit Budget(Index k) : batches(std::min<Index>(16'000, (Index{16'000} << 15) / k)) {}

  Index batches;                         // of outputs, on the float path
  Index multiply_adds = Index{1} << 31;  // for verifying, after the first time
};

Index cost_of(const Recipe& recipe) {
  if (floats_can_run(recipe)) return 1;
  return recipe.step == StepKind::tensor_core || recipe.accumulator == Format::fp16 ? 4 : 1;
}

struct Fit {
  Candidate candidate;
  const CandidateSpace* space = nullptr;
  std::size_t batches_passed = 0;
  bool verified = false;
  std::vector<std::vector<double>> values;  // of each recipe, once verified
};

struct Score {
  Index outputs = 0;
  Index misses = 0;
  double residue = 0;

  // A few outputs match by chance, the more so for a coarse recipe that is far off.
  bool operator<(const Score& other) const {
    const bool mostly_matches = 2 * std::min(misses, other.misses) < outputs;
    if (!mostly_matches && (residue > 2 * other.residue || other.residue > 2 * residue))
      return residue < other.residue;
    return std::tie(misses, residue) < std::tie(other.misses, other.residue);
  }
};

// One search for one candidate that gives all the wanted outputs.
class Search {
 public:
  Search(const Operands& operands, const Matrix& c, Mask wanted, const Hints& hints,
         Evaluator& whole, Budget& budget)
      : operands_(&operands),
        c_(&c),
        wanted_(std::move(wanted)),
        evidence_(gather_evidence(operands, c, wanted_, hints)),
        whole_(&whole),
        budget_(&budget) {
    add_tests(evidence_.tests);
  }

  bool run() {
    for (int tier = 0; tier < candidate_tiers; ++tier) {
      try_all(evidence_.spaces, tier);
      if (evidence_.telling >= conclusive_tests && verify()) return true;
      // A coarse accumulator can hide the right input format.
      if (tier == 0 && fits_.empty()) try_all(evidence_.unlikely_spaces, tier, true);
    }
    return verify();
  }

  // After run() succeeds.
  void add_found(Cover& cover) const {
    const Fit& fit = fits_.front();
    for (std::size_t i = 0; i < fit.values.size(); ++i)
      cover.add(fit.candidate[i], fit.values[i], *c_);
  }

  std::vector<Recipe> rivals() const {
    std::vector<Recipe> all;
    for (const Fit& fit : fits_) {
      if (fit.candidate.size() > 1) continue;
      // Roundings that change no input cannot be told apart.
      for (const InputRounding input : fit.space->inputs) {
        Recipe recipe = fit.candidate.front();
        if (recipe.step == StepKind::tensor_core && input.format != recipe.input) continue;
        recipe.input = input.format;
        recipe.rounding = input.rounding;
        all.push_back(recipe);
      }
    }
    return all;
  }

  Recipe nearest() {
    const Operands pooled = part_of(*operands_, evidence_.pool);
    Evaluator evaluator(pooled);
    std::optional<std::pair<Score, Recipe>> best;
    for (const Fit& fit : std::span(fits_).first(std::min(fits_.size(), nearest_kept)))
      nearest_.emplace_back(Score(), fit.candidate.front());
    for (const auto& [ignored, recipe] : nearest_) {
      const std::vector<double> values = evaluator(recipe);
      Score score;
      for (Index at = 0; at < std::ssize(values); ++at) {
        const Index index = evidence_.pool.rows[at / pooled.n()] * c_->columns +
                            evidence_.pool.columns[at % pooled.n()];
        if (wanted_[index]) tally(score, values[at], c_->values[index]);
      }
      if (!best || score < best->first) best = {score, recipe};
    }
    return best ? best->second : Recipe();
  }

 private:
  struct Batch {
    Batch(const Operands& operands, std::span<const Output> outputs)
        : evaluator(operands, outputs) {}

    Evaluator evaluator;
    std::vector<double> expected;
  };

  struct Outcome {
    bool passes = true;
    Index cost = 0;
    std::vector<Score> first_scores;  // of each recipe on the first batch, if that was reached
  };

  static void tally(Score& score, double value, double expected) {
    ++score.outputs;
    if (same_value(value, expected)) return;
    ++score.misses;
    score.residue += std::isfinite(value - expected) ? std::abs(value - expected) : 1e300;
  }

  // Candidates are tested on all cores and booked in order, so that any number finds the same.
  void try_all(const std::vector<CandidateSpace>& spaces, int tier, bool only_coarse = false) {
    for (const CandidateSpace& space : spaces) {
      std::vector<Fit> all;
      for (Candidate& candidate : candidates(space, tier)) {
        const Recipe& recipe = candidate.front();
        if (!only_coarse || recipe.step == StepKind::tensor_core ||
            recipe.accumulator > Format::fp32)
          all.push_back({std::move(candidate), &space});
      }
      for (std::span<Fit> left = all; !left.empty() && budget_->batches > 0;) {
        std::vector<Outcome> outcomes(std::min(left.size(), tested_at_once));
        in_parallel(std::ssize(outcomes), worth_threads(std::ssize(outcomes) * operands_->k()),
                    [&](Index i) { outcomes[i] = test(left[i]); });
        for (std::size_t i = 0; i < outcomes.size() && budget_->batches > 0; ++i) {
          if (book(left[i], outcomes[i])) fits_.push_back(std::move(left[i]));
        }
        left = left.subspan(outcomes.size());
      }
    }
  }

  void add_tests(std::span<const Output> outputs) {
    for (std::size_t first = 0; first < outputs.size(); first += batch_size) {
      const auto some = outputs.subspan(first, std::min(batch_size, outputs.size() - first));
      Batch& batch = batches_.emplace_back(*operands_, some);
      for (const Output& output : some) batch.expected.push_back((*c_)(output.row, output.column));
    }
  }

  void remember(const Recipe& recipe, Score score) {
    const auto place =
        std::ranges::find_if(nearest_, [&](const auto& kept) { return score < kept.first; });
    if (place == nearest_.end() && nearest_.size() >= nearest_kept) return;
    nearest_.insert(place, {score, recipe});
    nearest_.resize(std::min(nearest_.size(), nearest_kept));
  }

  // The latest batches hold counterexamples, which refute the most, so they go first.
  Outcome test(const Fit& fit) {
    Outcome outcome;
    std::vector<Program> programs;
    const std::size_t planned = (evidence_.tests.size() + batch_size - 1) / batch_size;
    for (std::size_t step = fit.batches_passed; step < batches_.size(); ++step) {
      const std::size_t index = fit.batches_passed == 0 ? (step + planned) % batches_.size() : step;
      Batch& batch = batches_[index];
      std::vector<bool> matched(batch.expected.size());
      for (std::size_t r = 0; r < fit.candidate.size(); ++r) {
        const Recipe& recipe = fit.candidate[r];
        if (r == programs.size()) programs.push_back(compile(recipe, form_of(*operands_)));
        outcome.cost += cost_of(recipe);
        const std::vector<double> values = batch.evaluator(recipe, programs[r]);
        Score score;
        for (std::size_t i = 0; i < values.size(); ++i) {
          tally(score, values[i], batch.expected[i]);
          matched[i] = matched[i] || same_value(values[i], batch.expected[i]);
        }
        if (index == 0) outcome.first_scores.push_back(score);
      }
      outcome.passes = std::ranges::count(matched, false) == 0;
      if (!outcome.passes) break;
      // Past the telling outputs, nearly every recipe passes, and verifying is the cheaper test.
      if (fit.batches_passed == 0 && index < planned &&
          (index + 1) * batch_size >= evidence_.telling + batch_size)
        break;
    }
    return outcome;
  }

  bool book(Fit& fit, const Outcome& outcome) {
    budget_->batches -= outcome.cost;
    for (std::size_t r = 0; fit.space->may_be_nearest && r < outcome.first_scores.size(); ++r)
      remember(fit.candidate[r], outcome.first_scores[r]);
    if (outcome.passes) fit.batches_passed = batches_.size();
    return outcome.passes;
  }

  // Runs a fit on every output. If some differ, a few of those become tests for all the others.
  void verify(std::size_t position) {
    Fit& fit = fits_[position];
    if (verifications_++ > 0)
      budget_->multiply_adds -=
          std::ssize(wanted_) * operands_->k() * cost_of(fit.candidate.front());
    Mask missed = wanted_;
    std::vector<std::vector<double>> values;
    for (const Recipe& recipe : fit.candidate) {
      values.push_back((*whole_)(recipe));
      for (std::size_t i = 0; i < missed.size(); ++i)
        missed[i] = missed[i] && !same_value(values.back()[i], c_->values[i]);
    }
    Indices misses;
    for (Index i = 0; i < std::ssize(missed); ++i) {
      if (missed[i]) misses.push_back(i);
    }
    if (misses.empty()) {
      fit.verified = true;
      if (position == 0) fit.values = std::move(values);
      return;
    }
    nearest_.emplace(nearest_.begin(), Score(), fit.candidate.front());
    std::vector<Output> counterexamples;
    for (const Index i : spread(misses, batch_size))
      counterexamples.push_back({i / c_->columns, i % c_->columns});
    add_tests(counterexamples);
    std::erase_if(fits_, [&](Fit& other) { return !other.verified && !book(other, test(other)); });
  }

  bool can_verify() const {
    return verifications_ < most_verifications && budget_->multiply_adds > 0;
  }

  // The rival whose refutation would settle the most: another input format, else another step.
  std::optional<std::size_t> next_rival() const {
    std::optional<std::size_t> best;
    int best_rank = 0;
    for (std::size_t i = 0; i < fits_.size(); ++i) {
      if (fits_[i].verified) continue;
      const Recipe& rival = fits_[i].candidate.front();
      int rank = 3;
      for (const Fit& fit : fits_) {
        const Recipe& known = fit.candidate.front();
        if (!fit.verified || known.input != rival.input || known.rounding != rival.rounding)
          continue;
        rank = std::min(rank, known.step == rival.step && known.core == rival.core ? 1 : 2);
      }
      if (rank > best_rank) best = i;
      best_rank = std::max(best_rank, rank);
    }
    return best;
  }

  bool verify() {
    std::ranges::stable_sort(fits_, {}, [](const Fit& fit) {
      return std::pair(oddities(fit.candidate.front()), fit.candidate.size() > 1);
    });
    drop_duplicates();
    while (!fits_.empty() && !fits_.front().verified && can_verify()) verify(0);
    if (fits_.empty() || !fits_.front().verified) return false;
    if (fits_.front().candidate.size() > 1) fits_.resize(1);
    std::erase_if(fits_, [&](const Fit& fit) { return !fit.verified && fit.candidate.size() > 1; });
    for (auto rival = next_rival(); rival && can_verify(); rival = next_rival()) verify(*rival);
    return true;
  }

  void drop_duplicates() {
    std::set<std::tuple<const CandidateSpace*, Format, std::uint64_t>> seen;
    std::erase_if(fits_, [&](const Fit& fit) {
      const Recipe& recipe = fit.candidate.front();
      return fit.candidate.size() == 1 &&
             !seen.emplace(fit.space, recipe.input, fingerprint(recipe, form_of(*operands_)))
                  .second;
    });
  }

  const Operands* operands_;
  const Matrix* c_;
  Mask wanted_;
  Evidence evidence_;
  Evaluator* whole_;
  Budget* budget_;
  std::deque<Batch> batches_;
  std::vector<Fit> fits_;
  std::vector<std::pair<Score, Recipe>> nearest_;
  int verifications_ = 0;
};

// Adds recipes for the rest of C. Unrelated recipes agree on some outputs by chance, so only a
// complete cover by a few large regions counts.
bool complete(Cover& cover, const Operands& operands, const Matrix& c, const Hints& hints,
              Evaluator& whole) {
  const Recipe first = cover.recipes.front();
  const Index outputs = std::ssize(c.values);
  const bool hides_sums =
      first.output > Format::fp32;  // any recipe gives nearly all of these outputs
  if (cover.unowned() > outputs * 4 / 5 || (hides_sums && cover.unowned() < outputs / 20))
    return false;
  Budget budget(operands.k());
  budget.batches /= 2;
  while (cover.recipes.size() < most_regions && cover.unowned() >= least_region &&
         budget.batches > 0) {
    Search search(operands, c, cover.unowned_mask(), hints, whole, budget);
    if (search.run()) {
      search.add_found(cover);
      return true;
    }
    const Recipe nearest = search.nearest();
    if (cover.add(nearest, whole(nearest), c) < std::max(least_region, cover.unowned() / 2))
      return false;
  }
  return false;
}

// TF32 and fp16 round most values alike. Where both fit an fp16 result, nobody meant TF32.
void prefer_half_inputs(Replay& found, const Matrix& c, Evaluator& whole) {
  const Recipe first = found.cover.recipes.front();
  if (found.cover.recipes.size() > 1 || first.input != Format::tf32 ||
      first.output != Format::fp16 || first.input_b)
    return;
  std::vector<Recipe> halves;
  std::ranges::copy_if(found.rivals, std::back_inserter(halves),
                       [](const Recipe& r) { return r.input == Format::fp16; });
  if (first.step != StepKind::tensor_core) {
    halves.insert(halves.begin(), first);
    halves.front().input = Format::fp16;
    halves.front().rounding = Rounding::nearest_even;
  }
  if (halves.empty()) return;
  Cover cover(c);
  if (cover.add(halves.front(), whole(halves.front()), c) > 0 &&
      cover.unowned() <= found.cover.unowned())
    found.cover = std::move(cover);
}

Replay only(const Recipe& recipe, const std::vector<double>& values, const Matrix& c) {
  Replay result{Cover(c)};
  if (result.cover.add(recipe, values, c) == 0) result.cover.recipes = {recipe};
  return result;
}

// Two wrong recipes can cover a small 16-bit result between them, since each gives most outputs.
bool may_be_patchwork(const Replay& found) {
  return found.cover.recipes.size() > 1 && found.cover.recipes.front().output > Format::fp32;
}

// Coarse parts must earn their place, unless they were stated or the operands have that type.
void drop_unearned(Replay& found, const Operands& operands, const Matrix& c, const Hints& hints,
                   Evaluator& whole) {
  const Recipe first = found.cover.recipes.front();
  const Recipe plain = without_coarse_parts(first);
  if (plain == first || (found.cover.recipes.size() > 1 && !may_be_patchwork(found))) return;
  if (first.input >= Format::e4m3 &&
      (hints.input == first.input || (all_fit(operands.a.values, first.input) &&
                                      all_fit(operands.b.values, first.for_b().input))))
    return;
  // A narrow chain in its natural order is one of a few recipes, and not one of thousands.
  if (found.exact() && first.accumulator > Format::fp32 && first.order.levels.empty()) return;
  const std::vector<double> values = whole(plain);
  if (!is_clearly_nearer(whole(first), values, c.values, first.output))
    found = only(plain, values, c);
}

// Some orders are listed for tensor cores alone, but a narrow type can hide what those cut off.
void add_rival_without_tensor_cores(Replay& found, const Matrix& c, Evaluator& whole) {
  Recipe plain = found.cover.recipes.front();
  if (plain.step != StepKind::tensor_core || plain.accumulator != Format::fp32) return;
  plain.step = StepKind::fma;
  plain.core = {};
  if (only(plain, whole(plain), c).exact()) found.rivals.push_back(plain);
}

Replay search_once(const Operands& operands, const Matrix& c, const Hints& hints,
                   Evaluator& whole) {
  Budget budget(operands.k());
  Replay result{Cover(c)};
  Search search(operands, c, result.cover.unowned_mask(), hints, whole, budget);
  if (search.run()) {
    search.add_found(result.cover);
    result.rivals = search.rivals();
    add_rival_without_tensor_cores(result, c, whole);
  } else {
    const Recipe nearest = search.nearest();
    result = only(nearest, whole(nearest), c);
    if (Cover cover = result.cover; !result.exact() && complete(cover, operands, c, hints, whole))
      result.cover = std::move(cover);
  }
  drop_unearned(result, operands, c, hints, whole);
  if (!hints.input) prefer_half_inputs(result, c, whole);
  return result;
}

}  // namespace

Index Cover::add(const Recipe& recipe, const std::vector<double>& values, const Matrix& c) {
  Index gained = 0;
  for (std::size_t i = 0; i < owner.size(); ++i) {
    if (owner[i] != none || !same_value(values[i], c.values[i])) continue;
    owner[i] = static_cast<int>(recipes.size());
    ++gained;
  }
  if (gained > 0) recipes.push_back(recipe);
  return gained;
}

Mask Cover::unowned_mask() const {
  Mask mask(owner.size());
  for (std::size_t i = 0; i < owner.size(); ++i) mask[i] = owner[i] == none;
  return mask;
}

Replay replay(const Operands& operands, const Matrix& c, const Hints& hints) {
  Evaluator whole(operands);
  Replay found = search_once(operands, c, hints, whole);
  if (found.exact() && !may_be_patchwork(found)) return found;
  Hints varied = hints;
  varied.variation = nearer_variation(operands, c, found.cover.recipes.front());
  if (!varied.variation) return found;
  Replay other = search_once(operands, c, varied, whole);
  return other.match() >= found.match() ? other : found;
}

}  // namespace harness
