#include "content/blocks.h"

#include <fmt/format.h>

#include "base/error.h"
#include "content/delimiters.h"

namespace platen::content {
namespace {

using Kind = Delimiter::Kind;

class Parser {
 public:
  explicit Parser(std::string_view content) : content_(content) {}

  std::vector<Block> parse() && {
    Delimiters delimiters(content_);
    while (const auto delimiter = delimiters.next()) {
      if (delimiter->kind == Kind::malformed) continue;
      if (delimiter->kind == Kind::closer && open_.empty()) break;
      take(*delimiter);
      offset_ = delimiter->span.end;
    }
    if (open_.empty()) add_freeform({offset_, content_.size()});
    while (!open_.empty()) add_to_top(close({content_.size(), content_.size()}));
    return std::move(top_);
  }

 private:
  struct Entry {
    Block block;
    /// The HTML between the delimiter before this block and the block.
    Span leading;
  };

  void take(const Delimiter& delimiter) {
    const Span span = delimiter.span;
    if (delimiter.kind != Kind::closer) open(delimiter);
    if (delimiter.kind == Kind::opener) return;
    Entry entry = close(delimiter.kind == Kind::closer ? span : Span{span.end, span.end});
    if (open_.empty()) {
      add_to_top(std::move(entry));
    } else {
      open_.back().block.children.push_back(std::move(entry.block));
    }
  }

  void open(const Delimiter& delimiter) {
    if (open_.size() == max_block_depth) {
      throw Error(422, fmt::format("The content's blocks are nested more than {} deep.", max_block_depth),
                  "Look for blocks that are never closed, and send the whole content again without them.");
    }
    const Span span = delimiter.span;
    open_.push_back({.block = {.name = delimiter.full_name(),
                               .json = delimiter.json,
                               .is_void = delimiter.kind == Kind::void_block,
                               .whole = span,
                               .inner = {span.end, span.end}},
                     .leading = {offset_, span.begin}});
  }

  Entry close(Span closer) {
    Entry entry = std::move(open_.back());
    open_.pop_back();
    entry.block.inner.end = closer.begin;
    entry.block.whole.end = closer.end;
    return entry;
  }

  void add_to_top(Entry entry) {
    add_freeform(entry.leading);
    top_.push_back(std::move(entry.block));
  }

  void add_freeform(Span span) {
    if (!span.empty()) top_.push_back({.whole = span, .inner = span});
  }

  std::string_view content_;
  std::size_t offset_ = 0;
  std::vector<Entry> open_;
  std::vector<Block> top_;
};

}  // namespace

Json Block::attributes() const {
  return read_attributes(json);
}

std::vector<Span> Block::own_html() const {
  std::vector<Span> spans{inner};
  for (const Block& child : children) {
    spans.back().end = child.whole.begin;
    spans.push_back({child.whole.end, inner.end});
  }
  return spans;
}

std::vector<Block> parse_blocks(std::string_view content) {
  return Parser(content).parse();
}

bool has_blocks(std::string_view content) {
  Delimiters delimiters(content);
  while (const auto delimiter = delimiters.next()) {
    if (delimiter->kind == Kind::opener || delimiter->kind == Kind::void_block) return true;
  }
  return false;
}

}  // namespace platen::content
