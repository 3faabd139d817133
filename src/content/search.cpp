#include "content/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "content/html.h"

namespace platen::content {
namespace {

constexpr std::size_t max_counted = 100;
constexpr std::size_t max_shown = 5;
constexpr std::size_t context_bytes = 30;
constexpr std::size_t shown_bytes = 600;
/// A shorter part of the wanted text says too little about the place that was meant.
constexpr std::size_t shortest_part = 10;

/// Up to `limit` occurrences, overlapping ones too. Unlike string_view::find, memmem takes linear time.
std::vector<Span> occurrences(std::string_view text, std::string_view wanted, std::size_t limit) {
  std::vector<Span> found;
  for (std::size_t from = 0; !wanted.empty() && from < text.size() && found.size() < limit;) {
    const void* match = memmem(&text[from], text.size() - from, wanted.data(), wanted.size());
    if (match == nullptr) break;
    const auto begin = static_cast<std::size_t>(static_cast<const char*>(match) - text.data());
    found.push_back({begin, begin + wanted.size()});
    from = begin + 1;
  }
  return found;
}

/// One character without what a reader overlooks: case, white space, and the typography that WordPress
/// adds on display.
std::string loosen(std::string_view character) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> alike{{
      {" \t\n\v\f\r\u00A0\u2009\u200B\u202F", ""},
      {"\"'‘’“”„′″«»", "'"},
      {"-‐‑–—−", "-"},
      {"…", "..."},
  }};
  if (std::isalnum(static_cast<unsigned char>(character[0])) != 0) return lower(character);
  for (const auto& [characters, plain] : alike) {
    if (contains(characters, character)) return std::string(plain);
  }
  return fold(character);
}

/// The character at the start of the text, which may be written as an entity or a JSON escape.
Entity read_character(std::string_view text) {
  constexpr std::size_t escape_length = 6;
  if (const auto entity = text.starts_with('&') ? read_entity(text) : std::nullopt) return *entity;
  if (text.starts_with("\\u")) {
    const auto json = try_parse_json(fmt::format("\"{}\"", text.substr(0, escape_length)));
    if (json) return {escape_length, text_of(*json)};
  }
  const std::size_t length = std::max<std::size_t>(1, byte_offset(text.substr(0, 4), 1));
  return {length, std::string(text.substr(0, length))};
}

/// Loosened text that remembers where each of its bytes came from.
class LooseText {
 public:
  LooseText(std::string_view source, bool keep_tags) {
    std::size_t offset = 0;
    for (const HtmlToken& token : read_html(source)) {
      if (keep_tags || token.kind == HtmlToken::Kind::text) add(token.source, offset);
      offset += token.source.size();
    }
  }

  std::string_view text() const { return text_; }

  /// The places in the source where this loosened text occurs.
  std::vector<Span> find(std::string_view wanted) const {
    std::vector<Span> found = occurrences(text_, wanted, max_shown);
    for (Span& span : found) span = {origins_[span.begin].begin, origins_[span.end - 1].end};
    return found;
  }

 private:
  void add(std::string_view part, std::size_t offset) {
    for (std::size_t index = 0; index < part.size();) {
      const Entity character = read_character(part.substr(index));
      text_ += loosen(character.text);
      origins_.resize(text_.size(), {offset + index, offset + index + character.length});
      index += character.length;
    }
  }

  std::string text_;
  std::vector<Span> origins_;
};

/// Where the longest start or end of the wanted text occurs, which shows where the two part ways.
std::vector<Span> partial_matches(const LooseText& text, std::string_view wanted) {
  const auto longest = [&](auto part_of_length) {
    const auto lengths = std::views::iota(std::size_t{1}, wanted.size() + 1);
    const auto occurs = [&](std::size_t length) { return !text.find(part_of_length(length)).empty(); };
    return part_of_length(
        static_cast<std::size_t>(std::ranges::partition_point(lengths, occurs) - lengths.begin()));
  };
  const std::string_view start = longest([&](std::size_t length) { return wanted.substr(0, length); });
  const std::string_view end =
      longest([&](std::size_t length) { return wanted.substr(wanted.size() - length); });
  const std::string_view part = start.size() >= end.size() ? start : end;
  return part.size() < shortest_part ? std::vector<Span>() : text.find(part);
}

std::vector<Span> near_matches(std::string_view text, std::string_view wanted) {
  if (auto found = LooseText(text, true).find(LooseText(wanted, true).text()); !found.empty()) return found;
  const LooseText words(text, false);
  const LooseText wanted_words(wanted, false);
  if (auto found = words.find(wanted_words.text()); !found.empty()) return found;
  return partial_matches(words, wanted_words.text());
}

/// Each match with some context, in the content's own bytes, so that it can be copied into a new edit.
Array show(const Document& document, Span scope, const std::vector<Span>& matches) {
  const std::string_view text = scope.in(document.text());
  const auto character_at = [&](std::size_t offset) { return offset + byte_offset(text.substr(offset), 0); };
  Array shown;
  for (const Span match : matches) {
    if (shown.size() == max_shown) break;
    const Span around{character_at(match.begin - std::min(match.begin, context_bytes)),
                      character_at(std::min(match.end + context_bytes, text.size()))};
    shown.emplace_back(Object{{"path", document.path_at(scope.begin + match.begin)},
                              {"text", shorten(around.in(text), shown_bytes)}});
  }
  return shown;
}

}  // namespace

Span find_once(const Document& document, Span scope, std::string_view wanted) {
  const std::string_view text = scope.in(document.text());
  const std::vector<Span> exact = occurrences(text, wanted, max_counted);
  if (exact.size() == 1) return {scope.begin + exact[0].begin, scope.begin + exact[0].end};
  if (!exact.empty()) {
    const std::string_view or_more = exact.size() == max_counted ? " or more" : "";
    throw Error(409, fmt::format("The text to find occurs {}{} times.", exact.size(), or_more),
                "Add the text around it, or the path of its block, so that it occurs once.")
        .with("matches", show(document, scope, exact));
  }
  const std::vector<Span> near = near_matches(text, wanted);
  throw Error(409, "The text to find does not occur.",
              near.empty() ? "Read the content again, and copy the text exactly."
                           : "Copy it exactly from one of the near matches, with its tags and entities.")
      .with("matches", show(document, scope, near));
}

}  // namespace platen::content
