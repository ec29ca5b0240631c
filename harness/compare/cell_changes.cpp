#include "compare/cell_changes.hpp"

#include <fmt/format.h>

#include "analysis/analysis.hpp"
#include "compare/tensor_pairs.hpp"
#include "harness/explain/distance.hpp"
#include "results/names.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "tensor/likeness.hpp"
#include "timing/statistics.hpp"

namespace harness {
namespace {

using Kind = CellChange::Kind;
using Effect = CellChange::Effect;

// Two runs of one program differ by more than either's samples do: in memory layout, clocks and
// heat.
constexpr double noise_between_runs = 1.1;
constexpr double noise_with_few_samples = 1.5;
constexpr std::size_t fewest_samples = 3;
// How much a directed metric may worsen: an error by a factor, and an amount by a share.
constexpr double error_factor = 2;
constexpr double amount_factor = 1.01;

// The median's interval, widened to the middle half of the samples, or to all of a few.
Estimate spread_of(const CellResult& cell, const std::string& metric) {
  Estimate estimate = estimate_of(cell, metric);
  estimate.clock_hz = not_a_number;  // stored runs get no repeats, and a lower clock is slower too
  std::vector<double> samples = cell.series.get(metric + "_samples");
  std::erase_if(samples, [](double x) { return std::isnan(x); });
  if (samples.size() < fewest_samples) return estimate;
  std::ranges::sort(samples);
  const std::size_t outer = estimate.has_interval() ? samples.size() / 4 : 0;
  const double scale = estimate.median / median(samples);  // a metric can be per call, or a rate
  estimate.interval = {
      std::fmin(estimate.interval.low, scale * samples[outer]),
      std::fmax(estimate.interval.high, scale * samples[samples.size() - 1 - outer])};
  return estimate;
}

class Changes {
 public:
  Changes(const StoredCell& x, const StoredCell& y, const CompareRequest& request,
          bool compute_the_same)
      : x_(&x),
        y_(&y),
        before_(x.cell),
        after_(y.cell),
        request_(&request),
        compute_the_same_(compute_the_same) {}

  std::vector<CellChange> all() {
    if (before_->status != after_->status) add_status();
    if (!before_->ok() || !after_->ok()) return changes_;
    if (before_->source != after_->source)
      add(Kind::status, Effect::harmless, "source", name_of(before_->source),
          name_of(after_->source), "");
    add_metrics();
    const auto metrics_are = [&](Effect effect) {
      return std::ranges::any_of(directed_, [&](Effect one) { return one == effect; });
    };
    // A metric that says which way is better speaks for the results that changed with it.
    improved_ = metrics_are(Effect::better) && !metrics_are(Effect::worse);
    vouched_ = !directed_.empty() && !metrics_are(Effect::worse);
    add_series();
    add_tensors();
    return changes_;
  }

 private:
  void add(Kind kind, Effect effect, const std::string& what, std::string x, std::string y,
           std::string remark) {
    changes_.push_back(
        {kind, effect, after_->label, what, std::move(x), std::move(y), std::move(remark)});
  }

  Metric described(const std::string& name) const {
    const Metric* metric = y_->experiment->plugin.metric(name);
    Metric found = metric ? *metric : Metric{name};
    if (const Value way = direction_given(name); way.is_text())
      found.better = way == Value("higher") ? Better::higher : Better::lower;
    return found;
  }

  // For a metric whose name the description cannot know.
  Value direction_given(const std::string& name) const {
    const Value* better = after_->facts.find("better");
    return better && better->is_map() ? better->map().get(name) : Value();
  }

  bool is_sampled(const std::string& name) const {
    return std::ranges::any_of(std::array{before_, after_}, [&](const CellResult* cell) {
      return cell->intervals.contains(name) || cell->series.contains(name + "_samples");
    });
  }

  static Effect effect_of(Better better, bool rose) {
    return (better == Better::higher) == rose ? Effect::better : Effect::worse;
  }

