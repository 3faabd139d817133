// The journal, and undo.
#include <fmt/format.h>

#include "changes/history.h"
#include "changes/undo.h"
#include "gateway/abilities/all.h"
#include "gateway/held_calls.h"

namespace platen::gateway {
namespace {

constexpr std::int64_t changes_per_page = 20;

changes::Search search_for(Call& call) {
  changes::Search search;  // Which finds nothing, as a Read only caller may make no change.
  if (!call.is_read_only()) {
    search =
        call.caller().is_owner ? changes::all_changes() : changes::changes_open_to(*call.site().account());
  }
  search.site_id = call.site().site().id;
  return search;
}

changes::Entry entry_with_id(Call& call, const Json& id) {
  changes::Search search = search_for(call);
  search.id = integer_of(id).value_or(0);
  const auto found = call.services().journal.find(search);
  if (!found.empty()) return found.front();
  throw Error(404,
              fmt::format("There is no change {} on this site that you may see.", shorten(text_of(id), 40)),
              fmt::format("platen-list-changes lists them. They are kept for {} days.",
                          call.services().settings.journal_days));
}

Answer list_changes(const Ability& /*ability*/, Call& call) {
  auto& journal = call.services().journal;
  if (const Json& id = at(call.input(), "id"); !id.is_null()) {
    return {.message = changes::describe_change(call.site(), journal, entry_with_id(call, id), true)};
  }
  changes::Search search = search_for(call);
  search.actor = text_of(at(call.input(), "by"));
  if (const Json& since = at(call.input(), "since"); !is_blank(since)) {
    search.since = parse_past(text_of(since));
  }
  const auto entries = journal.find(search);

  const auto page = integer_of(at(call.input(), "page")).value_or(1);
  Array rows;
  std::int64_t index = 0;
  for (const auto& entry : entries) {
    if (index++ / changes_per_page == page - 1) {
      rows.emplace_back(changes::describe_change(call.site(), journal, entry, false));
    }
  }
  return {
      .message = std::move(rows),
      .beside = {
          {"total", index}, {"page", page}, {"pages", (index + changes_per_page - 1) / changes_per_page}}};
}

Answer undo(const Ability& ability, Call& call) {
  if (!call.change().options().if_version.empty()) {
    throw gate::Refusal::invalid_input(ability.name, "undo takes no if_version.");
  }
  Json ids = at(call.input(), "change_id");
  coerce(Object{{"type", "array"}}, ids);
  std::vector<changes::Entry> entries;
  for (const auto& id : united({}, texts_of(ids))) entries.push_back(entry_with_id(call, Json(id)));
  Answer answer{.message = changes::undo(call.change(), entries, is_true(at(call.input(), "force")))};
  if (entries.size() > 1) call.change().report().version.clear();
  return answer;
}

}  // namespace

void add_change_abilities(Abilities& abilities) {
  abilities.push_back({
      .name = "platen/list-changes",
      .group = "platen-changes",
      .label = "List Changes",
      .description = "The history of writes: who changed what and when, or with id one change and its diff.",
      .effect = Effect::read,
      .properties = R"({
        "id": {"type": "integer"},
        "since": {"type": "string", "description": "Such as 2h, or 2026-01-31T09:30Z."},
        "by": {"type": "string", "description": "Only this caller's."},
        "page": {"type": "integer", "minimum": 1}
      })",
      .closed = true,
      .handler = list_changes,
  });
  abilities.push_back({
      .name = "platen/undo-change",
      .group = "platen-changes",
      .label = "Undo Change",
      .description = "Revert one write or several, newest first, and restore what they deleted.",
      .effect = Effect::update,
      .capability = "edit_posts",
      .properties = R"({
        "change_id": {"type": ["integer", "array", "string"], "maxItems": 5000,
                      "description": "One id, or a list of them."},
        "force": {"type": "boolean", "description": "Overwrite later edits of the same fields."}
      })",
      .required = {"change_id"},
      .closed = true,
      .handler = undo,
      .hints = annotations(false, true, false),
  });
  abilities.push_back({
      .name = "platen/wait-for-approval",
      .group = "platen-changes",
      .label = "Wait for Approval",
      .description = "Wait up to 45 s for a person to decide a held call, and get its answer. For callers "
                     "who must ask first.",
      .effect = Effect::read,
      .properties = R"({"id": {"type": "integer", "description": "The approval_id."}})",
      .required = {"id"},
      .closed = true,
      .handler = [](const Ability&,
                    Call& call) { return await_held_call(call, at(call.input(), "id").as_int64()); },
      .only_asks_first = true,
  });
}

}  // namespace platen::gateway
