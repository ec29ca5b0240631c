#include "gemm/causes/causes.hpp"

namespace harness::gemm {

// Rounding up only adds work, so a faster control proves the point.
void conclude_unaligned_shape(Study& study, const Subject& subject) {
  constexpr double shortest_s = 30e-6;  // below it, launching costs more than any kernel
  const Problem& p = subject.job.problem;
  const auto multiple = static_cast<Index>(16 / traits(storage_of(subject.precision())).bytes);
  const auto padded = [&](Index extent) { return (extent + multiple - 1) / multiple * multiple; };
  if (!subject.on_real_gpu() || subject.job.operands != Placement::device || !p.is_generated() ||
      p.n < multiple || (padded(p.n) == p.n && padded(p.k) == p.k))
    return;
  const Subject* cell = soundly_timed(study, subject);
  if (!cell || cell->seconds() < shortest_s) return;
  const Map aligned{{"n", padded(p.n)}, {"k", padded(p.k)}};
  std::optional<Mended> found = try_mending(
      study, subject, {"unaligned-shape", "The unaligned shape", aligned, Change::higher});
  if (!found) return;
  const Subject& control = *found->control;
  found->priority = Priority::slowness;
  found->weight = found->factor;
  found->headline = "Rows that are not a multiple of 16 bytes get a slower kernel.";
  found->summary =
      fmt::format("{} takes {} ({}). Padded to {}, which is more work, it takes {} ({}).",
                  p.shape_text(), cell->shown(), cell->shown("flops_per_s"),
                  control.job.problem.shape_text(), control.shown(), control.shown("flops_per_s"));
  if (!cell->first_kernel().empty())
    found->summary +=
        fmt::format(" The kernels are {} and {}.", cell->first_kernel(), control.first_kernel());
  found->fix =
      "Pad n and k, or their leading dimensions, to a multiple of 16 bytes: 8 values in fp16, 4 in "
      "fp32.";
  study.conclude(*found);
}

}  // namespace harness::gemm
