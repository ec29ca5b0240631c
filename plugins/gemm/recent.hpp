// What a worker keeps from its last cells, since their neighbours, controls and repeats need it
// too.
#pragma once

#include <algorithm>
#include <list>

namespace harness::gemm {

template <class Key, class Kept>
class Recent {
 public:
  explicit Recent(double most_bytes) : most_bytes_(most_bytes) {}

  // What was kept for the key, or else what `make` gives. That is kept whatever its size, until
  // the next one needs the room.
  template <class Make>
  const Kept& get(Key key, double bytes, const Make& make) {
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      make_room(bytes);
      entries_.push_front({std::move(key), make(), bytes});
    }
    return entries_.front().kept;
  }

  // Drops what was used longest ago.
  void make_room(double bytes) {
    constexpr std::size_t most_entries = 32;  // each is looked at in every search
    std::size_t count = 0;
    entries_.remove_if([&, total = bytes](const Entry& entry) mutable {
      return (total += entry.bytes) > most_bytes_ || ++count >= most_entries;
    });
  }

 private:
  struct Entry {
    Key key;
    Kept kept;
    double bytes;
  };

  double most_bytes_;
  std::list<Entry> entries_;  // the last one used comes first
};

}  // namespace harness::gemm
