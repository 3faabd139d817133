// The input is a line with a list of edits, and then a post's content.
#include "content/blocks.h"

#include "base/text.h"
#include "content/edits.h"
#include "content/faults.h"
#include "content/html.h"
#include "content/markup.h"
#include "content/outline.h"
#include "fuzz/fuzz.h"

namespace platen::fuzz {
namespace {

using namespace content;

void check_spans(const std::vector<Block>& blocks, std::size_t size) {
  for (const Block& block : blocks) {
    require(block.whole.begin <= block.inner.begin && block.inner.begin <= block.inner.end &&
                block.inner.end <= block.whole.end && block.whole.end <= size,
            "a block lies within the content");
    for (const Span& html : block.own_html()) require(html.begin <= html.end, "children are in order");
    check_spans(block.children, size);
  }
}

void check_html(std::string_view text) {
  std::string sources;
  for (const HtmlToken& token : read_html(text)) {
    sources += token.source;
    if (token.kind == HtmlToken::Kind::start_tag) attributes_of(token);
  }
  require(sources == text, "the tokens add up to the text");
  require(!contains(plain_text(text), "\n"), "plain text is one line");
}

void check_edits(const std::string& text, const Array& edits) {
  const auto edited = unless_refused([&] { return apply_edits(text, edits); });
  if (!edited) return;
  require(valid_utf8(*edited) == *edited, "an edit cuts no character");
  require(find_faults(*edited).count <= find_faults(text).count, "an edit breaks no block");
  require(same_markup(text, *edited) == markup_difference(text, *edited).empty(), "a difference is named");
}

}  // namespace

void examine(std::string_view input) {
  // Both reach Platen in JSON, which is UTF-8.
  const auto [edits, rest] = first_line_of(input);
  const std::string text = valid_utf8(std::string(rest));
  check_html(text);
  const auto blocks = unless_refused([&] { return parse_blocks(text); });
  if (!blocks) return;
  check_spans(*blocks, text.size());
  require(same_markup(text, text), "markup is the same as itself");
  if (const Json rows = outline(text); !items_of(rows).empty()) {
    require(contains(text, block_markup(text, text_of(at(items_of(rows).back(), "path")))),
            "a path of the outline leads to a part of the content");
  }
  if (const auto list = try_parse_json(edits)) check_edits(text, items_of(*list));
}

}  // namespace platen::fuzz
