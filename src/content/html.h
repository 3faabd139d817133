// HTML as a flat list of tags, comments and text.
//
// Gumbo is given one tag or entity at a time, never a document. Its tree builder takes quadratic time and
// recurses on deep nesting, and it mends markup, which would hide what WordPress changed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace platen::content {

struct HtmlToken {
  /// `code` is the inside of a script or style element, where entities mean nothing.
  enum class Kind : std::uint8_t { text, code, start_tag, end_tag, comment };

  Kind kind = Kind::text;
  std::string_view source;
  /// A tag's name, in lower case.
  std::string name;
};

using HtmlAttributes = std::map<std::string, std::string>;

/// Takes linear time. The tokens' sources add up to the whole input. As in WordPress's HTML filter, a `<`
/// that begins no complete tag is text.
std::vector<HtmlToken> read_html(std::string_view html);

/// A start tag's attributes, with names in lower case and values decoded.
HtmlAttributes attributes_of(const HtmlToken& tag);

struct Entity {
  /// The bytes that it takes in the source.
  std::size_t length = 0;
  std::string text;
};

/// The entity, with its semicolon, at the start of the text.
std::optional<Entity> read_entity(std::string_view text);

}  // namespace platen::content
