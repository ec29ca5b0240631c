// The host's structs as Values, for results.json, the journal and the workers' channel.
#pragma once

#include "results/results.hpp"
#include "support/draft.hpp"

namespace harness {

// Defined for the structs that the end of codec.cpp lists.
template <class T>
Value to_value(const T& item);

// Throws std::logic_error.
template <class T>
T from_value(const Value& value);

// The text of results.json, piece by piece.
void write_json(const Results& results, Draft& file);

}  // namespace harness
