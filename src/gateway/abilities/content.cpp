// Reading and changing a part of an item's content.
#include <fmt/format.h>

#include "changes/item.h"
#include "content/edits.h"
#include "content/outline.h"
#include "gateway/abilities/all.h"
#include "gateway/fit.h"
#include "gateway/post_types.h"
#include "gateway/rest_ability.h"

namespace platen::gateway {
namespace {

constexpr const char* item_properties = R"({
  "id": {"type": ["integer", "string"], "description": "For a template, theme//name."},
  "post_type": {"type": "string", "description": "Found if left out."}
})";

changes::Target item_of(Call& call) {
  const Json& id = at(call.input(), "id");
  const std::string name = trim(text_of(at(call.input(), "post_type")));
  return (name.empty() ? post_type_of(call, id) : find_post_type(call, name)).item(id);
}

std::string content_in(const Json& raw, const changes::Target& target) {
  if (raw.is_string()) return text_of(raw);
  throw Error(403,
              fmt::format("The raw content of {} cannot be read: it has none, or this user may not edit it.",
                          target.name()),
              "Check the id, and the user's role.");
}

Answer outline(const Ability& /*ability*/, Call& call) {
  const auto target = item_of(call);
  Answer item = read_one(call, target, {"content.raw"});
  const std::string text = content_in(at(item.message, "content", "raw"), target);
  const std::string path = text_of(at(call.input(), "path"));
  Answer answer;
  if (path.empty()) {
    answer = page_of(items_of(content::outline(text)), integer_of(at(call.input(), "page")).value_or(1));
  } else {
    answer.message = Object{{"path", path}, {"markup", content::block_markup(text, path)}};
  }
  assign(answer.beside, item.beside);
  return answer;
}

Answer edit(const Ability& /*ability*/, Call& call) {
  const auto target = item_of(call);
  const auto apply = [&](const Object& state, wordpress::Request& request) {
    request.body["content"] =
        content::apply_edits(content_in(at(state, "content"), target), items_of(at(call.input(), "edits")));
    return true;
  };
  return write_one(call,
                   {.request = {.method = "POST", .route = target.route()},
                    .prepare = apply,
                    .guards = changes::Guards::partial_edit},
                   {});
}

}  // namespace

void add_content_abilities(Abilities& abilities) {
  abilities.push_back({
      .name = "platen/edit-content",
      .group = "platen-content",
      .label = "Edit Content",
      .description = "Change some text or blocks of a post, page, template or custom item, such as a typo, "
                     "by find and replace or by block path. The rest stays as it is.",
      .effect = Effect::update,
      .capability = "edit_posts",
      .properties =
          properties_of({item_properties, fmt::format(R"({{"edits": {}}})", content::edits_schema())}),
      .required = {"id", "edits"},
      .closed = true,
      .handler = edit,
      .hints = annotations(false, false, false),
  });
  abilities.push_back({
      .name = "platen/outline-content",
      .group = "platen-content",
      .label = "Outline Content",
      .description = "The blocks of a post, page, template or custom item, with paths and short texts; or "
                     "one block's markup.",
      .effect = Effect::read,
      .capability = "edit_posts",
      .properties = properties_of({item_properties, R"({
        "path": {"type": "string", "description": "A block's path, such as 2.0."},
        "page": {"type": "integer", "minimum": 1},
        "offset": {"type": "integer", "minimum": 0, "description": "The next_offset of a cut answer."}
      })"}),
      .required = {"id"},
      .closed = true,
      .handler = outline,
  });
}

}  // namespace platen::gateway
