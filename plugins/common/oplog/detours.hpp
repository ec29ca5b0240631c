// What two runs compute after they have parted. `suspects` are, in order, each run's values that
// the other lacks.
#pragma once

#include "common/oplog/alignment.hpp"

namespace harness::oplog {

// Those from `ids` on, until both runs are at the same place again.
Both<std::vector<Id>> own_ops(const Alignment& alignment, const Both<std::vector<Id>>& suspects,
                              Both<Id> ids);

// The last two of which one is a multiple of the other, before any optimizer's step. Or zeros.
Both<Id> last_scaled(const Alignment& alignment, const Both<std::vector<Id>>& suspects);

}  // namespace harness::oplog
