#include <set>
#include <utility>

#include "base/text.h"
#include "content/html.h"
#include "content/markup.h"
#include "content/span.h"

namespace platen::content {
namespace {

/// Whether the element runs on within a line. Any other one keeps the words on its two sides apart.
bool is_inline(std::string_view name) {
  static const std::set<std::string_view> names{
      "a",    "abbr",   "b",      "bdi", "bdo", "big",  "code", "data", "del",  "dfn",
      "em",   "font",   "i",      "ins", "kbd", "mark", "q",    "s",    "samp", "small",
      "span", "strike", "strong", "sub", "sup", "time", "tt",   "u",    "var",  "wbr"};
  return names.contains(name);
}

std::string collapse_white_space(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  std::string line;
  line.reserve(text.size());
  bool gap = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text.substr(index).starts_with(no_break_space)) {
      gap = true;
      ++index;
    } else if (white_space.find(text[index]) != std::string_view::npos) {
      gap = true;
    } else {
      if (std::exchange(gap, false) && !line.empty()) line += ' ';
      line += text[index];
    }
  }
  return line;
}

}  // namespace

std::string plain_text(std::string_view html) {
  if (!contains(html, "<") && !contains(html, "&")) return collapse_white_space(html);
  std::string text;
  for (const HtmlToken& token : read_html(html)) {
    if (token.kind == HtmlToken::Kind::text) text += decode_entities(token.source);
    if (!token.name.empty() && !is_inline(token.name)) text += ' ';
  }
  return collapse_white_space(text);
}

std::string decode_entities(std::string_view text) {
  std::string decoded;
  for (auto offset = text.find('&'); offset != std::string_view::npos; offset = text.find('&')) {
    const Entity entity = read_entity(text.substr(offset)).value_or(Entity{1, "&"});
    decoded.append(text.substr(0, offset)).append(entity.text);
    text.remove_prefix(offset + entity.length);
  }
  return decoded.append(text);
}

}  // namespace platen::content
