// A logged value's place and shape, as findings give them.
#pragma once

#include <string>

#include "common/oplog/alignment.hpp"
#include "harness/sdk/value.hpp"

namespace harness::program {

std::string line_text(const oplog::Place& place);  // "decoder.py:28"
// "in blocks.2.norm2, at decoder.py:28", "in the backward pass of fc1, at train.py:9".
std::string place_text(const oplog::Place& place);
std::string size_text(const oplog::Value& value);  // "48 × 256"
std::string type_text(const oplog::Value& value);  // "bf16"

inline bool is_a_librarys(const oplog::Place& place) {
  return place.file.find("-packages/") != std::string_view::npos;
}

// file, line, module, op and source; and with two values, the baseline's too.
Map place_evidence(const oplog::Place& place, std::string_view op);
Map place_evidence(const oplog::Value& value);
Map place_evidence(oplog::Both<const oplog::Value*> values);

inline const char* side_text(oplog::Side side) {
  return side == oplog::baseline ? "the baseline" : "this run";
}

}  // namespace harness::program
