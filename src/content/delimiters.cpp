#include "content/delimiters.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace platen::content {
namespace {

constexpr std::string_view comment_start = "<!--";

/// A position that moves over what it is asked to take, and says whether it was there.
struct Cursor {
  std::string_view text;
  std::size_t offset;

  bool take(std::string_view part) {
    if (!text.substr(offset).starts_with(part)) return false;
    offset += part.size();
    return true;
  }

  bool take_any_of(std::string_view characters) {
    const std::size_t end = std::min(text.find_first_not_of(characters, offset), text.size());
    return std::exchange(offset, end) != end;
  }

  bool take_word() {
    const bool starts_with_letter = offset < text.size() && text[offset] >= 'a' && text[offset] <= 'z';
    return starts_with_letter && take_any_of("abcdefghijklmnopqrstuvwxyz0123456789_-");
  }
};

/// Escapes all that could end the comment or be changed by WordPress's HTML filter.
std::string write_attributes(const Object& attributes) {
  // Backslashes come first, so that one at the end of a string is not taken to escape the quote.
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 8> escapes{{
      {R"(\\)", R"(\u005c)"},
      {R"(\")", R"(\u0022)"},
      {"--", R"(\u002d\u002d)"},
      {"<", R"(\u003c)"},
      {">", R"(\u003e)"},
      {"&", R"(\u0026)"},
      {"\u2028", R"(\u2028)"},
      {"\u2029", R"(\u2029)"},
  }};
  std::string json = dump(attributes);
  for (const auto& [from, to] : escapes) json = replace_all(std::move(json), from, to);
  return json;
}

}  // namespace

std::string Delimiter::full_name() const {
  return contains(name, "/") ? std::string(name) : "core/" + std::string(name);
}

std::optional<Delimiter> Delimiters::next() {
  while ((offset_ = content_.find(comment_start, offset_)) != std::string_view::npos) {
    const auto delimiter = read_at(offset_);
    offset_ = delimiter ? delimiter->span.end : offset_ + comment_start.size();
    if (delimiter) return delimiter;
  }
  return std::nullopt;
}

std::optional<Delimiter> Delimiters::read_at(std::size_t begin) {
  Cursor cursor{content_, begin + comment_start.size()};
  const bool spaced = cursor.take_any_of(white_space);
  const bool closes = cursor.take("/");
  if (!cursor.take("wp:")) return std::nullopt;

  const Delimiter malformed{.span = {begin, cursor.offset}};
  if (!spaced || !cursor.take_word() || (cursor.take("/") && !cursor.take_word())) return malformed;
  Delimiter delimiter{.name = Span{malformed.span.end, cursor.offset}.in(content_)};
  if (!cursor.take_any_of(white_space)) return malformed;

  if (const std::size_t json_begin = cursor.offset; cursor.take("{")) {
    const auto json_end = end_of_json(cursor.offset);
    if (!json_end) return malformed;
    delimiter.json = Span{json_begin, *json_end}.in(content_);
    cursor.offset = *json_end;
  }
  const bool is_void = cursor.take("/");
  if (!cursor.take("-->")) return malformed;

  delimiter.kind = closes ? Delimiter::Kind::closer : Delimiter::Kind::opener;
  if (is_void) delimiter.kind = Delimiter::Kind::void_block;
  delimiter.span = {begin, cursor.offset};
  return delimiter;
}

// WordPress does not read the JSON to find its end: that is the first brace before the end of a comment.
std::optional<std::size_t> Delimiters::end_of_json(std::size_t begin) {
  if (no_json_ends_) return std::nullopt;
  for (auto brace = content_.find('}', begin); brace != std::string_view::npos;
       brace = content_.find('}', brace + 1)) {
    Cursor cursor{content_, brace + 1};
    if (!cursor.take_any_of(white_space)) continue;
    if (const std::size_t end = cursor.offset; cursor.take("-->") || cursor.take("/-->")) return end;
  }
  no_json_ends_ = true;
  return std::nullopt;
}

std::string_view short_name(std::string_view name) {
  constexpr std::string_view core = "core/";
  return name.starts_with(core) ? name.substr(core.size()) : name;
}

Json read_attributes(std::string_view json) {
  return json.empty() ? Json(Object()) : try_parse_json(json).value_or(nullptr);
}

std::string write_opener(std::string_view name, const Object& attributes, bool is_void) {
  const std::string json = attributes.empty() ? "" : write_attributes(attributes) + " ";
  return fmt::format("<!-- wp:{} {}{}-->", short_name(name), json, is_void ? "/" : "");
}

}  // namespace platen::content
