#include "gemm/explain.hpp"

#include <fmt/ranges.h>

#include <set>

#include "common/causes/shared_device.hpp"
#include "gemm/causes/causes.hpp"
#include "gemm/charts/charts.hpp"

namespace harness::gemm {
namespace {

void note_emulation(const Study& study, const Subjects& subjects) {
  std::map<std::string, std::map<std::string, std::set<std::string>>> by_basis;
  for (const Subject* subject : subjects) {
    const Value basis = subject->fact("emulation_rests_on");
    if (basis.is_text())
      by_basis[basis.text()][subject->fact("device").text()].insert(
          subject->record->cell.params.at("precision").text());
  }
  for (const auto& [basis, devices] : by_basis) {
    std::vector<std::string> names;
    for (const auto& [device, precisions] : devices)
      names.push_back(fmt::format("{} ({})", device, fmt::join(precisions, ", ")));
    study.note(fmt::format("The tensor cores of {} rest on {}.", listed(names), basis));
  }
}

void explain_measured_time(Study& study, const Subject& subject) {
  for (const auto cause :
       {conclude_first_call, conclude_timer_misses_work, conclude_not_on_gpu, conclude_transfer,
        conclude_allocation, conclude_warm_cache, conclude_input_values, conclude_throttling,
        conclude_unaligned_shape, conclude_kernel_choice})
    cause(study, subject);
  conclude_shared_device(study, *subject.record);
}

// A rate has one reading, which is the first that fits.
void explain_rate(Study& study, const Subject& subject) {
  if (conclude_impossible_rate(study, subject) || conclude_tf32_rate(study, subject)) return;
  if (subject.job.is_imported() && conclude_cpu_rate(study, subject)) return;
  conclude_no_tensor_cores(study, subject);
  if (subject.job.is_imported()) conclude_possible_rate(study, subject);
}

void explain_wrong_results(Study& study) {
  std::map<Problem, Subjects> by_problem;
  for (const Subject* subject : study.cells<Subject>()) {
    if (subject->has_result()) by_problem[subject->job.problem].push_back(subject);
  }
  for (const auto& [problem, results] : by_problem) {
    if (!conclude_different_inputs(study, results)) conclude_beyond_rounding(study, results);
  }
}

}  // namespace

void explain_cells(Study& study) {
  // First all that asks for controls, so that the costly ladders are computed only once.
  Subjects subjects = study.cells<Subject>();
  for (const Subject* subject : subjects) {
    if (subject->is_measured()) explain_measured_time(study, *subject);
  }
  const std::vector<Pair> pairs = pairs_to_compare(study);
  for (const Pair& pair : pairs) {
    full_precision_control(study, *pair.subject);
    if (pair.baseline) full_precision_control(study, *pair.baseline);
  }
  if (study.will_be_asked_again()) return;

  note_emulation(study, subjects);
  add_error_charts(study, subjects);
  add_time_charts(study, subjects);

  std::ranges::stable_sort(subjects, std::greater(), &Subject::work);
  explain_wrong_results(study);
  for (const Subject* subject : subjects) {
    if (subject->on_real_gpu() || subject->job.reported_time_s) explain_rate(study, *subject);
  }
  conclude_slow_repeats(study);
  for (const Growth& growth : growths_of(subjects)) {
    conclude_start_up(study, growth);
    conclude_flat_times(study, growth);
  }
  for (const Pair& pair : pairs) conclude_steps(study, Compared(pair));
  for (const Subject* subject : subjects) {
    if (!conclude_tf32_bits(study, *subject)) conclude_mode_ignored(study, *subject);
    conclude_cancellation(study, *subject);
  }
}

}  // namespace harness::gemm
