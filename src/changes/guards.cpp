#include "changes/guards.h"

#include <fmt/format.h>

#include "changes/item.h"
#include "changes/state.h"
#include "content/blocks.h"

namespace platen::changes {
namespace {

constexpr std::size_t guarded_characters = 2000;
/// Text shorter than this, as JSON, fits in any answer.
constexpr std::size_t never_cut_bytes = 20'000;
constexpr std::size_t ending_bytes = 40;

bool ends_at_a_cut(const std::string& old_text, const std::string& new_text) {
  if (dump(Json(old_text)).size() < never_cut_bytes) return false;
  const auto ending = [](std::string_view text) {
    text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
    return text.substr(text.size() - std::min(text.size(), ending_bytes));
  };
  const auto distance = [&](std::size_t size) {
    return std::max(size, new_text.size()) - std::min(size, new_text.size());
  };
  const std::string_view old_view = old_text;
  // In text that repeats itself the true end can look like a cut, so there the length decides.
  const bool ends_like_whole = ending(old_text) == ending(new_text);
  for (auto cut = byte_offset(old_view, cut_step); cut < old_view.size();
       cut += byte_offset(old_view.substr(cut), cut_step)) {
    if (ending(old_view.substr(0, cut)) == ending(new_text) &&
        (!ends_like_whole || distance(cut) < std::min(ending_bytes, distance(old_view.size())))) {
      return true;
    }
  }
  return false;
}

std::string sign_of_wipe(const std::string& old_text, const std::string& new_text) {
  const auto old_length = count_characters(old_text);
  const auto new_length = count_characters(new_text);
  if (old_length <= guarded_characters || old_text == new_text) return "";
  if (new_length * 2 < old_length) {
    return fmt::format("shrinks it from {} to {} characters", old_length, new_length);
  }
  if (content::has_blocks(old_text) && !content::has_blocks(new_text)) return "loses all its block markup";
  if (ends_at_a_cut(old_text, new_text)) return "ends where a cut read ended, so the rest would be lost";
  return "";
}

}  // namespace

void refuse_other_id(const Target& target, const wordpress::Request& request) {
  for (const Object* parameters : {&request.query, &request.body}) {
    const Json& id = at(*parameters, "id");
    if (target.item.empty() || id.is_null() || text_of(id) == target.item) continue;
    throw Error(400,
                fmt::format("The route is for {}, but the id parameter names another item.", target.name()),
                "Leave id out of the data.");
  }
}

void require_version(const Target& target, const Object& state, const std::string& version) {
  if (!target.is_item()) {
    throw Error(400, "Not written: if_version applies to one existing item, and this write is not to one.",
                "Leave if_version out.");
  }
  if (version_of(state) == version) return;
  throw Error(
      409, fmt::format("Not written: {} has changed since version {}.", target.name(), shorten(version, 40)),
      "Read it again, and make your change on what it holds now.");
}

void refuse_wipe(const Kind& kind, const Object& before, const Object& sent) {
  const bool is_product = kind.name == "product";
  const char* field = is_product ? "description" : "content";
  if (!at(sent, field).is_string()) return;
  const std::string sign = sign_of_wipe(text_of(at(before, field)), text_of(at(sent, field)));
  if (sign.empty()) return;
  throw Error(
      409, fmt::format("Not written: this replaces the whole {} and {}.", field, sign),
      fmt::format("To change a part, use platen-edit-content{}. To replace it all, add replace_all: true.",
                  is_product ? " with post_type product" : ""));
}

void refuse_builder_content(const Json& post, const Object& sent) {
  const std::string builder = builder_of(post);
  if (builder.empty() || at(sent, "content").is_null() || at(sent, "content") == at(post, "content", "raw")) {
    return;
  }
  throw Error(
      409, "Not written: " + builder_notice(builder),
      fmt::format("Edit it in {}. Its title, status and other fields can still be changed here.", builder));
}

std::string builder_notice(const std::string& builder) {
  return builder +
         " draws this page from its own data, so changing content would not change what visitors see.";
}

}  // namespace platen::changes
