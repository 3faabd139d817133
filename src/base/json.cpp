#include "base/json.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/stream_parser.hpp>
#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace platen {
namespace {

boost::json::parse_options options() {
  boost::json::parse_options limited;
  limited.max_depth = max_json_depth;
  return limited;
}

Json parse(std::string_view text, boost::json::error_code& error) {
  return boost::json::parse(without_bom(text), error, {}, options());
}

/// Where the reading stops. The text there is not quoted, as it may be a secret.
std::string place_of_fault(std::string_view text) {
  boost::json::error_code error;
  const auto read = text.substr(0, boost::json::stream_parser({}, options()).write_some(text, error));
  return fmt::format("line {}, column {}", std::ranges::count(read, '\n') + 1,
                     count_characters(read.substr(read.rfind('\n') + 1)) + 1);
}

bool has_fraction(const Json& value) {
  return value.is_double() || std::ranges::any_of(items_of(value), has_fraction) ||
         std::ranges::any_of(members_of(value),
                             [](const auto& member) { return has_fraction(member.value()); });
}

/// For what Boost's own writer, which is faster, cannot do.
class Writer {
 public:
  explicit Writer(bool indented) : indented_(indented) {}

  std::string text(const Json& value) && {
    write(value, 0);
    return valid_utf8(std::move(out_));
  }

 private:
  void write(const Json& value, std::size_t depth) {
    if (const auto* object = value.if_object()) {
      write_all(*object, '{', '}', depth, [&](const auto& member) {
        out_ += boost::json::serialize(member.key());
        out_ += indented_ ? ": " : ":";
        write(member.value(), depth + 1);
      });
    } else if (const auto* array = value.if_array()) {
      write_all(*array, '[', ']', depth, [&](const Json& item) { write(item, depth + 1); });
    } else if (const auto* number = value.if_double()) {
      // Boost would write 19.99 as 1.999E1.
      out_ += std::isfinite(*number) ? fmt::format("{}", *number) : "null";
    } else {
      out_ += boost::json::serialize(value);
    }
  }

  template <class Container, class WriteOne>
  void write_all(const Container& container, char open, char close, std::size_t depth, WriteOne write_one) {
    out_ += open;
    bool first = true;
    for (const auto& element : container) {
      if (!std::exchange(first, false)) out_ += ',';
      break_line(depth + 1);
      write_one(element);
    }
    if (!first) break_line(depth);
    out_ += close;
  }

  void break_line(std::size_t depth) {
    if (indented_) out_.append("\n").append(depth * 2, ' ');
  }

  bool indented_;
  std::string out_;
};

}  // namespace

Json parse_json(std::string_view text) {
  boost::json::error_code error;
  Json value = parse(text, error);
  if (error == boost::json::error::too_deep) {
    throw Error(400, fmt::format("The JSON is nested more than {} levels deep.", max_json_depth),
                "Send a flatter value.");
  }
  if (error)
    throw Error(400, fmt::format("The text is not JSON: {} at {}.", error.message(),
                                 place_of_fault(without_bom(text))));
  return value;
}

std::optional<Json> try_parse_json(std::string_view text) {
  boost::json::error_code error;
  Json value = parse(text, error);
  if (error) return std::nullopt;
  return value;
}

std::string dump(const Json& value) {
  return has_fraction(value) ? Writer(false).text(value) : valid_utf8(boost::json::serialize(value));
}

std::string dump_indented(const Json& value) {
  return Writer(true).text(value);
}

const Json& at(const Json& value, std::string_view key) {
  return at(members_of(value), key);
}

const Json& at(const Object& object, std::string_view key) {
  static const Json null;
  const Json* member = object.if_contains(key);
  return member != nullptr ? *member : null;
}

std::string text_of(const Json& value) {
  if (const auto* text = value.if_string()) return std::string(*text);
  return value.is_number() || value.is_bool() ? dump(value) : "";
}

std::optional<std::int64_t> integer_of(const Json& value) {
  if (const auto* text = value.if_string()) return parse_integer(*text);
  boost::json::error_code error;
  const auto number = value.to_number<std::int64_t>(error);
  if (error) return std::nullopt;
  return number;
}

bool is_true(const Json& value) {
  return value.is_bool() && value.get_bool();
}

const Array& items_of(const Json& value) {
  static const Array none;
  return value.is_array() ? value.get_array() : none;
}

const Object& members_of(const Json& value) {
  static const Object none;
  return value.is_object() ? value.get_object() : none;
}

std::vector<std::string> texts_of(const Json& value) {
  std::vector<std::string> texts;
  for (const Json& item : items_of(value)) texts.push_back(text_of(item));
  return texts;
}

std::vector<std::string> keys_of(const Object& object) {
  std::vector<std::string> keys;
  for (const auto& member : object) keys.emplace_back(member.key());
  return keys;
}

Array array_of(const std::vector<std::string>& texts) {
  return Array(texts.begin(), texts.end());
}

bool is_blank(const Json& value) {
  if (value.is_string()) return value.get_string().empty();
  if (value.is_structured()) return items_of(value).empty() && members_of(value).empty();
  return value.is_null();
}

Object pick(const Object& object, const std::vector<std::string>& keys) {
  Object picked;
  for (const auto& key : keys) {
    if (const Json* member = object.if_contains(key)) picked[key] = *member;
  }
  return picked;
}

void assign(Object& object, const Object& more) {
  for (const auto& [key, value] : more) object[key] = value;
}

}  // namespace platen
