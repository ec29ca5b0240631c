// What differs between one call of each run: a constant, an operand, a view or a shape.
#pragma once

#include "common/oplog/parting.hpp"

namespace harness::oplog {

bool shows_another(const Value& value);

class Calls {
 public:
  explicit Calls(const Alignment& alignment) : alignment_(alignment) {}

  Parting compare(Both<Id> ids) const;
  // From one op in both runs to the operand that differs, for as long as the ops stay the same.
  Parting descend(Both<Id> ids) const;
  // Two chains of views of one value. A chain that has ended stands at the op that reads it.
  Parting first_other_view(Both<Id> views, Both<Id> readers) const;
  std::vector<std::int64_t> counts_read(Side side, Id id) const;

 private:
  using How = Parting::How;

  const Value& value(Side side, Id id) const { return alignment_.log(side)[id]; }
  bool is_bare(const Parting& parting) const;
  bool broadcasts_otherwise(Both<Id> ids) const;
  std::optional<Parting> other_mask(Both<Id> ids) const;

  const Alignment& alignment_;
};

}  // namespace harness::oplog
