// Lets a plugin compare the files that two runs of one cell kept, such as logs of their ops.
#pragma once

#include "compare/cell_changes.hpp"

namespace harness {

struct KeptVerdict {
  std::vector<std::string> failures;  // causes that fail a comparison, and are not ruled out
  bool is_harmless = false;           // all of those are ruled out, and no result is wrong
};

// Adds what the plugin finds between the two to the outcome. Where only one has lasting files, a
// plugin that could fail the comparison by them cannot clear it, and that is a failure.
KeptVerdict explain_kept_files(const StoredCell& x, const StoredCell& y,
                               const CompareRequest& request, CompareOutcome& outcome);

}  // namespace harness
