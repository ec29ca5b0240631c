// What fails a run. The exit code and junit.xml both follow this.
#pragma once

#include "results/results.hpp"

namespace harness {

// A control that ran out of time costs only its proof: under the recorder, a run takes longer.
bool fails_the_run(const Results& results, const CellResult& cell);

// Each gives the reason, or nothing.
std::string strict_failure(const Results& results, const CellResult& cell);
std::string strict_failure(const Results& results, const ExpectationResult& expectation);
std::string why_nothing_ran(const Results& results);

}  // namespace harness
