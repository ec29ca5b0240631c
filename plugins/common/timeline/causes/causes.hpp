// The causes of slowness: one for each part of a step, each in a file of its own.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "common/timeline/account.hpp"
#include "support/numbers.hpp"

namespace harness::timeline {

// One part of an account, on the rank where it is largest.
struct Case {
  Case(const Account& whole, Part which)
      : account(&whole), rank(&whole.worst(which)), part(which) {}

  const Account* account;
  const Rank* rank;
  Part part;

  double seconds() const { return rank->split[part]; }
  const Item* item() const { return rank->largest(part); }

  std::string step() const;  // "a step", or "the run"
  std::string share() const { return share_of(seconds()); }
  std::string share_of(double amount) const;  // "80% of a step on rank 1"
  std::string amount() const;                 // "30 ms of a step's 38 ms"
  std::string at() const;                     // " at train.py:12", or nothing
};

struct Claim {
  std::string headline;
  std::string summary;
  std::string fix;
  bool only_reading = true;  // the timeline allows no other
};

Claim compute_bound(const Case& c);
Claim launch_bound(const Case& c);
Claim input_bound(const Case& c);
Claim host_sync(const Case& c);
Claim transfer(const Case& c);
Claim communication(const Case& c);
Claim straggler(const Case& c);
Claim unaligned_shape(const Case& c);
Claim no_tensor_cores(const Case& c);
Claim first_call(const Case& c);
Claim not_on_gpu(const Case& c);
Claim host_bound(const Case& c);
Claim allocation(const Case& c);
Claim shared_device(const Case& c);

struct PartInfo {
  const char* cause;
  const char* label;  // reads on in "... takes 3 ms"
  const char* help;
  Claim (*claim)(const Case&);
};

const PartInfo& info_of(Part part);

inline std::string time_text(double seconds) { return quantity(seconds, "s"); }
std::string count_text(double mean, std::string_view noun);  // "41 kernels"
std::string place_text(const Place& place);                  // "train.py:12"

}  // namespace harness::timeline
