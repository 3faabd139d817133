#include "content/html.h"

#include <fmt/format.h>
#include <gumbo.h>
#include <re2/re2.h>

#include <cctype>
#include <memory>
#include <span>

#include "base/text.h"
#include "content/span.h"

namespace platen::content {
namespace {

using Kind = HtmlToken::Kind;
constexpr auto none = std::string_view::npos;

/// Gumbo compares each attribute of a tag with all before it, so it is given no more than this many.
constexpr std::size_t max_attributes = 1'000;

struct TagEnd {
  /// Past the `>` if the tag is complete, and otherwise where reading stopped.
  std::size_t offset = 0;
  bool complete = false;
  /// At least the number of attributes.
  std::size_t words = 0;
};

TagEnd end_of_tag(std::string_view html, std::size_t begin) {
  TagEnd end{.offset = begin + 1};
  for (bool after_equals = false; end.offset < html.size() && html[end.offset] != '<' && !end.complete;) {
    const char byte = html[end.offset++];
    const bool is_space = white_space.find(byte) != none;
    const bool is_quote = byte == '"' || byte == '\'';
    if (is_quote && after_equals) {
      if (const auto closing = html.find(byte, end.offset); closing != none) end.offset = closing + 1;
    }
    if (is_space || is_quote || byte == '/') ++end.words;
    after_equals = byte == '=' || (after_equals && is_space);
    end.complete = byte == '>';
  }
  return end;
}

class Reader {
 public:
  explicit Reader(std::string_view html) : html_(html) {}

  std::vector<HtmlToken> read() && {
    for (auto offset = html_.find('<'); offset != none;) offset = html_.find('<', read_at(offset));
    add(Kind::text, {taken_, html_.size()});
    return std::move(tokens_);
  }

 private:
  /// Returns where to look for the next `<`. It never goes back, which keeps the time linear.
  std::size_t read_at(std::size_t begin) {
    if (html_.substr(begin).starts_with("<!--")) {
      const auto end = html_.find("-->", begin + 2);
      add_after_text(Kind::comment, {begin, end == none ? html_.size() : end + 3});
      return taken_;
    }
    const bool closes = html_.substr(begin).starts_with("</");
    const std::string_view rest = html_.substr(begin + (closes ? 2 : 1));
    if (rest.empty() || std::isalpha(static_cast<unsigned char>(rest[0])) == 0) return begin + 1;
    const TagEnd end = end_of_tag(html_, begin);
    if (!end.complete) return end.offset;

    const std::string name = lower(rest.substr(0, rest.find_first_of(" \t\n\f\r/>")));
    add_after_text(closes ? Kind::end_tag : Kind::start_tag, {begin, end.offset}, name);
    if (!closes && (name == "script" || name == "style")) add(Kind::code, {taken_, end_of_code(name)});
    return taken_;
  }

  std::size_t end_of_code(const std::string& name) const {
    for (auto offset = html_.find("</", taken_); offset != none; offset = html_.find("</", offset + 2)) {
      if (lower(html_.substr(offset + 2, name.size())) == name) return offset;
    }
    return html_.size();
  }

  void add_after_text(Kind kind, Span span, std::string name = {}) {
    add(Kind::text, {taken_, span.begin});
    add(kind, span, std::move(name));
  }

  void add(Kind kind, Span span, std::string name = {}) {
    if (!span.empty()) tokens_.push_back({kind, span.in(html_), std::move(name)});
    taken_ = span.end;
  }

  std::string_view html_;
  std::size_t taken_ = 0;
  std::vector<HtmlToken> tokens_;
};

/// Has Gumbo read what follows the name in a start tag, up to and with the `>`.
HtmlAttributes parse_attributes(std::string_view source) {
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  const std::string tag = fmt::format("<html {}", source);
  const auto destroy = [&](GumboOutput* output) { gumbo_destroy_output(&options, output); };
  const std::unique_ptr<GumboOutput, decltype(destroy)> output(
      gumbo_parse_with_options(&options, tag.data(), tag.size()), destroy);

  HtmlAttributes attributes;
  const GumboVector& found = output->root->v.element.attributes;
  for (const void* item : std::span(found.data, found.length)) {
    const auto* attribute = static_cast<const GumboAttribute*>(item);
    attributes.emplace(attribute->name, attribute->value);
  }
  return attributes;
}

}  // namespace

std::vector<HtmlToken> read_html(std::string_view html) {
  return Reader(html).read();
}

HtmlAttributes attributes_of(const HtmlToken& tag) {
  const std::string_view source = tag.source.substr(1 + tag.name.size());
  if (source == ">") return {};
  // Odd quoting can make Gumbo end a tag early and build a tree of the rest, unless that has no tags.
  if (end_of_tag(tag.source, 0).words <= max_attributes) {
    return parse_attributes(replace_all(std::string(source), "<", "&lt;"));
  }
  return {{"attributes", std::string(source)}};
}

std::optional<Entity> read_entity(std::string_view text) {
  static const RE2 form("(&(?:[A-Za-z][A-Za-z0-9]{1,31}|#0{0,8}[0-9]{1,7}|#[xX]0{0,8}[0-9A-Fa-f]{1,6});)");
  re2::StringPiece rest(text.data(), text.size());
  std::string source;
  if (!RE2::Consume(&rest, form, &source)) return std::nullopt;

  // A text repeats a few entities, and each call of Gumbo takes microseconds.
  constexpr std::size_t max_remembered = 256;
  thread_local std::map<std::string, std::string> remembered;
  auto found = remembered.find(source);
  if (found == remembered.end()) {
    if (remembered.size() == max_remembered) remembered.clear();
    found = remembered.emplace(source, parse_attributes(fmt::format("a=\"{}\">", source))["a"]).first;
  }
  if (found->second == source) return std::nullopt;
  return Entity{source.size(), found->second};
}

}  // namespace platen::content
