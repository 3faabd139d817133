#include "base/text.h"

#include <boost/algorithm/string/replace.hpp>
#include <dtl/dtl.hpp>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <memory>

namespace platen {
namespace {

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// Every answer passes through here, so it takes eight bytes at a time.
bool is_ascii(std::string_view text) {
  std::uint64_t seen = 0;
  for (; text.size() >= sizeof seen; text.remove_prefix(sizeof seen)) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof word);
    seen |= word;
  }
  for (const char byte : text) seen |= static_cast<unsigned char>(byte);
  return (seen & 0x8080808080808080U) == 0;
}

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string map_unicode(std::string_view text, unsigned options) {
  const std::string valid = valid_utf8(std::string(text));
  utf8proc_uint8_t* mapped = nullptr;
  const auto size = utf8proc_map(bytes_of(valid), std::ssize(valid), &mapped,
                                 static_cast<utf8proc_option_t>(options | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, &std::free);
  if (size < 0) throw std::runtime_error(utf8proc_errmsg(size));
  return {reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(size)};
}

}  // namespace

std::string trim(std::string_view text, std::string_view characters) {
  const auto first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(characters) - first + 1));
}

std::string_view without_bom(std::string_view text) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  return text.starts_with(bom) ? text.substr(bom.size()) : text;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& byte : result) byte = static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
  return result;
}

std::string fold(std::string_view text) {
  return is_ascii(text) ? lower(text) : map_unicode(text, UTF8PROC_CASEFOLD);
}

std::string slugify(std::string_view text) {
  std::string plain = map_unicode(text, UTF8PROC_CASEFOLD | UTF8PROC_COMPAT | UTF8PROC_STRIPMARK);
  std::ranges::replace_if(plain, [](unsigned char byte) { return std::isalnum(byte) == 0; }, ' ');
  return join(split(plain, " "), "-");
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool contains(const Strings& texts, std::string_view text) {
  return std::ranges::find(texts, text) != texts.end();
}

bool contains(std::initializer_list<std::string_view> texts, std::string_view text) {
  return std::ranges::find(texts, text) != texts.end();
}

Strings united(Strings texts, const Strings& more) {
  for (const auto& text : more) {
    if (!contains(texts, text)) texts.push_back(text);
  }
  return texts;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings parts;
  for (std::size_t start = 0; start < text.size();) {
    const auto end = std::min(text.find_first_of(separators, start), text.size());
    if (auto part = trim(text.substr(start, end - start)); !part.empty()) parts.push_back(std::move(part));
    start = end + 1;
  }
  return parts;
}

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  boost::algorithm::replace_all(text, from, to);
  return text;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string valid_utf8(std::string text) {
  if (is_ascii(text)) return text;
  std::string repaired;
  std::size_t copied = 0;
  for (std::size_t index = 0; index < text.size();) {
    if (static_cast<unsigned char>(text[index]) < 0x80) {
      ++index;
      continue;
    }
    utf8proc_int32_t character = 0;
    const auto rest = std::string_view(text).substr(index);
    const auto size = utf8proc_iterate(bytes_of(rest), std::ssize(rest), &character);
    if (size > 0) {
      index += static_cast<std::size_t>(size);
    } else {
      repaired.append(text, copied, index - copied).append("\uFFFD");
      copied = ++index;
    }
  }
  if (copied == 0) return text;
  return repaired.append(text, copied);
}

bool is_text(const std::string& bytes) {
  return bytes.find('\0') == std::string::npos && valid_utf8(bytes) == bytes;
}

std::size_t count_characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

std::size_t byte_offset(std::string_view text, std::size_t characters) {
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (!continues_character(text[index]) && characters-- == 0) return index;
  }
  return text.size();
}

std::string shorten(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && continues_character(text[bytes])) --bytes;
  return std::string(text.substr(0, bytes)) + "…";
}

Strings nearest(std::string_view text, const Strings& candidates, std::size_t count) {
  constexpr std::size_t longest_compared = 100;
  const std::string wanted = fold(text.substr(0, longest_compared));
  std::vector<std::pair<double, std::string>> ranked;
  for (const auto& candidate : candidates) {
    dtl::Diff<char, std::string> diff(wanted, fold(candidate));
    diff.onOnlyEditDistance();
    diff.compose();
    const auto length = static_cast<double>(wanted.size() + candidate.size() + 1);
    const double unlike = static_cast<double>(diff.getEditDistance()) / length;
    if (unlike <= 0.4) ranked.emplace_back(unlike, candidate);
  }
  std::ranges::sort(ranked);
  Strings names;
  for (auto& [unlike, name] : ranked) {
    if (names.size() < count) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace platen
