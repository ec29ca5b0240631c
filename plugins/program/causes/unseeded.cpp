// A generator had no seed.
#include <fmt/format.h>

#include "program/causes/op_causes.hpp"
#include "program/ops/places.hpp"
#include "support/text.hpp"

namespace harness::program {
namespace {

// Their first uses: the program's own before a library's, and of PyTorch's, one that counts.
std::vector<const oplog::Note*> unseeded_draws(const oplog::Log& log) {
  std::vector<const oplog::Note*> notes;
  std::vector<oplog::Id> results;
  for (const oplog::Result& result : log.results) {
    // A DataLoader reads out a seed for its workers, whether they will draw or not.
    const oplog::Value& value = log[log.base(result.value)];
    if (value.op != "random" || value.count > 1) results.push_back(result.value);
  }
  const std::vector<bool> feeds = log.ancestry(results);
  for (const oplog::Note& note : log.notes) {
    const bool is_pytorch = note.text == "torch";
    if (note.name == "unseeded" && (!is_pytorch || feeds[note.after])) notes.push_back(&note);
  }
  std::ranges::stable_partition(notes, [](const oplog::Note* note) {
    return note->text == "torch" || !is_a_librarys(*note->place);
  });
  return notes;
}

Changes seeded(Changes changes, int seed) {
  for (const char* name : {"seed-python", "seed-numpy", "seed-torch"})
    changes = changes.with(fmt::format("{}={}", name, seed));
  return changes;
}

void describe(const std::vector<const oplog::Note*>& notes, Conclusion& found) {
  static const std::map<std::string_view, std::pair<const char*, const char*>> words{
      {"torch", {"PyTorch's generator", "    torch.manual_seed(0)"}},
      {"numpy", {"NumPy's generator", "    np.random.seed(0)"}},
      {"default_rng", {"A NumPy generator", "    g = np.random.default_rng(0)"}},
      {"python", {"Python's random", "    import random; random.seed(0)"}}};
  std::vector<std::string> fixes;
  std::vector<std::string> uses;
  for (const oplog::Note* note : notes) {
    const auto known = words.find(note->text);
    if (known == words.end() || std::ranges::count(fixes, known->second.second) > 0) continue;
    if (fixes.empty())
      found.headline =
          fmt::format("{} has no seed, {}.", known->second.first, place_text(*note->place));
    fixes.emplace_back(known->second.second);
    uses.push_back(fmt::format("{} is used at {} before it is seeded.", known->second.first,
                               line_text(*note->place)));
  }
  found.summary = join(uses, " ") + found.summary;
  found.evidence.update(place_evidence(*notes.front()->place, notes.front()->text));
  found.fix = "Seed it before that line.\n" + join(fixes, "\n");
}

}  // namespace

std::optional<Suspect> unseeded(const Scene& scene) {
  const Look& look = scene.look;
  if (!look.lead || std::ranges::count(scene.changes[oplog::subject].words, "seed-torch=1") > 0)
    return std::nullopt;
  const oplog::Parting& parting = look.lead->parting;
  const bool is_drawn = parting.how == oplog::Parting::How::draw;
  if (!is_drawn && (scene.is_faithful || !parting.may_come_from_python()) &&
      parting.how != oplog::Parting::How::entry)
    return std::nullopt;
  std::vector<const oplog::Note*> notes;
  for (const oplog::Side side : {oplog::subject, oplog::baseline}) {
    if (notes.empty()) notes = unseeded_draws(look.log(side));
  }
  if (is_drawn) std::erase_if(notes, [](const oplog::Note* note) { return note->text != "torch"; });
  if (notes.empty()) return std::nullopt;
  Suspect suspect{.found = scene.draft("unseeded"),
                  .step = "Seeded",
                  .done = "With a seed",
                  .changes = {seeded(scene.changes[oplog::baseline], 1),
                              seeded(scene.changes[oplog::subject], 1)},
                  .sign = "seed-torch",
                  .is_a_guess = !is_drawn};
  describe(notes, suspect.found);
  suspect.found.proof = Proof::observed({true, true}).on(look.cells());
  suspect.found.weight = 1;
  suspect.is_gone = [parting](const Look& after) {
    if (!after.lead || after.lead->parting.ids != parting.ids) return true;
    return parting.how == oplog::Parting::How::draw &&
           oplog::DrawPairs(*after.alignment).difference_at(parting.ids).why !=
               oplog::DrawDifference::Why::seed;
  };
  return suspect;
}

bool unseeded_alone(Study& study, const Subject& subject, const Recording& recording) {
  const std::vector<const oplog::Note*> notes = unseeded_draws(recording.processes.front().log);
  if (notes.empty()) return false;
  Conclusion found{.cells = {subject.id()}, .cause = "unseeded", .weight = 2};
  if (!follows_seed(
          study, subject, [](int seed) { return seeded({}, seed).as_variables(); }, found))
    return false;
  describe(notes, found);
  study.conclude(found);
  return true;
}

// Three seeds that each give a result of their own, twice, are beyond chance sooner than one seed
// that is repeated. Where results are too few for that, one seed is tried for longer.
bool follows_seed(Study& study, const Subject& subject,
                  const std::function<Variables(int seed)>& seeded_with, Conclusion& found) {
  std::vector<const Subject*> results{&subject};
  Proof::Ids cells{subject.id()};
  for (const Record* again : Reruns(study).runs_of(*subject.record, 2)) {
    if (again != subject.record) results.push_back(&study.as<Subject>(*again));
  }
  std::vector<std::size_t> runs(results.size(), 1);
  const Subject* first_seeded = nullptr;
  for (int seed = 1; seed <= 3; ++seed) {
    const Control once = with_variables(study, subject, seeded_with(seed));
    const Control twice = with_variables(study, subject, seeded_with(seed), 1);
    if (!once || !twice) break;
    const auto& run = study.as<Subject>(*once);
    if (study.as<Subject>(*twice).gap_from(run).first()) return false;
    if (!first_seeded) first_seeded = &run;
    results.push_back(&run);
    runs.push_back(2);
    cells.insert(cells.end(), {once->cell.id, twice->cell.id});
    const auto is_same = [&](const Subject* other) { return !run.gap_from(*other).first(); };
    if (std::ranges::count_if(results, is_same) == 1) continue;
    const Trial trial = Reruns(study).try_steadying(subject, *first_seeded);
    found.proof = trial.proof;
    found.summary = " With one seed the results repeat." + too_few_runs_text(subject, trial);
    return trial.proof.supports();
  }
  if (!first_seeded) return false;
  found.proof = Proof::control({cells, true, true, chance_of_own_results(runs)});
  found.summary = fmt::format(" With {} the results repeat, and each gives its own.",
                              counted(std::ssize(cells) / 2, "seed"));
  return true;
}

}  // namespace harness::program
