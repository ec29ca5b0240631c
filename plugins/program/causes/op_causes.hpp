// The causes that op logs show, one file each. ops/inquiry.cpp asks them in turn.
#pragma once

#include "common/oplog/draws.hpp"
#include "common/oplog/errors.hpp"
#include "program/ops/inquiry.hpp"

namespace harness::program {

// Those that a control can take away. Each gives nothing unless the runs part by it.
std::optional<Suspect> unseeded(const Scene& scene);
std::optional<Suspect> hash_seed(const Scene& scene);
std::optional<Suspect> training_mode(const Scene& scene);
std::optional<Suspect> other_draws(const Scene& scene);  // different-generator or stream-position
std::optional<Suspect> other_seeds(const Scene& scene);  // Python's or NumPy's
std::optional<Suspect> redrawn_mask(const Scene& scene);
std::optional<Suspect> near_tie(const Scene& scene);
std::optional<Suspect> tf32_step(const Scene& scene);

Conclusion different_generator(const Scene& scene, const oplog::DrawDifference& difference);
Conclusion stream_position(const Scene& scene, const oplog::DrawDifference& difference);
Conclusion near_tie_at(const Scene& scene, const Lead& lead);

// What can be left at the end: with a lead, and without one.
std::optional<Conclusion> other_inputs(const Scene& scene);
Conclusion different_computation(const Scene& scene);
Conclusion rounding(const Scene& scene);
// Of any element of that run's results, against its twin.
double largest_error(const Look& look, oplog::Side side);

inline constexpr const char* master_weights_fix =
    "Keep the weights and the optimizer's state in fp32, and cast only the forward pass.\n"
    "    with torch.autocast(device): ...";

// Of one run, which `run` names. They fill in `found`.
void overflow(const oplog::Log& log, const oplog::Damage& damage, const char* run,
              Conclusion& found);
void cancellation(const oplog::Log& log, const oplog::Damage& damage, const char* run,
                  Conclusion& found);
void beyond_rounding(const oplog::Log& log, const oplog::Damage& damage, const char* run,
                     Conclusion& found);
// Where one op gave two results from the same values.
Conclusion beyond_rounding_between(const Scene& scene);

// True if torch.compile's own code gives other results than the eager code that was recorded.
bool compiled_code(const Scene& scene);

// Of a cell that differs from itself. They give true if they have found why.
bool unseeded_alone(Study& study, const Subject& subject, const Recording& recording);
bool hash_seed_alone(Study& study, const Subject& subject);
// Whether the results follow from a seed that the control sets. It fills in the proof.
bool follows_seed(Study& study, const Subject& subject,
                  const std::function<Variables(int seed)>& seeded, Conclusion& found);

}  // namespace harness::program
