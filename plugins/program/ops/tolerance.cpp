#include "program/ops/tolerance.hpp"

#include <fmt/format.h>

#include "program/emulation.hpp"

namespace harness::program {
namespace {

double rounded_up(double x) {
  if (!(x > 0) || !std::isfinite(x)) return x;
  const double step = std::pow(10.0, std::floor(std::log10(x)) - 1);
  return std::stod(fmt::format("{:.1e}", std::ceil(1.001 * x / step) * step));
}

// Where an emulation is approximate, the real errors are another draw of the same size. The largest
// of many such errors varies less than the largest of a few.
int room_for_real_bits(const Subject& cell, const Look& look) {
  if (!cell.is_emulated() || cell.fact(emulation_fact).map().at("approximate").list().empty())
    return 1;
  constexpr double many = 100;
  const bool has_many = std::ranges::all_of(look.asked, [&](const oplog::ResultPair& pair) {
    return static_cast<double>(look.values(pair.ids())[oplog::subject]->count) >= many;
  });
  return has_many ? 2 : 3;
}

}  // namespace

std::string Tolerance::room_text() const {
  if (room == 1) return "";
  return fmt::format(
      " The tolerance allows for {} times the emulation's error, since a real GPU gives other bits "
      "in the approximate ops.",
      room);
}

Tolerance tolerance_of(const Scene& scene) {
  const Look& look = scene.look;
  const Both<int> room{room_for_real_bits(*scene.pair.baseline, look),
                       room_for_real_bits(*scene.pair.subject, look)};
  Tolerance tolerance{.room = std::max(room[oplog::baseline], room[oplog::subject])};
  for (const oplog::ResultPair& pair : look.asked) {
    const auto [a, b] = look.values(pair.ids());
    tolerance.unlike.types |= a->dtype != b->dtype;
    tolerance.unlike.devices |= a->device != b->device;
    if (!b->is_float()) continue;
    const double relative =
        room[oplog::baseline] * a->error + room[oplog::subject] * b->error + pair.twin_gap;
    if (relative < 0.1 &&
        (b->count > 1 || look.asked.size() == 1 || tolerance.rtol == 0 || relative < 100 * b->unit))
      tolerance.rtol = std::max(tolerance.rtol, relative);
  }
  for (const oplog::ResultPair& pair : look.asked) {
    const auto [a, b] = look.values(pair.ids());
    if (!b->is_float()) continue;
    const auto largest = [&](oplog::Side side, const oplog::Value& value) {
      return room[side] * std::fmin(pair.results[side]->largest_error, value.sketch.error);
    };
    const double apart =
        largest(oplog::baseline, *a) + largest(oplog::subject, *b) + pair.twin_gap * b->sketch.norm;
    const double covered = b->count == 1 ? 0.9 * tolerance.rtol * b->sketch.norm : 0;
    if (std::isfinite(apart)) tolerance.atol = std::max(tolerance.atol, apart - covered);
  }
  // Python can magnify a gap before it is captured, as in a perplexity.
  const auto run = [&](oplog::Side side) -> const Subject& {
    return scene.study.as<Subject>(*look.recording(side).record);
  };
  const bool has_outputs = !run(oplog::subject).outputs.empty() && !look.tie;
  for (const Move& move :
       has_outputs ? moves_between(run(oplog::baseline), run(oplog::subject)) : Moves()) {
    if (move.absolute > tolerance.atol && move.relative < 0.5)
      tolerance.rtol = std::max(tolerance.rtol, move.relative / (1 - move.relative));
  }
  tolerance.rtol = rounded_up(tolerance.rtol);
  tolerance.atol = rounded_up(tolerance.atol);
  return tolerance;
}

}  // namespace harness::program