  void add_status() {
    const auto broke = [](const CellResult* cell) {
      return !cell->ok() && cell->status != Status::skipped;
    };
    Effect effect = Effect::unjudged;
    if (broke(after_) && !broke(before_)) effect = Effect::worse;
    if (broke(before_) && after_->ok()) effect = Effect::better;
    add(Kind::status, effect, "status", name_of(before_->status), name_of(after_->status),
        after_->ok() ? before_->reason : after_->reason);
  }

  void add_metrics() {
    bool first_timing = true;
    for (const auto& [name, before] : before_->metrics) {
      const Metric metric = described(name);
      const double* after = after_->metrics.find(name);
      if (after && is_sampled(name)) {
        if (std::exchange(first_timing, false) || after_->intervals.contains(name) ||
            direction_given(name).is_text())
          add_timing(name, metric);
      } else if (metric.noisy || is_sampled(name)) {
        continue;
      } else if (!after) {
        add(Kind::result, lost(), name, quantity(before, metric.unit), "missing", "");
      } else if (!same_value(before, *after)) {
        add_metric(name, metric, before, *after);
      }
    }
  }

  // An emulated cell gives less than a measured one.
  Effect lost() const {
    return before_->source == after_->source ? Effect::past_tolerance : Effect::unjudged;
  }

  void add_metric(const std::string& name, const Metric& metric, double before, double after) {
    const Tolerance tolerance = request_->tolerance_for(DType::fp32);
    const double off = std::abs(after - before);
    const bool is_close =
        compute_the_same_ || off <= tolerance.atol + tolerance.rtol * std::abs(before);
    Effect effect = is_close && std::isfinite(off) ? Effect::harmless : Effect::past_tolerance;
    if (metric.better != Better::neither) {
      const double factor = metric.unit.empty() ? error_factor : amount_factor;
      const double allowed =
          request_->atol.value_or(0) +
          request_->rtol.value_or(factor - 1) * std::min(std::abs(before), std::abs(after));
      effect = off <= allowed ? Effect::harmless : effect_of(metric.better, after > before);
      if (std::isnan(off)) effect = std::isnan(after) ? Effect::worse : Effect::better;
      directed_.push_back(effect);
    }
    const int digits = std::isfinite(off) ? digits_apart(before, after) : 3;
    add(Kind::result, effect, name, quantity(before, metric.unit, digits),
        quantity(after, metric.unit, digits), "");
  }

  void add_timing(const std::string& name, const Metric& metric) {
    const auto spreads = [&](const StoredCell& side) {
      std::vector<Estimate> estimates;
      for (const CellResult* run : side.runs) {
        if (run == side.cell || run->intervals.contains(name))
          estimates.push_back(spread_of(*run, name));
      }
      return estimates;
    };
    const Comparison change = compare(spreads(*y_), spreads(*x_));
    const bool few = !before_->intervals.contains(name) || !after_->intervals.contains(name);
    const double band = few ? noise_with_few_samples : noise_between_runs;
    const bool within_band = change.interval.low <= band && change.interval.high >= 1 / band;
    const bool beyond_noise = change.is_apparent() && !within_band;
    Effect effect = Effect::harmless;
    std::string remark = rounded(change.ratio, 3) + " times as much";
    if (change.change == Change::unknown) {
      effect = Effect::unjudged;
      remark += fmt::format("; fewer than {} samples", fewest_samples);
    } else if (beyond_noise) {
      effect = metric.better == Better::neither
                   ? Effect::unjudged
                   : effect_of(metric.better, change.change == Change::higher);
      const bool excused = effect == Effect::worse ? y_->disturbed : x_->disturbed;
      if (excused) effect = Effect::unjudged;
      remark += excused ? "; another process used the device" : ", beyond noise";
    }
    add(Kind::timing, effect, name, quantity(before_->metric(name), metric.unit),
        quantity(after_->metric(name), metric.unit), remark);
  }

