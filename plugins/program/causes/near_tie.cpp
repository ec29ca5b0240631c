// Rounding turned an argmax, a top-k, a sample or a comparison.
#include <fmt/format.h>

#include "program/causes/op_causes.hpp"
#include "program/ops/places.hpp"

namespace harness::program {
namespace {

using oplog::baseline;
using oplog::subject;

struct FirstTurn {
  oplog::Side side;
  oplog::Turn turn;
};

// An element that both runs turned the same way is no difference between them.
std::optional<FirstTurn> first_turn(const Look& look, Both<oplog::Id> ids) {
  const auto turns_of = [&](oplog::Side side) {
    const auto found = look.log(side).turns.find(ids[side]);
    return found == look.log(side).turns.end() ? std::vector<oplog::Turn>() : found->second;
  };
  std::optional<FirstTurn> first;
  for (const oplog::Side side : {subject, baseline}) {
    const std::vector<oplog::Turn> theirs = turns_of(oplog::other(side));
    for (const oplog::Turn& turn : turns_of(side)) {
      const bool is_shared = std::ranges::any_of(theirs, [&](const oplog::Turn& other) {
        return other.index == turn.index && other.choice == turn.choice;
      });
      if (!is_shared && (!first || turn.index < first->turn.index)) first = {side, turn};
    }
  }
  return first;
}

// So that the index of a generated token is its number.
std::int64_t earlier_calls(const oplog::Log& log, oplog::Id id) {
  return std::count_if(log.values.begin(), log.values.begin() + id, [&](const oplog::Value& value) {
    return value.place == log[id].place && value.op == log[id].op;
  });
}

bool is_turned_sample(const Look& look) {
  return look.lead->parting.how == oplog::Parting::How::draw &&
         oplog::DrawPairs(*look.alignment).difference_at(look.lead->parting.ids).why ==
             oplog::DrawDifference::Why::turned;
}

}  // namespace

Conclusion near_tie_at(const Scene& scene, const Lead& lead) {
  const Look& look = scene.look;
  const Both<oplog::Id> ids = lead.parting.ids;
  const auto [a, b] = look.values(ids);
  const std::optional<FirstTurn> first = first_turn(look, ids);
  Conclusion found = scene.draft("near-tie");
  found.evidence = place_evidence({a, b});
  found.weight = lead.is_asked_about && !look.lead ? 0 : -0.5;
  found.proof = Proof::arithmetic({true, first && scene.is_faithful})
                    .on(look.cells())
                    .saying("The values that it chooses from agree in fp64.");
  found.headline = fmt::format("Rounding {} a near tie: {} {} falls the other way.",
                               first ? "turns" : "may turn", b->op_name(), place_text(*b->place));
  if (!first) {
    found.summary =
        "Its inputs agree as far as the twins show, and yet it chooses otherwise. Between "
        "equal values, kernels choose differently.";
    return found;
  }
  const oplog::Log& log = look.log(first->side);
  const oplog::Value& choice = log[ids[first->side]];
  const std::int64_t calls = earlier_calls(log, ids[first->side]);
  const std::int64_t index = first->turn.index + (choice.count == 1 ? calls : 0);
  found.evidence.update({{"index", index}, {"call", calls}, {"margin", first->turn.margin}});
  found.summary =
      choice.count == 1 ? fmt::format("Choice {}, counted from 0, is the first to change.", index)
      : calls == 0      ? fmt::format("Element {} is the first to change.", index)
                   : fmt::format("Element {} of call {} is the first to change.", index, calls + 1);
  if (!std::isnan(first->turn.margin) && !choice.inputs.empty()) {
    const oplog::Value& scores = log[log.base(choice.inputs.front())];
    const double noise = scores.sketch.error / std::sqrt(static_cast<double>(scores.count));
    found.summary +=
        fmt::format(" In fp64 the two candidates are {} apart", rounded(first->turn.margin));
    found.summary += choice.kind == oplog::Kind::draw
                         ? " in their logarithms."
                         : fmt::format(", and {} rounds such values by about {}.",
                                       side_text(first->side), rounded(noise));
  }
  found.fix = fmt::format(
      "Either choice is right. Compare the values before {} with a tolerance, and "
      "not what is picked from them.",
      line_text(*b->place));
  if (b->op == "_to_copy") {
    found.fix = fmt::format(
        "The cast at {} cuts off what rounding has moved. Keep whole numbers in an integer type, "
        "or round() first.",
        line_text(*b->place));
  }
  return found;
}

std::optional<Suspect> near_tie(const Scene& scene) {
  const Look& look = scene.look;
  if (!look.lead ||
      (look.lead->parting.how != oplog::Parting::How::choice && !is_turned_sample(look)))
    return std::nullopt;
  Suspect suspect{.found = near_tie_at(scene, *look.lead),
                  .step = "Same choices",
                  .done = "With every choice made as fp64 makes it",
                  .sign = "exact-choices"};
  suspect.found.weight = 0;
  if (std::ranges::count(scene.changes[subject].words, suspect.sign) == 0) {
    for (const oplog::Side side : oplog::both_sides)
      suspect.changes[side] = scene.changes[side].with(suspect.sign);
  }
  suspect.is_gone = [ids = look.lead->parting.ids](const Look& after) {
    return !after.lead || after.lead->parting.ids != ids;
  };
  return suspect;
}

}  // namespace harness::program
