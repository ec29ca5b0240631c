#include "common/oplog/log.hpp"

#include <algorithm>

namespace harness::oplog {

Format format_of(std::string_view dtype) {
  if (dtype == "float32" || dtype == "complex64") return {fp32_unit, 0x1p-126, 0x1.fffffep127};
  if (dtype == "bfloat16") return {0x1p-8, 0x1p-126, 0x1.fep127};
  if (dtype == "float16" || dtype == "complex32") return {0x1p-11, 0x1p-14, 65504};
  if (dtype == "float64" || dtype == "complex128") return {fp64_unit, 0x1p-1022, 1.79e308};
  if (dtype.starts_with("float8_e4m3")) return {0x1p-4, 0x1p-6, 448};
  if (dtype.starts_with("float")) return {0x1p-3, 0x1p-14, 57344};
  return {};
}

double Value::own_unit() const {
  if (has(Flag::bf16_allowed)) return 0x1p-8;
  return has(Flag::tf32_allowed) ? 0x1p-11 : format_of(dtype).unit;
}

bool is_at_same_place(const Value& a, const Value& b) {
  return a.op == b.op && a.place->source == b.place->source && a.place->phase == b.place->phase &&
         a.place->module == b.place->module;
}

const Note* Log::note(std::string_view name) const {
  const auto found = std::ranges::find(notes.rbegin(), notes.rend(), name, &Note::name);
  return found == notes.rend() ? nullptr : &*found;
}

const Draw* Log::draw_of(Id id) const {
  const auto found = std::ranges::lower_bound(draws, id, {}, &Draw::value);
  return found != draws.end() && found->value == id ? &*found : nullptr;
}

Id Log::original(Id id) const {
  while (values[id].kind == Kind::copy) id = values[id].inputs.front();
  return id;
}

Id Log::base(Id id) const {
  while (values[id].kind == Kind::copy || values[id].kind == Kind::view)
    id = values[id].inputs.front();
  return id;
}

std::vector<bool> Log::ancestry(std::span<const Id> ids) const {
  std::vector<bool> feeds(values.size());
  for (const Id id : ids) feeds[id] = true;
  for (Id id = end() - 1; id > 0; --id) {
    if (!feeds[id]) continue;
    for (const Id input : values[id].inputs) feeds[input] = true;
  }
  return feeds;
}

}  // namespace harness::oplog
