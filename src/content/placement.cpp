#include "content/placement.h"

#include <fmt/format.h>

#include <set>

#include "base/error.h"
#include "content/delimiters.h"
#include "content/html.h"

namespace platen::content {
namespace {

using enum Splice::Gap;
using Kind = HtmlToken::Kind;

Splice at_edge(Span neighbour, bool in_front, std::string markup) {
  const std::size_t offset = in_front ? neighbour.begin : neighbour.end;
  if (neighbour.empty()) return {{offset, offset}, std::move(markup), add_between};
  return {{offset, offset}, std::move(markup), in_front ? add_after : add_before};
}

bool is_wrapper(const HtmlToken& tag) {
  static const std::set<std::string_view> names{"article", "aside", "blockquote", "div", "footer",  "form",
                                                "header",  "main",  "nav",        "ol",  "section", "ul"};
  // Spacers and backgrounds are empty too, but hidden from readers.
  return tag.kind == Kind::start_tag && names.contains(tag.name) &&
         !attributes_of(tag).contains("aria-hidden");
}

/// Where a block's first child belongs. The markup does not say, so this takes its last empty wrapper, or
/// the end of an element that holds blocks after its own text.
std::optional<std::size_t> room_for_children(const Block& block, std::string_view content) {
  if (block.is_freeform() || block.is_void) return std::nullopt;
  if (block.inner.trimmed(content).empty()) return block.inner.end;
  std::optional<std::size_t> room;
  std::size_t offset = block.inner.begin;
  bool in_empty_wrapper = false;
  for (const HtmlToken& token : read_html(block.inner.in(content))) {
    const bool follows_text = (block.name == "core/list-item" && token.name == "li") ||
                              (block.name == "core/details" && token.name == "details");
    if (token.kind == Kind::end_tag && (in_empty_wrapper || follows_text)) room = offset;
    const Span span{offset, offset + token.source.size()};
    if (!span.trimmed(content).empty()) in_empty_wrapper = is_wrapper(token);
    offset = span.end;
  }
  return room;
}

}  // namespace

Splice insertion(const Document& document, const Block* anchor, Position position, std::string markup) {
  const std::string_view content = document.text();
  const bool in_front = position == Position::before || position == Position::start;
  if (anchor == nullptr)
    return at_edge(Span{0, content.size()}.trimmed(content), in_front, std::move(markup));
  if (position == Position::before || position == Position::after) {
    return at_edge(anchor->whole, in_front, std::move(markup));
  }
  if (const auto& children = anchor->children; !children.empty()) {
    return at_edge((in_front ? children.front() : children.back()).whole, in_front, std::move(markup));
  }
  if (const auto room = room_for_children(*anchor, content)) {
    return at_edge({*room, *room}, in_front, std::move(markup));
  }
  throw Error(400,
              fmt::format("The {} block has no place for blocks inside it.",
                          anchor->is_freeform() ? "freeform" : short_name(anchor->name)),
              R"(Use the position "before" or "after", or replace the block.)");
}

Splice removal(const Document& document, const Located& located) {
  const auto& [siblings, index] = located;
  const Span span = located.block().whole;
  const auto is_gap = [&](std::size_t begin, std::size_t end) {
    return begin < end && Span{begin, end}.trimmed(document.text()).empty();
  };
  const bool is_first = index == 0;
  const bool is_last = index + 1 == siblings.size();
  const bool gap_before = !is_first && is_gap(siblings[index - 1].whole.end, span.begin);
  const bool gap_after = !is_last && is_gap(span.end, siblings[index + 1].whole.begin);
  if (gap_after && (gap_before || is_first)) return {.span = span, .gap = drop_after};
  return {.span = span, .gap = gap_before && is_last ? drop_before : keep};
}

}  // namespace platen::content
