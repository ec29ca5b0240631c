// A draw used another generator, and the control that gives both runs the same draws.
#include <fmt/format.h>

#include "program/causes/op_causes.hpp"
#include "program/ops/places.hpp"
#include "support/text.hpp"

namespace harness::program {
namespace {

using oplog::baseline;
using oplog::subject;
using Why = oplog::DrawDifference::Why;

const char* generator_text(const oplog::Draw& draw) {
  return draw.generator == "cpu" ? "the CPU's Mersenne Twister" : "the GPU's Philox";
}

// A control is known by its parameters, so one that has run keeps its path for the tape, even if
// the run's folder has moved since, as a shard's may. A file's name is the hash of its content.
std::string path_of_tape(const Study& study, const std::string& variable,
                         const std::filesystem::path& file) {
  for (const Record& record : study.records()) {
    const Value* const used = record.cell.params.find("env." + variable);
    if (used && std::filesystem::path(used->text()).filename() == file.filename())
      return used->text();
  }
  return std::filesystem::absolute(file);
}

// The baseline's run that saves its draws must come first. Masks can be left for a step of their
// own.
Both<Changes> with_same_draws(const Scene& scene, const oplog::DrawPairs& pairs, bool masks) {
  Both<Changes> changes{
      scene.changes[baseline].with("save-draws"),
      scene.changes[subject].with("replay-draws=" + pairs.replay_plan(subject, masks))};
  const Recorded saved = recorded(scene.study, *scene.pair.baseline, changes[baseline]);
  if (!saved) return {changes[baseline], scene.changes[subject]};
  int tapes = 0;
  for (const auto& [name, kept] : saved->record->files) {
    if (!name.ends_with(".draws")) continue;
    const std::string variable = fmt::format("HARNESS_DRAWS_{}", tapes++);
    changes[subject].variables[variable] = path_of_tape(scene.study, variable, kept.file);
  }
  return changes;
}

// One run draws where the other is handed a batch that was made in another process.
std::optional<Suspect> drawn_by_workers(const Scene& scene) {
  const Both<const oplog::Value*> values = scene.look.parting_values();
  const oplog::Side side = values[subject]->op == "shared" ? subject : baseline;
  if (values[side]->op != "shared") return std::nullopt;
  const oplog::Value& draw = *values[oplog::other(side)];
  Conclusion found = scene.draft("different-generator");
  found.proof = Proof::observed({true, false}).on(scene.look.cells());
  found.evidence = place_evidence(draw);
  found.headline =
      fmt::format("The two runs may draw other random numbers {}.", place_text(*draw.place));
  found.summary = fmt::format(
      "{} draws them itself. {} gets those values from another process, such as a DataLoader's "
      "worker, and each worker has a generator of its own.",
      capitalised(side_text(oplog::other(side))), capitalised(side_text(side)));
  found.fix = fmt::format(
      "Use as many workers in both runs, or give the draw at {} a generator that "
      "is seeded by the sample's index.",
      line_text(*draw.place));
  return Suspect{.found = found};
}

}  // namespace

Conclusion different_generator(const Scene& scene, const oplog::DrawDifference& difference) {
  const auto [theirs, ours] = difference.draws;
  const auto [a, b] = scene.look.values({theirs->value, ours->value});
  const bool is_mask = oplog::is_mask(*b);
  const std::string what = is_mask ? "dropout masks" : "random numbers";
  Conclusion found = scene.draft("different-generator");
  found.evidence = place_evidence({a, b});
  found.evidence.update(
      {{"generator", ours->generator}, {"baseline_generator", theirs->generator}});
  found.headline = fmt::format("The two runs draw other {} {}.", what, place_text(*b->place));
  const std::string here = line_text(*b->place);
  if (difference.why == Why::generator) {
    found.summary = fmt::format(
        "The baseline draws from {} and this run from {}. One seed gives them unrelated numbers.",
        generator_text(*theirs), generator_text(*ours));
    found.fix = is_mask ? fmt::format(
                              "Both are right, and only their statistics can agree. To compare "
                              "the runs, set p=0 for the dropout at {}.",
                              here)
                        : fmt::format(
                              "At {}, draw on the CPU and then move the tensor.\n"
                              "    x = torch.randn(shape).to(device)",
                              here);
  } else if (difference.why == Why::seed) {
    found.evidence.update({{"seed", ours->seed}, {"baseline_seed", theirs->seed}});
    found.summary = fmt::format("The generator has the seed {} in the baseline, and {} here.",
                                theirs->seed, ours->seed);
    found.fix =
        fmt::format("Give it one seed before {}.\n    torch.manual_seed({})", here, theirs->seed);
  } else if (difference.why == Why::method) {
    found.summary = fmt::format(
        "The baseline draws with {} at {}, and this run with {}. One seed gives them unrelated "
        "numbers, and whether those have one distribution is not known.",
        a->op_name(), line_text(*a->place), b->op_name());
    found.fix = fmt::format(
        "Draw at {} as the baseline does, or compare statistics over many seeds.", here);
  } else if (ours->generator == "cpu" && a->op == b->op && a->dtype == b->dtype &&
             std::ranges::equal(a->shape, b->shape)) {
    found.summary = fmt::format(
        "The generator is at the same position, and both draw {} of {}. A tensor is filled in the "
        "order of its memory, so other strides, as with channels_last, get other numbers.",
        size_text(*b), type_text(*b));
    found.fix = fmt::format("To compare the runs, make the tensor contiguous before {}.", here);
  } else {
    found.summary = fmt::format(
        "The generator is at the same position, but {} draws {} of {} in the baseline and {} draws "
        "{} of {} "
        "here. Each kernel, type and size spreads the stream over a tensor in its own way.",
        a->op_name(), size_text(*a), type_text(*a), b->op_name(), size_text(*b), type_text(*b));
    const bool on_gpu = ours->generator != "cpu";
    if (on_gpu) found.summary += " So does each model of GPU.";
    found.fix = fmt::format("At {}, draw {}in one type and size, and then convert.", here,
                            on_gpu ? "on the CPU " : "");
  }
  return found;
}

std::optional<Suspect> other_draws(const Scene& scene) {
  const Look& look = scene.look;
  if (!look.lead || look.lead->parting.how != oplog::Parting::How::draw) return std::nullopt;
  const oplog::DrawPairs pairs(*look.alignment);
  const oplog::DrawDifference difference = pairs.difference_at(look.lead->parting.ids);
  if (difference.why == Why::no_partner) return drawn_by_workers(scene);
  if (difference.why == Why::none || difference.why == Why::arguments ||
      difference.why == Why::turned)
    return std::nullopt;
  if (difference.why == Why::method) {
    Conclusion found = different_generator(scene, difference);
    found.proof = Proof::observed({true, false}).on(look.cells());
    return Suspect{.found = found};
  }
  const oplog::Draw& ours = *difference.draws[subject];
  const bool masks = oplog::is_mask(look.log(subject)[ours.value]);
  Suspect suspect{
      .found = (difference.why == Why::position ? stream_position : different_generator)(
          scene, difference),
      .step = masks ? "Same dropout masks" : "Same random numbers",
      .done = masks ? "With the baseline's masks" : "With the baseline's numbers",
      .changes = with_same_draws(scene, pairs, masks),
      .sign = "replay-draws"};
  suspect.found.proof = Proof::observed({true, !look.lead->through_python})
                            .on(look.cells())
                            .saying("The logs have the generator's state at each draw.");
  const auto number = static_cast<std::size_t>(&ours - look.log(subject).draws.data());
  suspect.is_gone = [number](const Look& after) {
    const std::vector<oplog::Draw>& draws = after.log(subject).draws;
    return number < draws.size() &&
           (!after.lead || after.lead->parting.how != oplog::Parting::How::draw ||
            after.lead->parting.ids[subject] > draws[number].value);
  };
  return suspect;
}

}  // namespace harness::program
