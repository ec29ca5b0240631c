// What differs where two runs part, in words.
#pragma once

#include "program/ops/look.hpp"

namespace harness::program {

struct PartingText {
  std::string what;
  std::string fix;  // that would make it the same
};

// The look must have a lead.
PartingText parting_text(const Look& look);

}  // namespace harness::program
