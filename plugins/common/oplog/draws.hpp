// Which draw of one run is which of the other, and why two of them differ.
#pragma once

#include <optional>
#include <string>

#include "common/oplog/alignment.hpp"

namespace harness::oplog {

// A dropout mask, whichever kernel drew it.
bool is_mask(const Value& draw);

// A mask that the backward pass draws with new numbers, where it ought to repeat the forward's.
const Draw* redrawn_mask(const Log& log);

struct DrawDifference {
  enum class Why : std::uint8_t {
    no_partner,  // only one run draws here
    none,        // both draw the same, and what differs is which draw they use
    method,      // each takes the same part of the stream, by another kind of op
    generator,
    seed,
    position,
    arguments,  // such as another mean
    layout,     // the same numbers of one generator, spread otherwise: another type, size or GPU
    turned      // a sample with the same numbers, from weights that differ by rounding
  };

  Why why = Why::no_partner;
  Both<const Draw*> draws{};
  // For `position`: the first draw that one run makes and the other does not, or makes at another
  // size. If there is none, the generator was set: `was_set` says where.
  std::optional<std::pair<Side, const Draw*>> extra;
  Both<bool> was_set{};
};

class DrawPairs {
 public:
  explicit DrawPairs(const Alignment& alignment);

  // Of `ids`, at least one is a draw.
  DrawDifference difference_at(Both<Id> ids) const;

  // Which draws of `side` are to take which of the other's, as the recorder's replay-draws reads
  // it.
  std::string replay_plan(Side side, bool with_masks) const;

 private:
  static constexpr std::size_t unpaired = SIZE_MAX;

  void find_other_method(Side side, DrawDifference& difference) const;
  void find_extra(DrawDifference& difference) const;

  const Alignment& alignment_;
  Both<std::vector<std::size_t>> partners_;
};

}  // namespace harness::oplog
