// Structs as Values and back. Each lists its fields once, for both directions, in a function
// describe(io, item) of its own namespace. `sparse` fields are left out when they are empty or as
// usual, and `derived` ones are only written. An enum is stored by its names_of(), or as a number.
#pragma once

#include <algorithm>
#include <optional>

#include "harness/sdk/fields.hpp"

namespace harness::described {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
Value write(const T& item);

// Unknown keys are ignored, so that older readers take newer files. Throws std::logic_error.
template <class T>
void read(const Value& value, T& item);

struct Writer {
  Map map;

  void field(const char* name, const auto& item) { map.append(name, write(item)); }
  void derived(const char* name, const auto& item) { field(name, item); }
  template <class T>
  void sparse(const char* name, const T& item, const T& usual = T{}) {
    Value value = write(item);
    if (value != write(usual)) map.append(name, std::move(value));
  }
};

struct Reader {
  const Map* map;

  void field(const char* name, auto& item) const {
    const Value& value = map->at(name);
    try {
      read(value, item);
    } catch (const std::logic_error& error) {
      throw std::invalid_argument(std::string(name) + ": " + error.what());
    }
  }
  void derived(const char*, const auto&) const {}
  void sparse(const char* name, auto& item, const auto&... /*usual*/) const {
    if (map->contains(name)) field(name, item);
  }
};

template <class T>
Value write(const T& item) {
  if constexpr (requires { names_of(item); }) {
    return names_of(item).at(static_cast<std::size_t>(item));
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<std::int64_t>(item);
  } else if constexpr (is_a<T, std::optional>) {
    return item ? write(*item) : Value();
  } else if constexpr (is_a<T, std::vector>) {
    List list;
    list.reserve(item.size());
    for (const auto& element : item) list.push_back(write(element));
    return list;
  } else if constexpr (std::is_convertible_v<T, Value>) {
    return item;
  } else if constexpr (is_a<T, NamedList>) {
    return fields::pack(item);
  } else {
    Writer writer;
    describe(writer, const_cast<T&>(item));  // a Writer only reads
    return std::move(writer.map);
  }
}

template <class T>
void read(const Value& value, T& item) {
  if constexpr (requires { names_of(item); }) {
    const auto names = names_of(item);
    const auto found = std::find(names.begin(), names.end(), value.text());
    if (found == names.end())
      throw std::invalid_argument("'" + value.text() + "' is not a known name");
    item = static_cast<T>(found - names.begin());
  } else if constexpr (is_a<T, std::optional>) {
    read(value, item.emplace(typename T::value_type{}));
  } else if constexpr (is_a<T, std::vector>) {
    item.clear();
    for (const Value& element : value.list()) read(element, item.emplace_back());
  } else if constexpr (std::is_same_v<T, Value>) {
    item = value;
  } else if constexpr (std::is_same_v<T, Map>) {
    item = value.map();
  } else if constexpr (std::is_same_v<T, std::string>) {
    item = value.text();
  } else if constexpr (std::is_same_v<T, bool>) {
    item = value.flag();
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    item = static_cast<T>(value.integer());
  } else if constexpr (std::is_same_v<T, double> || is_a<T, NamedList>) {
    fields::unpack(value, item);
  } else {
    Reader reader{&value.map()};
    describe(reader, item);
  }
}

}  // namespace harness::described
