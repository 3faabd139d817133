// UTF-8 text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace platen {

using Strings = std::vector<std::string>;

std::string trim(std::string_view text, std::string_view characters = " \t\r\n");
std::string_view without_bom(std::string_view text);
/// Changes ASCII letters only, as protocols do.
std::string lower(std::string_view text);
/// Unicode case folding, for comparing what people type.
std::string fold(std::string_view text);
/// Lower-case ASCII letters and digits joined by single dashes, with accents removed.
std::string slugify(std::string_view text);

bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& texts, std::string_view text);
bool contains(std::initializer_list<std::string_view> texts, std::string_view text);
/// The first list, and then what the second adds to it.
Strings united(Strings texts, const Strings& more);
/// The trimmed parts between any of the separators, without empty ones.
Strings split(std::string_view text, std::string_view separators);
std::string join(const Strings& parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::optional<std::int64_t> parse_integer(std::string_view text);

/// The text with U+FFFD in place of each byte that is not UTF-8.
std::string valid_utf8(std::string text);
/// Whether the bytes are UTF-8 without a null character.
bool is_text(const std::string& bytes);
std::size_t count_characters(std::string_view text);
/// The number of bytes that the first `characters` characters take.
std::size_t byte_offset(std::string_view text, std::size_t characters);
/// At most `bytes` bytes, cut between characters, with an ellipsis added if any were left out.
std::string shorten(std::string_view text, std::size_t bytes);

/// Up to `count` of the candidates that look most like `text`, the nearest first.
Strings nearest(std::string_view text, const Strings& candidates, std::size_t count);

}  // namespace platen
