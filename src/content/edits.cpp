#include "content/edits.h"

#include <fmt/format.h>

#include "base/error.h"
#include "content/delimiters.h"
#include "content/document.h"
#include "content/edit.h"
#include "content/faults.h"
#include "content/placement.h"
#include "content/search.h"
#include "content/splices.h"

namespace platen::content {
namespace {

using Splices = std::vector<Splice>;

/// A JSON merge patch (RFC 7396).
Object merged(Object target, const Object& patch) {
  for (const auto& [key, value] : patch) {
    if (value.is_null()) {
      target.stable_erase(key);
    } else if (value.is_object()) {
      Object inner = merged(members_of(at(target, key)), value.get_object());
      target[key] = std::move(inner);
    } else {
      target[key] = value;
    }
  }
  return target;
}

Splice with_attributes(const Block& block, const Object& patch) {
  if (block.is_freeform()) {
    throw Error(400, "Freeform HTML has no block attributes.",
                "Use find and replace, or replace it with a block.");
  }
  const Json attributes = block.attributes();
  if (attributes.is_null()) {
    throw Error(400, "The block's present attributes are not valid JSON.", "Replace the block.");
  }
  return {block.opener(), write_opener(block.name, merged(members_of(attributes), patch), block.is_void)};
}

Splices plan(const Document& document, const Edit& edit) {
  const auto block_at = [&](const std::optional<std::string>& path) {
    return path ? &document.locate(*path).block() : nullptr;
  };
  if (edit.kind == Edit::Kind::find) {
    const Span scope = edit.path ? block_at(edit.path)->whole : Span{0, document.text().size()};
    return {{find_once(document, scope, edit.find), edit.text}};
  }
  if (edit.kind == Edit::Kind::insert)
    return {insertion(document, block_at(edit.path), edit.position, edit.text)};

  const Located located = document.locate(edit.path.value());
  const Block& block = located.block();
  if (edit.kind == Edit::Kind::replace) return {{block.whole, edit.text}};
  if (edit.kind == Edit::Kind::set_attributes) return {with_attributes(block, edit.attributes)};
  if (edit.kind == Edit::Kind::remove) return {removal(document, located)};

  Splice arrival =
      insertion(document, block_at(edit.to), edit.position, std::string(block.whole.in(document.text())));
  const bool adjoins = arrival.span.begin == block.whole.begin || arrival.span.begin == block.whole.end;
  // A block that stays where it is needs no new blank line.
  if (adjoins && (edit.to == edit.path || located.siblings.size() == 1)) return {{block.whole, arrival.text}};
  return {removal(document, located), std::move(arrival)};
}

Error naming_edit(std::size_t index, const Error& error) {
  return Error(error.status(), fmt::format("edits[{}]: {}", index, error.what()), error.hint())
      .with(error.details());
}

/// Content that is broken already may be edited, and so mended, but not made worse. The edits are judged
/// together, because one may open a block that another closes.
void check_structure(std::string_view content, std::string_view result, const Splices& splices) {
  const Faults after = find_faults(result);
  if (after.count == 0) return;
  const std::size_t before = find_faults(content).count;
  if (after.count <= before) return;

  // The edit to name is the one after which the content is never again as sound as it was.
  std::size_t culprit = splices.back().edit;
  for (Splices earlier = splices; culprit > 0; --culprit) {
    std::erase_if(earlier, [&](const Splice& splice) { return splice.edit >= culprit; });
    if (find_faults(apply_splices(content, earlier)).count <= before) break;
  }
  const std::string cause = before == 0 ? after.cause : "it adds a fault to those that the content has";
  const std::string remedy =
      before == 0 ? after.remedy : "Keep block comments in pairs, and their JSON valid.";
  throw naming_edit(culprit, Error(400, fmt::format("This would break the blocks: {}.", cause), remedy));
}

}  // namespace

std::string apply_edits(std::string_view content, const Array& edits) {
  if (edits.empty() || edits.size() > max_edits) {
    throw Error(400, fmt::format("There are {} edits.", edits.size()),
                fmt::format("Send from 1 to {} in one call.", max_edits));
  }
  const Document document(content);
  Splices splices;
  for (std::size_t index = 0; index < edits.size(); ++index) {
    try {
      for (Splice& splice : plan(document, read_edit(edits[index]))) {
        splice.edit = index;
        splices.push_back(std::move(splice));
      }
    } catch (const Error& error) {
      throw naming_edit(index, error);
    }
  }
  std::string result = apply_splices(content, splices);
  check_structure(content, result, splices);
  return result;
}

}  // namespace platen::content