  Effect effect_of(const Difference& d) const {
    const bool is_rounding = compute_the_same_ && d.non_finite == 0;
    return d.beyond == 0 || improved_ || is_rounding ? Effect::harmless : Effect::past_tolerance;
  }

  void add_series() {
    for (const auto& [name, before] : before_->series) {
      if (is_noisy_series(name, y_->experiment->plugin)) continue;
      const std::vector<double> after = after_->series.get(name);
      if (after.size() != before.size()) {
        add(Kind::result, lost(), name, counted(std::ssize(before), "value"),
            counted(std::ssize(after), "value"), "");
        continue;
      }
      const Shape shape{std::ssize(before)};
      const Difference d = difference(Tensor::view(DType::fp64, shape, before.data()),
                                      Tensor::view(DType::fp64, shape, after.data()),
                                      request_->tolerance_for(DType::fp32));
      if (d.differing == 0) continue;
      const Difference::Pair& at = d.beyond > 0 ? d.first_beyond : d.worst;
      const int digits =
          std::isfinite(at.value - at.reference) ? digits_apart(at.reference, at.value) : 3;
      add(Kind::result, effect_of(d), fmt::format("{}[{}]", name, at.index),
          rounded(at.reference, digits), rounded(at.value, digits),
          fmt::format("{} of {} differ", grouped(d.differing), counted(d.count, "value")));
    }
  }

  void add_tensors() {
    for (const auto& [name, before] : before_->tensors) {
      const StoredTensor* after = after_->tensors.find(name);
      if (!after || after->shape != before.shape) {
        add(Kind::result, after ? Effect::past_tolerance : lost(), name,
            "shape " + shape_text(before.shape),
            after ? "shape " + shape_text(after->shape) : "missing", "");
      } else if (after->sha256 != before.sha256) {
        add_tensor(name, before, *after);
      }
    }
    for (const auto& [name, after] : after_->tensors) {
      if (!before_->tensors.contains(name))
        add(Kind::result, Effect::unjudged, name, "missing", "shape " + shape_text(after.shape),
            "");
    }
  }

  void add_tensor(const std::string& name, const StoredTensor& before, const StoredTensor& after) {
    const auto hash = [](const StoredTensor& tensor) {
      return tensor.dtype + " " + tensor.sha256.substr(0, 8);
    };
    // Stored files are widened, so the tolerance follows the recorded types.
    const Tolerance tolerance =
        request_->tolerance_for(coarser(dtype_named(before.dtype).value_or(DType::fp32),
                                        dtype_named(after.dtype).value_or(DType::fp32)));
    const CompareRequest files{x_->folder / before.file, y_->folder / after.file, tolerance.rtol,
                               tolerance.atol};
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(files.x, ignored) ||
        !std::filesystem::is_regular_file(files.y, ignored)) {
      return add(Kind::result, vouched_ ? Effect::harmless : Effect::past_tolerance, name,
                 hash(before), hash(after),
                 "other bits; --keep-tensors on both runs would show by how much");
    }
    const TensorPair pair = compare_tensors(files).front();
    const Difference& d = pair.difference;
    add(Kind::result,
        pair.state == TensorPair::State::measured ? effect_of(d) : Effect::past_tolerance, name,
        hash(before), hash(after),
        fmt::format("by {} of its norm: {}", rounded(d.relative()), likeness_text(d)));
  }

  const StoredCell* x_;
  const StoredCell* y_;
  const CellResult* before_;
  const CellResult* after_;
  const CompareRequest* request_;
  bool compute_the_same_;
  std::vector<CellChange> changes_;
  std::vector<Effect> directed_;  // of the changed metrics that have a better direction
  bool improved_ = false;
  bool vouched_ = false;
};

}  // namespace

std::vector<CellChange> changes_between(const StoredCell& x, const StoredCell& y,
                                        const CompareRequest& request, bool compute_the_same) {
  return Changes(x, y, request, compute_the_same).all();
}

}  // namespace harness
