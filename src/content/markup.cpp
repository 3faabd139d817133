#include "content/markup.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "content/delimiters.h"
#include "content/html.h"

namespace platen::content {
namespace {

using Kind = HtmlToken::Kind;

/// A piece of HTML, or one end of a block. A void block has both ends, since WordPress writes any block
/// with nothing inside it that way.
struct Part {
  HtmlToken token;
  std::optional<Delimiter> delimiter;
};
using Parts = std::vector<Part>;

void add_html(std::string_view html, Parts& parts) {
  for (HtmlToken& token : read_html(html)) parts.push_back({std::move(token)});
}

std::string_view without_outer_space(std::string_view text) {
  return Span{0, text.size()}.trimmed(text).in(text);
}

Parts html_parts(std::string_view html) {
  Parts parts;
  add_html(without_outer_space(html), parts);
  return parts;
}

Parts parts_of(std::string_view markup) {
  using enum Delimiter::Kind;
  markup = without_outer_space(markup);
  Parts parts;
  std::size_t taken = 0;
  Delimiters delimiters(markup);
  while (const auto delimiter = delimiters.next()) {
    if (delimiter->kind == malformed) continue;
    add_html(Span{taken, delimiter->span.begin}.in(markup), parts);
    const std::string name = fmt::format("wp:{}", short_name(delimiter->name));
    const std::string_view source = delimiter->span.in(markup);
    if (delimiter->kind != closer) parts.push_back({{Kind::start_tag, source, name}, delimiter});
    if (delimiter->kind != opener) parts.push_back({{Kind::end_tag, source, name}, delimiter});
    taken = delimiter->span.end;
  }
  add_html(markup.substr(taken), parts);
  return parts;
}

/// What a text, comment or piece of code says.
std::string wording_of(const HtmlToken& token) {
  const std::string text = replace_all(replace_all(std::string(token.source), "\r\n", "\n"), "\r", "\n");
  return token.kind == Kind::code ? text : decode_entities(text);
}

std::string tidy_style(std::string style) {
  static const RE2 spaces(R"(\s+)");
  static const RE2 around_punctuation(" ?([:,]) ?");
  RE2::GlobalReplace(&style, spaces, " ");
  RE2::GlobalReplace(&style, around_punctuation, R"(\1)");
  return join(split(style, ";"), ";");
}

std::set<std::string> words_of(std::string_view text) {
  const Strings words = split(text, white_space);
  return {words.begin(), words.end()};
}

bool same_attribute(const std::string& name, const std::string& sent, const std::string& stored) {
  if (name == "style") return tidy_style(sent) == tidy_style(stored);
  if (name != "rel") return sent == stored;
  auto wanted = words_of(sent);
  const auto kept = words_of(stored);
  if (kept.contains("noopener")) wanted.insert("noopener");
  return wanted == kept;
}

/// The name of the first attribute that was removed, changed or added.
std::optional<std::string> changed_attribute(const HtmlToken& sent, const HtmlToken& stored) {
  HtmlAttributes before = attributes_of(sent);
  HtmlAttributes after = attributes_of(stored);
  // These two mean the same whether they are empty or absent.
  for (const char* name : {"rel", "style"}) {
    before.try_emplace(name);
    after.try_emplace(name);
  }
  for (const auto& [name, value] : before) {
    const auto kept = after.extract(name);
    if (!kept || !same_attribute(name, value, kept.mapped())) return name;
  }
  if (after.empty()) return std::nullopt;
  return after.begin()->first;
}

bool same_part(const Part& sent, const Part& stored);

/// PHP has one type for lists and objects, so {} comes back as [], and {"0":1} as [1].
Object as_php_array(const Json& value) {
  Object members = members_of(value);
  for (const Json& item : items_of(value)) members.emplace(std::to_string(members.size()), item);
  return members;
}

bool same_value(const Json& sent, const Json& stored) {
  if (sent.is_string() && stored.is_string()) {
    // WordPress passes each string in a block's attributes through its HTML filter.
    return sent == stored ||
           std::ranges::equal(html_parts(sent.get_string()), html_parts(stored.get_string()), same_part);
  }
  if (sent.is_double() || stored.is_double()) {
    return sent.is_number() && stored.is_number() && sent.to_number<double>() == stored.to_number<double>();
  }
  if (!sent.is_structured() || !stored.is_structured()) return sent == stored;
  const Object before = as_php_array(sent);
  const Object after = as_php_array(stored);
  return before.size() == after.size() && std::ranges::all_of(before, [&](const auto& member) {
           return after.contains(member.key()) && same_value(member.value(), after.at(member.key()));
         });
}

bool same_part(const Part& sent, const Part& stored) {
  const HtmlToken& before = sent.token;
  const HtmlToken& after = stored.token;
  if (before.kind != after.kind || before.name != after.name) return false;
  if (sent.delimiter.has_value() != stored.delimiter.has_value()) return false;
  if (before.source == after.source || before.kind == Kind::end_tag) return true;
  if (sent.delimiter) {
    const Json attributes = read_attributes(sent.delimiter->json);
    if (attributes.is_null()) return sent.delimiter->json == stored.delimiter->json;
    return same_value(attributes, read_attributes(stored.delimiter->json));
  }
  if (before.kind == Kind::start_tag) return !changed_attribute(before, after);
  return wording_of(before) == wording_of(after);
}

constexpr std::size_t quoted_bytes = 60;

/// The elements and blocks of which fewer were stored than sent, in the order in which they were sent.
Strings removed_elements(const Parts& sent, const Parts& stored) {
  constexpr std::size_t max_named = 6;
  std::map<std::string, std::ptrdiff_t> lost;
  for (const Part& part : sent) lost[part.token.name] += part.token.kind == Kind::start_tag ? 1 : 0;
  for (const Part& part : stored) lost[part.token.name] -= part.token.kind == Kind::start_tag ? 1 : 0;
  Strings names;
  for (const Part& part : sent) {
    if (std::exchange(lost[part.token.name], 0) <= 0 || names.size() == max_named) continue;
    const std::string name = shorten(part.token.name, quoted_bytes);
    names.push_back(part.delimiter ? name : fmt::format("<{}>", name));
  }
  return names;
}

/// Quotes both texts from shortly before the first byte in which they differ.
std::string contrast(std::string_view sent, std::string_view stored) {
  constexpr std::size_t lead_characters = 20;
  const auto common = static_cast<std::size_t>(std::ranges::mismatch(sent, stored).in1 - sent.begin());
  const std::size_t characters = count_characters(sent.substr(0, common));
  const std::size_t start = byte_offset(sent, characters - std::min(characters, lead_characters));
  const auto quote = [&](std::string_view text) {
    if (text.empty()) return std::string("nothing");
    return fmt::format("\"{}{}\"", start > 0 ? "…" : "",
                       shorten(text.substr(std::min(start, common)), quoted_bytes));
  };
  return fmt::format("WordPress stored {} in place of {}.", quote(stored), quote(sent));
}

std::string describe(const Part& sent, const Part& stored) {
  const HtmlToken& before = sent.token;
  const HtmlToken& after = stored.token;
  if (before.kind != Kind::start_tag || after.kind != Kind::start_tag || before.name != after.name) {
    return contrast(wording_of(before), wording_of(after));
  }
  const std::string name = shorten(before.name, quoted_bytes);
  if (sent.delimiter && stored.delimiter) {
    const Json attributes = read_attributes(sent.delimiter->json);
    if (!attributes.is_null())
      return contrast(dump(attributes), dump(read_attributes(stored.delimiter->json)));
    return fmt::format("WordPress dropped the attributes of {}, which are not valid JSON.", name);
  }
  const auto attribute = sent.delimiter || stored.delimiter ? std::nullopt : changed_attribute(before, after);
  if (!attribute) return contrast(before.source, after.source);
  std::string_view verb = "changed";
  if (!attributes_of(before).contains(*attribute)) verb = "added";
  if (!attributes_of(after).contains(*attribute)) verb = "removed";
  return fmt::format("WordPress {} the {} attribute of <{}>.", verb, shorten(*attribute, quoted_bytes), name);
}

}  // namespace

bool same_markup(std::string_view sent, std::string_view stored) {
  return sent == stored || std::ranges::equal(parts_of(sent), parts_of(stored), same_part);
}

std::string markup_difference(std::string_view sent, std::string_view stored) {
  const Parts before = parts_of(sent);
  const Parts after = parts_of(stored);
  const auto [first, second] = std::ranges::mismatch(before, after, same_part);
  if (first == before.end() && second == after.end()) return {};
  if (const Strings removed = removed_elements(before, after); !removed.empty()) {
    return fmt::format("WordPress removed {}.", join(removed, ", "));
  }
  return describe(first == before.end() ? Part() : *first, second == after.end() ? Part() : *second);
}

}  // namespace platen::content
