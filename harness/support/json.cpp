#include "support/json.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <unordered_map>

#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::int64_t largest_safe_integer = std::int64_t{1} << 53;
constexpr std::size_t deepest_nesting = 100;

Json convert(const Value& value, bool lossless) {
  if (!lossless && value.is_number() && !fits_json(value)) return to_text(value);
  switch (value.kind()) {
    case Value::Kind::none: break;
    case Value::Kind::boolean: return value.flag();
    case Value::Kind::integer: return value.integer();
    case Value::Kind::large_integer: return value.bits();
    case Value::Kind::real: return value.number();
    case Value::Kind::text: return value.text();
    case Value::Kind::list: {
      Json array = Json::array();
      array.get_ref<Json::array_t&>().reserve(value.list().size());
      for (const Value& item : value.list()) array.push_back(convert(item, lossless));
      return array;
    }
    case Value::Kind::map: {
      Json object = Json::object();
      auto& entries = object.get_ref<Json::object_t&>();
      entries.reserve(value.map().size());
      for (const auto& [name, item] : value.map())
        entries.emplace_back(name, convert(item, lossless));
      return object;
    }
  }
  return nullptr;
}

// Of a repeated key, the last value counts.
void drop_repeated_keys(Map& map) {
  constexpr std::size_t few = 32;  // below this, looking is quicker than hashing
  if (map.size() < few) {
    const auto is_first = [&](const Map::Entry& e) { return map.find(e.first) == &e.second; };
    if (std::ranges::all_of(map, is_first)) return;
  }
  Map unique;
  std::unordered_map<std::string_view, std::ptrdiff_t> places;
  for (auto& [name, value] : map) {
    const auto [place, is_new] = places.emplace(name, std::ssize(unique));
    if (is_new) unique.append(name, {});
    unique.begin()[place->second].second = std::move(value);
  }
  map = std::move(unique);
}

// Builds Values straight from the parser's events. The library's own tree would take as much
// memory again, and a time that is quadratic in a map's size.
class ValueBuilder : public nlohmann::json_sax<Json> {
 public:
  // A Value gives its map up only as a copy, so `wants_map` keeps the outermost one apart.
  explicit ValueBuilder(bool wants_map, JsonTaker take = {})
      : wants_map_(wants_map), take_(std::move(take)) {}

  Value take_value() { return std::move(value_); }
  Map take_map() {
    if (!outer_map_) throw std::invalid_argument("it is not a map");
    return std::move(*outer_map_);
  }

  bool null() override { return add({}); }
  bool boolean(bool flag) override { return add(flag); }
  bool number_integer(std::int64_t number) override { return add(number); }
  bool number_unsigned(std::uint64_t number) override { return add(number); }
  bool number_float(double number, const std::string& /*text*/) override { return add(number); }
  bool string(std::string& text) override { return add(text); }
  bool binary(binary_t& /*bytes*/) override { return add({}); }
  bool key(std::string& name) override {
    open_.back().map.append(name, {});
    return true;
  }
  bool start_object(std::size_t size) override { return open(true, size); }
  bool start_array(std::size_t size) override { return open(false, size); }
  bool end_object() override {
    Map map = std::move(open_.back().map);
    open_.pop_back();
    drop_repeated_keys(map);
    if (!open_.empty() || !wants_map_) return add(std::move(map));
    outer_map_ = std::move(map);
    return true;
  }
  bool end_array() override {
    List list = std::move(open_.back().list);
    open_.pop_back();
    return add(std::move(list));
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();  // "[json.exception.x.N] the cause"
    throw std::invalid_argument(printable(message.substr(message.find(']') + 2, 200)));
  }

 private:
  bool open(bool is_map, std::size_t size) {
    if (open_.size() > deepest_nesting) throw std::invalid_argument("it is nested too deeply");
    open_.push_back({is_map});
    constexpr std::size_t trusted = 4096;  // JSON gives no size, and CBOR's can be a lie
    if (size <= trusted) is_map ? open_.back().map.reserve(size) : open_.back().list.reserve(size);
    return true;
  }

