// The runs differ in fp64 too: a bug, or another formula.
#include <fmt/format.h>

#include "common/oplog/sketch.hpp"
#include "program/causes/op_causes.hpp"
#include "program/ops/parting_text.hpp"
#include "program/ops/places.hpp"

namespace harness::program {
namespace {

using oplog::baseline;
using oplog::subject;
using How = oplog::Parting::How;

constexpr double least_gap_over_slack = 30;
constexpr double widest_fp64_rounding = 1e-8;  // half of its digits

std::string size_against_rounding(const Look& look) {
  const oplog::ResultPair& result = look.lead->result;
  const auto [a, b] = look.values(result.ids());
  const std::string which = result.results[subject]->is_weight()
                                ? "the weights after a step"
                                : "the results at " + line_text(*result.results[subject]->place);
  if (!b->is_float() || std::isnan(result.twin_gap))
    return fmt::format(" They differ there in fp64 too, and {} follow from it.", which);
  const oplog::Value& coarser = a->error > b->error ? *a : *b;
  return fmt::format(
      " In fp64 {} are still {} apart, so it is not rounding{}.", which, rounded(result.twin_gap),
      coarser.error > result.twin_gap
          ? fmt::format(", although rounding ({}) is larger and hides it", rounded(coarser.error))
          : "");
}

// A shuffle reaches the ops only as indices or as inputs.
void tell_lone_draw(const Look& look, Conclusion& found) {
  const oplog::Parting& parting = look.lead->parting;
  const bool by_index =
      std::ranges::any_of(parting.constants, [](const auto& c) { return c.name == "index"; });
  if (parting.how != How::entry && parting.how != How::view && !by_index) return;
  for (const oplog::Side side : oplog::both_sides) {
    const oplog::Log& log = look.log(side);
    for (const oplog::Result& result : log.results) {
      const oplog::Id id = log.base(result.value);
      if (result.after >= parting.ids[side] || log[id].kind != oplog::Kind::draw ||
          log[id].count == 1 || look.alignment->is_matched(side, id))
        continue;
      found.summary += fmt::format(
          " Before that, {} alone draws {} at {} and hands it to Python, as a loader that shuffles "
          "does.",
          side_text(side), log[id].op_name(), line_text(*log[id].place));
      found.fix = "Give both runs their data in the same order.";
      return;
    }
  }
}

// Whether the constants that differ are about as far apart as numbers that had left PyTorch.
bool may_follow_from_results(const Look& look) {
  const oplog::Parting& parting = look.lead->parting;
  double gap = 0;
  for (const oplog::ResultPair& pair : look.results.pairs) {
    const auto [a, b] = look.values(pair.ids());
    if (!pair.results[subject]->is_weight() &&
        pair.results[subject]->after < parting.ids[subject] &&
        pair.agreement == oplog::Agreement::same && a->count == b->count)
      gap = std::max(gap, oplog::real_gap(*a, *b));
  }
  // A line search magnifies them, but a schedule's steps must not pass for that.
  const double reach = std::max(8 * gap, std::min(1000 * gap, 1e-4));
  return std::ranges::all_of(parting.constants, [&](const oplog::OtherConstant& c) {
    return c.is_computed() && c.gap().value_or(HUGE_VAL) <= reach;
  });
}

// Or null.
const char* why_it_may_be_rounding(const Look& look) {
  const oplog::Parting& parting = look.lead->parting;
  const double gap = look.lead->result.twin_gap;
  if (parting.how == How::constant) {
    return may_follow_from_results(look)
               ? "Python may have worked that out from results that differ by rounding"
               : nullptr;
  }
  if (parting.how == How::choice ||
      (parting.slack > 0 && !(gap > least_gap_over_slack * parting.slack)))
    return "on the way a twin starts again from rounded values, and the results are too close to "
           "rule that out";
  if (parting.twins_drift)
    return "by then the computation has magnified even the rounding of fp64, as a chaotic one "
           "does. Compare the runs earlier";
  const auto [a, b] = look.values(look.lead->result.ids());
  if (b->is_float() && std::max(a->unit, b->unit) <= oplog::fp64_unit && gap < widest_fp64_rounding)
    return "both runs are in fp64 themselves, so nothing finer shows how much of so small a gap is "
           "rounding";
  const auto is_tiny = [](const oplog::ResultPair& pair) {
    return pair.agreement != oplog::Agreement::different || pair.twin_gap < 2 * oplog::fp32_unit;
  };
  if (parting.how == How::op && gap < 2 * oplog::fp32_unit &&
      std::ranges::all_of(look.results.pairs, is_tiny))
    return "in fp64 the results are closer than fp32 can tell, as a tiny epsilon or the root of a "
           "rounded zero leaves them";
  return nullptr;
}

}  // namespace

Conclusion different_computation(const Scene& scene) {
  const Look& look = scene.look;
  const Lead& lead = *look.lead;
  const oplog::Parting& parting = lead.parting;
  if (parting.how == How::same_call) return beyond_rounding_between(scene);
  const auto [a, b] = look.parting_values();
  Conclusion found = scene.draft("different-computation", Priority::wrong_result);
  const oplog::Place& place = *look.parting_values()[parting.side()]->place;
  found.evidence = place_evidence({a, b});
  found.evidence.update({{"module", place.module}, {"twin_gap", lead.result.twin_gap}});
  for (const oplog::OtherConstant& constant :
       std::span(parting.constants).first(parting.constants.empty() ? 0 : 1)) {
    found.evidence.update({{"constant", constant.name},
                           {"baseline_value", constant.baseline},
                           {"value", constant.subject}});
  }
  const auto [what, fix] = parting_text(look);

  if (const char* const doubt = why_it_may_be_rounding(look)) {
    found.cause = "different-results";
    found.priority = Priority::difference;
    found.proof = Proof::unexplained();
    found.headline = "Whether this is a bug or rounding cannot be told.";
    found.summary = fmt::format("The runs part {}. {} But {}.", place_text(place), what, doubt);
    return found;
  }
  const bool is_sure = scene.is_faithful || parting.how == How::op;
  found.proof = Proof::arithmetic({true, is_sure})
                    .on(look.cells())
                    .saying("Every op ran again in fp64, where rounding goes away and this stays.");
  found.headline = fmt::format("The two runs {} different things: they part {}.",
                               is_sure ? "compute" : "may compute", place_text(place));
  found.summary = what + size_against_rounding(look);
  if (!lead.is_asked_about) found.summary += " The results that were compared do not depend on it.";
  found.fix = fix;
  found.weight = 2;
  tell_lone_draw(look, found);
  return found;
}

std::optional<Conclusion> other_inputs(const Scene& scene) {
  const Lead& lead = *scene.look.lead;
  const auto [a, b] = scene.look.parting_values();
  // What comes back from NumPy or from a kernel of the program's own is computed, and no input.
  if (lead.parting.how != How::entry || b->op == "unseen" || lead.parting.slack > 0)
    return std::nullopt;
  Conclusion found = scene.draft("different-inputs", Priority::wrong_result);
  found.proof = Proof::observed({true, scene.is_faithful}).on(scene.look.cells());
  found.headline = fmt::format("Other values come into the two runs, {}.", place_text(*b->place));
  found.summary = fmt::format(
      "A tensor of {} is first read there, from a file, a loader or Python. {} Until it is the "
      "same, later differences say nothing about rounding.",
      size_text(*b),
      a->count == b->count
          ? fmt::format("It is {} from the baseline's.", rounded(oplog::twin_gap(*a, *b)))
          : fmt::format("The baseline's is of {}.", size_text(*a)));
  // A merged or folded weight is another value, and may well stand for the same.
  const double gap = lead.result.twin_gap;
  const bool differ_as_little = a->count == b->count && oplog::twin_gap(*a, *b) < 1000 * gap;
  if (gap <= 8 * std::max(a->unit, b->unit) && !differ_as_little) {
    found.proof = Proof::observed({true, false}).on(scene.look.cells());
    found.summary += fmt::format(
        " Yet in fp64 the results are only {} apart, as if the values stood for the same and had "
        "been rounded, as merged weights are.",
        rounded(gap));
  }
  found.fix = fmt::format("Give both runs the same weights and data for {}.", line_text(*b->place));
  if (b->op == "shared")
    found.summary +=
        " It comes from another process. A DataLoader's workers each have generators of their own, "
        "so their number changes a random augmentation.";
  tell_lone_draw(scene.look, found);
  found.evidence = place_evidence({a, b});
  return found;
}

}  // namespace harness::program
