// Python's or NumPy's generator had another seed. Their draws are not logged, so a control tells.
#include <fmt/format.h>

#include "program/causes/op_causes.hpp"
#include "program/ops/places.hpp"
#include "support/text.hpp"

namespace harness::program {
namespace {

// Each has a text such as "numpy:7".
std::vector<const oplog::Note*> seeds_in(const oplog::Log& log) {
  std::vector<const oplog::Note*> seeds;
  for (const oplog::Note& note : log.notes) {
    if (note.name == "seed") seeds.push_back(&note);
  }
  return seeds;
}

}  // namespace

std::optional<Suspect> other_seeds(const Scene& scene) {
  const Look& look = scene.look;
  if (!look.lead || !look.lead->parting.may_come_from_python()) return std::nullopt;
  const std::vector<const oplog::Note*> theirs = seeds_in(look.log(oplog::baseline));
  const std::vector<const oplog::Note*> ours = seeds_in(look.log(oplog::subject));
  const auto [a, b] =
      std::ranges::mismatch(theirs, ours, {}, &oplog::Note::text, &oplog::Note::text);
  if (a == theirs.end() || b == ours.end()) return std::nullopt;
  std::vector<std::string> plan;
  for (const oplog::Note* seed : theirs) plan.emplace_back(seed->text);
  Suspect suspect{.found = scene.draft("different-generator"),
                  .step = "Same seeds for Python and NumPy",
                  .done = "With the baseline's seeds",
                  .changes = {scene.changes[oplog::baseline],
                              scene.changes[oplog::subject].with("seed-as=" + join(plan, ","))},
                  .sign = "seed-as",
                  .is_a_guess = true};
  const auto number = [](const oplog::Note* seed) {
    return seed->text.substr(seed->text.find(':') + 1);
  };
  Conclusion& found = suspect.found;
  found.proof = Proof::observed({true, true}).on(look.cells());
  found.evidence = place_evidence(*(*b)->place, "seed");
  found.headline =
      fmt::format("Python's or NumPy's generator has another seed, {}.", place_text(*(*b)->place));
  found.summary =
      fmt::format("It is {} in the baseline, and {} here. That first shows {}.", number(*a),
                  number(*b), place_text(*look.parting_values()[look.lead->parting.side()]->place));
  found.fix = fmt::format("Give both runs the same seeds, from {} on.", line_text(*(*b)->place));
  suspect.is_gone = [ids = look.lead->parting.ids](const Look& after) {
    return !after.lead || after.lead->parting.ids != ids;
  };
  return suspect;
}

}  // namespace harness::program
