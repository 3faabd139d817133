// JSON values, and readers that treat a missing or mistyped part as empty, because WordPress and its
// plugins do not keep to their own schemas.
#pragma once

#include <boost/json/value.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace platen {

using Json = boost::json::value;
using Object = boost::json::object;
using Array = boost::json::array;

/// Deeper input is refused, so code that walks a value may recurse.
inline constexpr std::size_t max_json_depth = 128;

/// Throws a 400 Error that names the fault.
Json parse_json(std::string_view text);
std::optional<Json> try_parse_json(std::string_view text);

/// Compact text that is always valid UTF-8, with numbers as people write them.
std::string dump(const Json& value);
std::string dump_indented(const Json& value);

/// The member under a chain of keys, or null.
const Json& at(const Json& value, std::string_view key);
const Json& at(const Object& object, std::string_view key);
template <class Parent, class... Keys>
const Json& at(const Parent& parent, std::string_view key, std::string_view next, Keys... rest) {
  return at(at(parent, key), next, rest...);
}

/// A string as it is, a number or boolean as its JSON text, and anything else as "".
std::string text_of(const Json& value);
/// A whole number, or a string that holds one.
std::optional<std::int64_t> integer_of(const Json& value);
bool is_true(const Json& value);
/// The elements of an array, or none.
const Array& items_of(const Json& value);
/// The members of an object, or none. PHP writes an empty object as [].
const Object& members_of(const Json& value);
std::vector<std::string> texts_of(const Json& value);
std::vector<std::string> keys_of(const Object& object);
Array array_of(const std::vector<std::string>& texts);
/// The value, or null for none.
template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}
/// The elements that `describe` makes of a range.
template <class Range, class Describe>
Array array_from(Range&& range, Describe describe) {
  Array items;
  for (auto&& item : range) items.emplace_back(describe(item));
  return items;
}
/// The text, or null for "".
inline Json or_null(std::string_view text) {
  return text.empty() ? Json() : Json(text);
}

/// Null, "", [] or {}.
bool is_blank(const Json& value);
/// The members with these keys, in the order of the keys.
Object pick(const Object& object, const std::vector<std::string>& keys);
/// Sets each member of `more` in `object`.
void assign(Object& object, const Object& more);

}  // namespace platen