  bool add(Value value) {
    if (take_ && take_(open_, value)) return true;
    if (open_.empty()) {
      value_ = std::move(value);
    } else if (open_.back().is_map) {
      std::prev(open_.back().map.end())->second = std::move(value);
    } else {
      open_.back().list.push_back(std::move(value));
    }
    return true;
  }

  bool wants_map_;
  JsonTaker take_;
  std::vector<OpenJson> open_;
  Value value_;
  std::optional<Map> outer_map_;
};

ValueBuilder parse(std::string_view bytes, Json::input_format_t format, bool wants_map) {
  ValueBuilder builder(wants_map);
  Json::sax_parse(bytes, &builder, format);
  return builder;
}

bool is_scalar(const Value& value) { return !value.is_list() && !value.is_map(); }

// Lists of scalars and small flat maps stay on one line, so that files are short and diff well.
bool takes_one_line(const Value& value) {
  if (value.is_list()) return std::ranges::all_of(value.list(), is_scalar);
  if (!value.is_map()) return true;
  const auto is_flat = [](const Map::Entry& entry) { return is_scalar(entry.second); };
  return std::ranges::all_of(value.map(), is_flat) && to_json_line(value).size() <= 100;
}

void lay_out(const Value& value, const std::string& margin, std::string& out) {
  if (takes_one_line(value)) {
    out += to_json_line(value);
    return;
  }
  const std::string inner = margin + " ";
  const char* separator = "";
  const auto add = [&](const std::string& prefix, const Value& item) {
    out += std::exchange(separator, ",");
    out += inner;
    out += prefix;
    lay_out(item, inner, out);
  };
  out += value.is_list() ? '[' : '{';
  if (value.is_list()) {
    for (const Value& item : value.list()) add("", item);
  } else {
    for (const auto& [name, item] : value.map()) add(to_json_line(name) + ": ", item);
  }
  out += margin + (value.is_list() ? ']' : '}');
}

}  // namespace

bool fits_json(const Value& value) {
  if (value.is_list()) return std::ranges::all_of(value.list(), fits_json);
  if (value.is_map()) return std::ranges::all_of(value.map(), fits_json, &Map::Entry::second);
  if (value.kind() == Value::Kind::real) return std::isfinite(value.number());
  if (value.kind() != Value::Kind::integer) return value.kind() != Value::Kind::large_integer;
  return value.integer() >= -largest_safe_integer && value.integer() <= largest_safe_integer;
}

std::string to_json_line(const Value& value) {
  return convert(value, false).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_json_document(const Value& value) {
  std::string out;
  lay_out(value, "\n", out);
  return out + "\n";
}

Value parse_json(std::string_view text) {
  return parse(text, Json::input_format_t::json, false).take_value();
}

Value parse_json(std::istream& stream, const JsonTaker& take) {
  ValueBuilder builder(false, take);
  Json::sax_parse(stream, &builder);
  return builder.take_value();
}

std::string to_cbor(const Value& value) {
  std::string bytes;
  Json::to_cbor(convert(value, true), bytes);
  return bytes;
}

Map parse_cbor_map(std::string_view bytes) {
  return parse(bytes, Json::input_format_t::cbor, true).take_map();
}

std::string to_text(const Value& value) {
  std::vector<std::string> items;
  switch (value.kind()) {
    case Value::Kind::none: break;
    case Value::Kind::boolean: return value.flag() ? "true" : "false";
    case Value::Kind::integer: return std::to_string(value.integer());
    case Value::Kind::large_integer: return std::to_string(value.bits());
    case Value::Kind::real: return std::isnan(value.number()) ? "nan" : exact(value.number());
    case Value::Kind::text: return value.text();
    case Value::Kind::list:
      for (const Value& item : value.list()) items.push_back(to_text(item));
      return "[" + join(items, ",") + "]";
    case Value::Kind::map:
      for (const auto& [name, item] : value.map()) items.push_back(name + ": " + to_text(item));
      return "{" + join(items, ", ") + "}";
  }
  return "";
}

}  // namespace harness
