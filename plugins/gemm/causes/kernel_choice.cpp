#include "gemm/causes/causes.hpp"
#include "tensor/difference.hpp"

namespace harness::gemm {
namespace {

Value choice_fact(const Record& run, std::string_view part) {
  return run.facts.get("algorithm", Map()).map().get(part);
}

// A worker that is started anew searches again, and can find another.
bool all_ran_one_algorithm(const Study& study, const Mended& found) {
  const Value ours = choice_fact(*found.cell->record, "settings");
  const std::vector<std::string> compared = found.finding().proof.value_or(Finding::Basis()).cells;
  return std::ranges::all_of(study.records(), [&](const Record& run) {
    return !run.facts.contains("algorithm") || choice_fact(run, "settings") == ours ||
           std::ranges::count(compared, run.cell.id) == 0;
  });
}

void tell_of_bits(Mended& found) {
  const StoredTensor& ours = found.cell->record->tensors.at("c");
  const StoredTensor& theirs = found.control->record->tensors.at("c");
  found.evidence.set("changes_bits", ours.sha256 != theirs.sha256);
  if (ours.sha256 == theirs.sha256) {
    found.summary += " The result is the same, bit for bit.";
    return;
  }
  found.summary += " It changes the result's bits.";
  if (ours.file.empty() || theirs.file.empty()) return;
  const Distance apart = distance(found.cell->result(), found.control->result());
  found.evidence.update({{"outputs_differing", apart.differing}, {"difference", apart.relative()}});
  found.summary +=
      fmt::format(" Of {}, {} differ, by {} of the result's size.", counted(apart.count, "output"),
                  grouped(apart.differing), rounded(apart.relative()));
}

// The name is the one that PyTorch's GemmCublaslt.h reads back.
std::string way_to_get(const Map& settings) {
  const auto of = [&](const char* attribute) { return settings.at(attribute).integer(); };
  const std::string name = fmt::format(
      "Gemm_Cublaslt_id_{}_tile_{}_stages_{}_splitk_{}_red_{}_swizzle_{}_custom_{}_inner_{}_"
      "cluster_{}",
      of("ID"), of("TILE_ID"), of("STAGES_ID"), of("SPLITK_NUM"), of("REDUCTION_SCHEME"),
      of("CTA_SWIZZLING"), of("CUSTOM_OPTION"), of("INNER_SHAPE_ID"), of("CLUSTER_SHAPE_ID"));
  return fmt::format(
      "From PyTorch 2.14, TunableOp can run it. Run your program once with these settings, and "
      "keep them.\n"
      "    export PYTORCH_TUNABLEOP_ENABLED=1 CUBLASLT_WORKSPACE_SIZE={}\n"
      "That times a few candidates, and writes tunableop_results0.csv. For this one, put its name "
      "in the third field of the product's line.\n"
      "    {}\n"
      "Earlier releases have no such switch: call cublasLtMatmul with the numbers in that name as "
      "its algorithm's attributes. They hold for this GPU and this cuBLAS.",
      DeviceInfo::gpu_workspace_bytes >> 10, name);
}

}  // namespace

// The search's own times are no proof: the fastest of many is partly the luckiest. So the winner
// and the default are run again, as any cell and its control are.
void conclude_kernel_choice(Study& study, const Subject& subject) {
  if (!subject.record->facts.contains("algorithm") || subject.is_wrong()) return;
  const Value candidates = choice_fact(*subject.record, "candidates");
  if (choice_fact(*subject.record, "settings").is_none()) {
    return study.conclude(
        {.cells = {subject.id()},
         .cause = "kernel-choice",
         .proof = Proof::observed({.seen = false, .whole_view = candidates.integer() > 0}),
         .priority = Priority::slowness,
         .headline = "No faster kernel than the default was found.",
         .summary = fmt::format("For {}, {} of cuBLASLt's were timed, and none kept a lead of 1%.",
                                subject.job.problem.shape_text(),
                                counted(candidates.integer(), "candidate")),
         .evidence = {{"candidates", candidates}}});
  }
  std::optional<Mended> found = try_mending(
      study, subject,
      {"kernel-choice", "The search's winner", {{"algorithm", "default"}}, Change::lower});
  if (!found || study.will_be_asked_again()) return;
  const Subject& best = *found->cell;
  const Value settings = choice_fact(*best.record, "settings");
  if (settings.is_none()) return;  // a control that mends the timer searched again, in vain
  if (!all_ran_one_algorithm(study, *found)) found->proof = Proof::hint();
  const Subject& standard = *found->control;
  found->priority = Priority::slowness;
  found->weight = found->factor;
  found->headline = "cuBLASLt has a faster kernel than the default.";
  found->summary =
      fmt::format("{} takes {} by default, and {} with the fastest of {}: {} times the rate.",
                  best.job.problem.shape_text(), standard.shown(), best.shown(),
                  counted(candidates.integer(), "candidate"), rounded(found->factor, 3));
  if (best.first_kernel() != standard.first_kernel())
    found->summary +=
        fmt::format(" The kernels are {} and {}.", standard.first_kernel(), best.first_kernel());
  found->evidence.update({{"gain", found->factor}, {"candidates", candidates}});
  tell_of_bits(*found);
  found->fix = way_to_get(settings.map());
  study.conclude(*found);
}

}  // namespace harness::gemm
