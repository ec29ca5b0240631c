// Values as JSON and CBOR. Only json.cpp pays for compiling the JSON library.
#pragma once

#include <functional>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

#include "harness/sdk/value.hpp"

namespace harness {

// Non-finite numbers and integers past 2^53 become strings, which every reader keeps whole.
std::string to_json_line(const Value& value);
std::string to_json_document(const Value& value);
// False if the value holds such a number.
bool fits_json(const Value& value);

// Throws std::invalid_argument.
Value parse_json(std::string_view text);

// A list or a map that is still being read. A map's last entry waits for its value.
struct OpenJson {
  bool is_map = false;
  Map map;
  List list;

  std::string_view key() const { return is_map ? std::prev(map.end())->first : std::string_view(); }
};
// Sees each finished value within all that holds it, and keeps it out of the tree by giving true.
using JsonTaker = std::function<bool(std::span<const OpenJson> within, const Value& value)>;
Value parse_json(std::istream& stream, const JsonTaker& take);

// Lossless, for the channel between the host and its workers.
std::string to_cbor(const Value& value);
Map parse_cbor_map(std::string_view bytes);

// As a user would write it: fp32, 1e-5, [64,128].
std::string to_text(const Value& value);

}  // namespace harness
