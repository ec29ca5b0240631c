// The runs agree in fp64, so what is left is rounding.
#include <fmt/format.h>

#include "common/oplog/sketch.hpp"
#include "program/causes/op_causes.hpp"
#include "program/ops/places.hpp"
#include "program/ops/product_replay.hpp"
#include "program/ops/tolerance.hpp"

namespace harness::program {
namespace {

using oplog::baseline;
using oplog::subject;

double error_of(const Look& look, oplog::Side side) {
  double error = 0;
  for (const oplog::Id id : look.result_ids(side))
    error = std::max(error, look.log(side)[id].error);
  return error;
}

// If every result is a single number, the logs have the very gap that Python was given.
double gap_of_single_numbers(const Look& look) {
  double gap = 2 * oplog::fp32_unit;
  for (const oplog::ResultPair& pair : look.results.pairs) {
    const auto [a, b] = look.values(pair.ids());
    if (!b->is_float() || pair.results[subject]->is_weight()) continue;
    if (a->count > 1 || b->count > 1) return HUGE_VAL;
    gap = std::max(gap, oplog::real_gap(*a, *b));
  }
  return gap;
}

// Integers that the program itself asked for, which no turned choice accounts for.
const oplog::Result* other_integers(const Look& look) {
  for (const oplog::ResultPair& pair : look.asked) {
    const oplog::Value& value = *look.values(pair.ids())[subject];
    const oplog::Result* result = pair.results[subject];
    if (!look.tie && !value.is_float() && value.dtype != "bool" && !is_a_librarys(*result->place) &&
        pair.agreement == oplog::Agreement::different)
      return result;
  }
  return nullptr;
}

bool is_product(const oplog::Value& value) {
  return value.op == "mm" || value.op == "addmm" || value.op == "bmm";
}

void add_largest_loss(const Scene& scene, oplog::Side side, Conclusion& found) {
  const oplog::Log& log = scene.look.log(side);
  const std::vector<oplog::Loss> losses =
      oplog::largest_losses(log, scene.look.result_ids(side), 3);
  if (losses.empty()) return;
  const oplog::Value& worst = log[losses.front().at];
  found.evidence.update(place_evidence(worst));
  found.summary += fmt::format(
      " In {}, most is lost by {} in {}{} {}.", side_text(side), worst.op_name(), type_text(worst),
      worst.has(oplog::Flag::tf32_allowed) ? " with TF32 allowed," : "", place_text(*worst.place));
  const auto product =
      std::ranges::find_if(losses, [&](const auto& loss) { return is_product(log[loss.at]); });
  if (product == losses.end() || !scene.changes[side].empty()) return;
  const std::string kind = replayed_arithmetic(scene, side, product->at);
  if (kind.empty()) return;
  found.evidence.set("arithmetic", kind);
  found.summary += fmt::format(" A replay gives the bits of the product at {}: {}.",
                               line_text(*log[product->at].place), kind);
}

std::string harmless_overflow(const Look& look) {
  for (const oplog::Side side : oplog::both_sides) {
    const oplog::Log& log = look.log(side);
    const std::vector<bool> feeds = log.ancestry(look.result_ids(side));
    for (oplog::Id id = 1; id < log.end(); ++id) {
      if (!feeds[id] || !std::isinf(log[id].error)) continue;
      return fmt::format(" In {}, {} is not finite {}, with no more effect here than rounding.",
                         side_text(side), log[id].op_name(), place_text(*log[id].place));
    }
  }
  return "";
}

// Rounding that is too large to be lived with. It has a place and a fix of its own.
bool tell_harm(const Look& look, oplog::Side side, Conclusion& found) {
  const oplog::Log& log = look.log(side);
  if (const std::optional<oplog::LostUpdates> lost = oplog::find_lost_updates(log)) {
    const oplog::Value& weight = log[lost->weight];
    found.headline += fmt::format(" It loses updates to weights in {}.", type_text(weight));
    found.summary += fmt::format(
        " In {}, the steps at {} are too small for {}, and about {:.0f}% of their length is lost.",
        side_text(side), line_text(*weight.place), type_text(weight), 100 * lost->share);
    found.evidence.update(place_evidence(weight));
    found.evidence.set("lost_updates", lost->share);
    found.fix = master_weights_fix;
    return true;
  }
  // A weight whose gradient is nothing but noise goes anywhere, and does no harm.
  if (!look.asked.empty() && look.asked.front().results[side]->is_weight()) return false;
  const std::optional<oplog::Growth> growth = oplog::find_growth(log, look.result_ids(side));
  if (!growth) return false;
  const oplog::Value& value = log[growth->at];
  const bool is_sudden = growth->calls == 1;
  found.headline += fmt::format(" It grows large {}.", place_text(*value.place));
  found.summary += fmt::format(
      " In {}, {} there {} {} times{}.", side_text(side), value.op_name(),
      is_sudden ? "magnifies the error of its inputs" : "lets the error grow",
      rounded(growth->factor), is_sudden ? "" : fmt::format(", over {} calls", growth->calls));
  found.evidence.update(place_evidence(value));
  found.evidence.set("amplification", growth->factor);
  found.fix = fmt::format(
      "No op is faulty, but a bug could hide in so large a gap. Compute {} and what "
      "feeds it in {}, or {}.",
      line_text(*value.place), value.unit > oplog::fp32_unit ? "fp32" : "fp64",
      is_sudden ? "by a formula that is less sensitive" : "compare the runs earlier");
  return true;
}

Conclusion unexplained(const Scene& scene, const std::string& why) {
  Conclusion found = scene.draft("different-results");
  found.proof = Proof::unexplained();
  found.headline = "PyTorch's ops do not account for the difference.";
  found.summary = why;
  found.weight = -2;
  return found;
}

Conclusion no_difference(const Scene& scene) {
  Conclusion found = scene.draft("different-computation");
  found.proof = Proof::arithmetic({false, true}).on(scene.look.cells());
  found.headline = "The two runs compute the same.";
  found.summary = "Their results agree, as they came out and in fp64.";
  found.weight = 1;
  return found;
}

}  // namespace

double largest_error(const Look& look, oplog::Side side) {
  double largest = 0;
  for (const oplog::Result& result : look.log(side).results) {
    if (!result.is_weight()) largest = std::fmax(largest, result.largest_error);
  }
  return largest;
}

Conclusion rounding(const Scene& scene) {
  const Look& look = scene.look;
  const auto run = [&](oplog::Side side) -> const Subject& {
    return scene.study.as<Subject>(*look.recording(side).record);
  };
  const Moves moves = moves_between(run(baseline), run(subject));
  const bool same_bits = std::ranges::all_of(look.asked, &oplog::ResultPair::has_same_bits);
  const bool has_lone = !look.results.lone[baseline].empty() || !look.results.lone[subject].empty();
  const bool compared = std::ranges::any_of(look.asked, [&](const oplog::ResultPair& pair) {
    return look.values(pair.ids())[subject]->is_float();
  });
  if (same_bits && moves.empty() && !look.tie && (compared || !has_lone)) {
    if (scene.is_faithful) return no_difference(scene);
    return unexplained(scene, "Under the recorder the two runs give the same results.");
  }

  const Both<double> errors{error_of(look, baseline), error_of(look, subject)};
  const double room = std::min(look.recording(baseline).error() + look.recording(subject).error(),
                               has_lone ? HUGE_VAL : gap_of_single_numbers(look));
  // A turned choice moves an accuracy by more than any rounding.
  const bool fits =
      look.tie ||
      ((!same_bits || has_lone) &&
       are_within(moves, room, largest_error(look, baseline) + largest_error(look, subject)));
  const bool by_text = run(subject).outputs.empty();
  if (!fits && (!by_text || same_bits)) {
    const Move worst = std::ranges::max(moves, {}, &Move::relative);
    return unexplained(
        scene,
        fmt::format(
            "'{}' differs by {}, but {}. Look at what Python does with the numbers after they "
            "leave PyTorch.",
            worst.name, rounded(worst.relative),
            !compared ? "no result of one run has a counterpart in the other"
            : same_bits && has_lone
                ? "the results that both runs give are the same, and only one run gives the rest"
            : same_bits
                ? "the results that leave PyTorch in both runs are the same"
                : fmt::format(
                      "the results that leave PyTorch agree in fp64, and their rounding is {}",
                      rounded(room))));
  }

  Conclusion found = scene.draft("rounding");
  const Tolerance tolerance = tolerance_of(scene);
  found.evidence = {{"twin_gap", look.twin_gap()},
                    {"rounding_error", errors[subject]},
                    {"baseline_rounding_error", errors[baseline]}};
  const auto doubted = std::ranges::find_if(look.asked, [&](const oplog::ResultPair& pair) {
    return look.alignment->at(subject, pair.ids()[subject]).doubt != 0 && pair.twin_gap > 1e-12;
  });
  // A bug of fp32's last digits would be none.
  const bool is_doubtful =
      doubted != look.asked.end() &&
      look.twin_gap() > std::max(1e-6, 0.01 * (errors[baseline] + errors[subject]));
  const oplog::Result* const integers = other_integers(look);
  const bool is_sure =
      scene.is_faithful && fits && !is_doubtful && !integers && (compared || !has_lone);
  found.proof =
      Proof::arithmetic({true, is_sure})
          .on(look.cells())
          .saying(is_doubtful ? "The ops ran again in fp64, but not from end to end."
                              : "Every op ran again in fp64, where the difference goes away.");
  found.headline = is_sure ? "The two runs compute the same, and differ by rounding."
                           : "The two runs may differ by rounding alone.";
  found.summary = fmt::format(
      "{} The baseline's are {} from those of fp64, and this run's {}.",
      compared   ? fmt::format("In fp64 their results are {} apart.", rounded(look.twin_gap()))
      : has_lone ? "Their results have no counterparts to be compared with in fp64."
                 : "In fp64 the scores behind their results agree.",
      rounded(errors[baseline]), rounded(errors[subject]));
  if (is_doubtful) {
    const oplog::Id at = look.alignment->at(subject, doubted->ids()[subject]).doubt;
    found.summary += fmt::format(
        " A twin starts again from rounded values before {}, so a bug of that size could hide.",
        line_text(*look.log(subject)[at].place));
  }
  if (!is_doubtful && doubted != look.asked.end())
    found.summary += " That gap is from constants or values that were rounded before they came in.";
  found.summary += harmless_overflow(look);
  if (!fits && !moves.empty()) {
    const Move worst = std::ranges::max(moves, {}, &Move::relative);
    found.summary += fmt::format(
        " But the printed {} is {} from the baseline's, which is more. Unless it is a setting, "
        "look at what Python does with the numbers.",
        worst.name, rounded(worst.relative));
  }
  if (integers)
    found.summary += fmt::format(" The integers at {} differ, and not by rounding.",
                                 line_text(*integers->place));
  const oplog::Side coarser = errors[baseline] > 2 * errors[subject] ? baseline : subject;
  const bool does_harm = tell_harm(look, coarser, found);
  if (!does_harm) add_largest_loss(scene, coarser, found);
  if (is_sure && tolerance.rtol + tolerance.atol > 0) {
    found.evidence.update({{"rtol", tolerance.rtol}, {"atol", tolerance.atol}});
    found.summary += tolerance.room_text();
    if (!does_harm) {
      found.fix =
          "Nothing is wrong. This tolerance covers these results; leave room for other inputs.\n" +
          tolerance.code();
    } else if (tolerance.rtol > 0 && !found.evidence.contains("lost_updates")) {
      found.fix += " This tolerance covers these results.\n" + tolerance.code();
    }
  }
  // What makes the rounding differ, such as threads or atomics, says more.
  const double noise = repeatability(scene.study, *scene.pair.subject).noise;
  found.weight =
      noise > 0 && gap_of(scene.pair).largest() < least_gap_over_noise * noise ? -2 : -0.25;
  return found;
}

}  // namespace harness::program
