// The journal, which has the gateway's changes to content and the panel's changes to files.
#include <fmt/format.h>

#include "changes/history.h"
#include "changes/undo.h"
#include "gate/gate.h"
#include "hosting/file_changes.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using changes::Entry;

changes::Listing listing_for(const Call& call) {
  changes::Listing listing;
  const std::string slug = call.text("siteSlug");
  for (const sites::Site& site : gate::sites_reached_by(call.caller(), call.services().gate)) {
    if (slug.empty() || site.slug == slug) listing.site_ids.push_back(site.id);
  }
  return listing;
}

Entry entry_for(const Call& call) {
  changes::Listing listing = listing_for(call);
  listing.id = call.number("id");
  const auto found = call.platform().journal.list(listing);
  if (!found.empty()) return found.front();
  throw Error(404, fmt::format("There is no change {}.", call.text("id")), "GET /api/changes lists them.");
}

Object describe(const Call& call, const Entry& entry, bool with_diff) {
  const hosting::Platform& platform = call.platform();
  const hosting::Site site = platform.records.get(entry.site_id);
  const auto files = hosting::find_file_change(platform, entry.id);
  Object row;
  if (files) {
    row = hosting::describe_file_change(entry, *files, with_diff);
  } else {
    const auto connection =
        platform.connections.open(site, {platform.sites.credential(site), true, call.request().cancelled});
    row = changes::describe_change(*connection, platform.journal, entry, with_diff);
  }
  // The title of a draft or a private post is not for Read only.
  const Json summary = files || call.has(Level::manage) ? at(row, "what") : at(row, "ability");
  Object described{{"id", entry.id},
                   {"siteSlug", site.slug},
                   {"kind", files ? "files" : "content"},
                   {"action", entry.ability},
                   {"summary", summary},
                   {"outcome", row.contains("outcome") ? at(row, "outcome") : Json("written")},
                   {"undoneBy", at(row, "undone_by")},
                   {"createdBy", entry.actor},
                   {"createdAt", entry.made_at}};
  if (row.contains("partly_undone_by")) described["partlyUndoneBy"] = at(row, "partly_undone_by");
  if (row.contains("no_undo") && call.has(Level::manage)) described["noUndo"] = at(row, "no_undo");
  if (with_diff) described["diff"] = at(row, "diff");
  return described;
}

/// The journal knows a key by its name, which is its own for as long as it lasts.
void narrow_to_key(const Call& call, changes::Listing& listing) {
  const auto key = call.services().gate.keys.find(call.number("keyId").value());
  if (!key) {
    listing.site_ids.clear();
    return;
  }
  listing.actor = key->name;
  listing.since = std::max(listing.since, key->created_at);
  listing.until = key->revoked_at ? key->revoked_at : key->expires_at;
}

Reply list_changes(Call& call) {
  changes::Listing listing = listing_for(call);
  listing.since = call.number("since").value_or(0);
  listing.limit = call.number("limit").value();
  listing.offset = call.number("offset").value_or(0);
  if (call.number("keyId")) narrow_to_key(call, listing);
  Array items;
  for (const Entry& entry : call.platform().journal.list(listing)) {
    items.emplace_back(describe(call, entry, false));
  }
  return {.body = Object{{"items", items}, {"total", call.platform().journal.count(listing)}}};
}

/// Through the gate, as the gateway's own undo goes.
Reply undo_content(const Call& call, const Entry& entry, const hosting::Site& site) {
  const auto undo = [&](gate::Call& inner) {
    changes::Search search =
        call.caller().is_owner ? changes::all_changes() : changes::changes_open_to(*inner.site().account());
    search.site_id = site.id;
    search.id = entry.id;
    const auto entries = call.platform().journal.find(search);
    if (entries.empty()) {
      throw Error(409, "The WordPress user that the site is connected as may not undo this.");
    }
    return gate::Answer{.message = changes::undo(inner.change(), entries, call.flag("force"))};
  };
  gate::Call inner(call.services().gate, call.caller(), site.slug, call.request().cancelled);
  const gate::Answer answer = gate::Gate::run(
      inner, {.name = "platen/undo-change", .effect = gate::Effect::update, .handler = undo}, {});

  Object report{{"changeId", at(answer.beside, "change_id")}};
  if (answer.beside.contains("not_applied")) report["notApplied"] = at(answer.beside, "not_applied");
  if (answer.status < 400) {
    assign(report, members_of(answer.message));
    return {.body = report};
  }
  // The site's 401 or 403 is not about the caller's key.
  Object details = answer.beside;
  details.erase("hint");
  throw Error(answer.status == 401 || answer.status == 403 ? 502 : answer.status,
              text_of(answer.message.is_object() ? at(answer.message, "message") : answer.message),
              text_of(at(answer.beside, "hint")))
      .with(details);
}

Reply undo_change(Call& call) {
  const hosting::Platform& platform = call.platform();
  const Entry entry = entry_for(call);
  const hosting::Site site = platform.records.get(entry.site_id);
  if (site.is_hosted()) require_state(platform, site, Needs::idle);
  if (!hosting::find_file_change(platform, entry.id)) return undo_content(call, entry, site);
  return {.body = Object{{"changeId", hosting::undo_file_change(platform, site, entry.id, call.caller().name,
                                                                call.flag("force"))},
                         {"undone", Array(1, entry.id)}}};
}

}  // namespace

Declarations change_operations() {
  return {
      {.endpoint = "GET /api/changes",
       .summary = "List the changes to content and files, newest first.",
       .level = Level::read,
       .tool = Tool::get,
       .query =
           R"({"siteSlug": {"type": "string"}, "keyId": {"type": "integer"}, "since": {"type": "integer"}})",
       .returns = "{items: [{id, siteSlug, kind, summary, undoneBy, createdBy, createdAt, …}], total}",
       .list = "items",
       .handler_pages = true,
       .handler = list_changes},
      {.endpoint = "GET /api/changes/:id",
       .summary = "Show one change with its diff.",
       .level = Level::manage,
       .tool = Tool::get,
       .returns = "The change, with diff",
       .handler = [](Call& call) { return Reply{.body = describe(call, entry_for(call), true)}; }},
      {.endpoint = "POST /api/changes/:id/undo",
       .summary = "Undo a change. The undo is a change too, and can be undone.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .body =
           R"({"force": {"type": "boolean", "default": false, "description": "Though it was edited since."}})",
       .returns = "{changeId, undone}",
       .handler = undo_change},
  };
}

}  // namespace platen::panel
