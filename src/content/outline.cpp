#include "content/outline.h"

#include "base/text.h"
#include "content/delimiters.h"
#include "content/document.h"
#include "content/html.h"
#include "content/markup.h"

namespace platen::content {
namespace {

constexpr std::size_t text_bytes = 60;
/// Only the start of a block is shown, so a huge one need not be read to its end.
constexpr std::size_t sampled_bytes = 16'384;

std::string sample_of(const Block& block, std::string_view content) {
  std::string html;
  for (const Span span : block.own_html()) {
    html.append(span.in(content).substr(0, sampled_bytes)).append(" ");
    if (html.size() <= sampled_bytes) continue;
    // A tag that was cut in two would be taken for text.
    const auto last_tag = html.rfind('<');
    return html.find('>', last_tag) == std::string::npos ? html.substr(0, last_tag) : html;
  }
  return html;
}

/// The description of the first image, or the name of its file.
std::string image_in(std::string_view html) {
  for (const HtmlToken& token : read_html(html)) {
    if (token.kind != HtmlToken::Kind::start_tag || token.name != "img") continue;
    HtmlAttributes attributes = attributes_of(token);
    const std::string& source = attributes["src"];
    return attributes["alt"].empty() ? source.substr(source.rfind('/') + 1) : attributes["alt"];
  }
  return {};
}

std::string label_of(const Block& block, std::string_view content) {
  const std::string html = sample_of(block, content);
  std::string label = plain_text(html);
  if (label.empty()) label = image_in(html);
  const Json attributes = label.empty() ? block.attributes() : Json();
  if (label.empty()) label = text_of(at(attributes, "metadata", "name"));
  if (label.empty() && block.children.empty() && !is_blank(attributes)) label = dump(attributes);
  return shorten(label, text_bytes);
}

void list(const std::vector<Block>& blocks, std::string_view parent, std::string_view content, Array& rows) {
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const Block& block = blocks[index];
    const std::string path = child_path(parent, index);
    Object row{{"path", path}, {"block", block.is_freeform() ? "freeform" : short_name(block.name)}};
    if (const std::string label = label_of(block, content); !label.empty()) row["text"] = label;
    rows.emplace_back(std::move(row));
    list(block.children, path, content, rows);
  }
}

}  // namespace

Json outline(std::string_view content) {
  Array rows;
  list(Document(content).blocks(), "", content, rows);
  return rows;
}

std::string block_markup(std::string_view content, std::string_view path) {
  return std::string(Document(content).locate(path).block().whole.in(content));
}

}  // namespace platen::content
