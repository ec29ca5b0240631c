// A draw used the same generator at another position.
#include <fmt/format.h>

#include "program/causes/op_causes.hpp"
#include "program/ops/places.hpp"
#include "support/text.hpp"

namespace harness::program {

std::optional<Suspect> redrawn_mask(const Scene& scene) {
  const Look& look = scene.look;
  if (!look.lead) return std::nullopt;
  for (const oplog::Side side : oplog::both_sides) {
    const oplog::Log& log = look.log(side);
    const oplog::Draw* const draw = oplog::redrawn_mask(log);
    if (!draw || oplog::redrawn_mask(look.log(oplog::other(side))) ||
        !log.ancestry(std::array{look.lead->parting.ids[side]})[draw->value])
      continue;
    const oplog::Value& mask = log[draw->value];
    Conclusion found = scene.draft("stream-position", Priority::wrong_result);
    found.proof = Proof::observed({true, true})
                      .on(look.cells())
                      .saying("The logs have the generator's state at each draw.");
    found.evidence = place_evidence(mask);
    found.headline = fmt::format("Dropout draws a new mask {}.", place_text(*mask.place));
    found.summary = fmt::format(
        "In {}, the forward pass is computed again with other random numbers, so the gradients are "
        "not those of the loss.",
        side_text(side));
    found.fix =
        "Set the generator back before computing it again.\n"
        "    from torch.utils.checkpoint import checkpoint\n"
        "    checkpoint(model, x, use_reentrant=False, preserve_rng_state=True)";
    return Suspect{.found = found};
  }
  return std::nullopt;
}

Conclusion stream_position(const Scene& scene, const oplog::DrawDifference& difference) {
  using oplog::baseline;
  using oplog::subject;
  const Look& look = scene.look;
  const auto [a, b] =
      look.values({difference.draws[baseline]->value, difference.draws[subject]->value});
  const std::string shifted = fmt::format("{} {}", b->op_name(), place_text(*b->place));
  Conclusion found = scene.draft("stream-position");
  found.evidence = place_evidence({a, b});
  if (difference.extra) {
    const auto [side, draw] = *difference.extra;
    const oplog::Value& extra = look.log(side)[draw->value];
    found.evidence = place_evidence(extra);
    found.evidence.update(
        {{"shifted_line", b->place->line}, {"extra_in", side == subject ? "subject" : "baseline"}});
    found.headline = fmt::format("A draw {} shifts the random stream.", place_text(*extra.place));
    found.summary = fmt::format(
        "{} draws {} of {} there, and the other run does not. So {} gets other numbers from the "
        "same seed.",
        capitalised(side_text(side)), extra.op_name(), size_text(extra), shifted);
    found.fix = fmt::format(
        "Keep the draw at {} from moving the generator.\n    with torch.random.fork_rng(): ...",
        line_text(*extra.place));
    return found;
  }
  found.headline =
      fmt::format("The random stream is at another position {}.", place_text(*b->place));
  const oplog::Side side =
      difference.was_set[baseline] && !difference.was_set[subject] ? baseline : subject;
  const std::vector<oplog::Draw>& draws = look.log(side).draws;
  const oplog::Draw* const draw = difference.draws[side];
  const bool repeats = std::any_of(draws.data(), draw, [&](const oplog::Draw& earlier) {
    return earlier.before == draw->before && earlier.seed == draw->seed &&
           earlier.generator == draw->generator;
  });
  found.summary =
      fmt::format("{} has the same generator and seed in both runs, and not the same state.{}",
                  capitalised(shifted),
                  repeats ? fmt::format(" In {} it was set back, as by seeding again, and repeats "
                                        "numbers that it has given.",
                                        side_text(side))
                  : difference.was_set[side]
                      ? fmt::format(" In {} it was set since the draws before.", side_text(side))
                      : "");
  found.fix = fmt::format("Seed just before {}, or give that draw a torch.Generator of its own.",
                          line_text(*b->place));
  if (repeats || difference.was_set[side]) {
    found.fix = draw->generator == "cpu"
                    ? "Save the generator's state with the checkpoint, and restore it last.\n"
                      "    state = torch.get_rng_state(); torch.set_rng_state(state)"
                    : "Save the generator's state with the checkpoint, and restore it last.\n"
                      "    state = torch.cuda.get_rng_state(); torch.cuda.set_rng_state(state)";
  }
  return found;
}

}  // namespace harness::program
