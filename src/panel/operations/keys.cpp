// Keys, and the audit of what they asked for.
#include <fmt/format.h>

#include "panel/operations/all.h"
#include "panel/operations/rights.h"

namespace platen::panel {
namespace {

using access::Key;
using namespace std::chrono_literals;

Reply list_keys(Call& call) {
  Array items;
  for (const Key& key : call.services().gate.keys.list()) items.emplace_back(describe_key(call, key));
  return {.body = Object{{"items", items}}};
}

Reply create_key(Call& call) {
  const Key key =
      with_rights(call, {.name = trim(call.text("name")), .expires_at = call.number("expiresAt")});
  access::Keys& keys = call.services().gate.keys;
  const std::string token = keys.create(key);
  return {.body = Object{{"key", describe_key(call, keys.verify(token))}, {"token", token}}};
}

Reply revoke_key(Call& call) {
  access::Keys& keys = call.services().gate.keys;
  const auto all = keys.list();
  const auto key = std::ranges::find(all, call.number("id"), &Key::id);
  if (key == all.end()) {
    throw Error(404, fmt::format("There is no key {}.", call.text("id")), "GET /api/api-keys lists them.");
  }
  if (key->state() == "active") keys.revoke(key->name);
  return {};
}

Reply list_activity(Call& call) {
  gate::Audit& audit = call.services().audit;
  const auto hours = call.number("hours");
  const gate::Audit::Search search{.key_id = call.number("keyId"),
                                   .outcome = call.text("outcome"),
                                   .method = call.text("method"),
                                   .text = call.text("search"),
                                   .since = hours ? now() - millis(std::chrono::hours(*hours)) : 0,
                                   .limit = call.number("limit").value(),
                                   .offset = call.number("offset").value_or(0)};
  return {.body = Object{{"items", audit.find(search)},
                         {"total", audit.count(search)},
                         {"last24h", audit.count({.since = now() - millis(24h)})},
                         {"retentionDays", call.platform().preferences.get("apiActivityRetentionDays")},
                         {"maxRows", gate::Audit::max_rows}}};
}

Reply clear_activity(Call& call) {
  return {.body = Object{{"removed", call.services().audit.remove_before(now() + 1)}}};
}

}  // namespace

Object describe_key(const Call& call, const Key& key) {
  Array slugs;
  for (const auto id : key.sites.value_or(std::set<std::int64_t>())) {
    if (const auto site = call.platform().records.find(id)) slugs.emplace_back(site->slug);
  }
  return {{"id", key.id},
          {"name", key.name},
          {"access", name_of(key.level)},
          {"sites", key.sites ? Json(slugs) : Json()},
          {"askFirst", key.asks_first},
          {"state", key.state()},
          {"createdAt", key.created_at},
          {"expiresAt", or_null(key.expires_at)},
          {"lastUsedAt", or_null(std::max(key.used_at, call.services().audit.last_use(key.id)))}};
}

Key with_rights(const Call& call, Key key) {
  key.level = access::parse_level(call.text("access"));
  if (call.body().contains("askFirst")) key.asks_first = call.flag("askFirst");
  if (call.body().contains("sites")) key.sites.reset();
  if (call.input("sites").is_array()) key.sites.emplace();
  for (const auto& slug : texts_of(call.input("sites"))) key.sites->insert(call.site_named(slug).id);
  return key;
}

Declarations key_operations() {
  return {
      {.endpoint = "GET /api/api-keys",
       .summary = "List the keys, without their tokens.",
       .level = Level::read,
       .tool = Tool::none,
       .returns = "{items: [{id, name, access, sites, state, …}], total}",
       .list = "items",
       .whole_panel = true,
       .handler = list_keys},
      {.endpoint = "POST /api/api-keys",
       .summary = "Make a key. Its token is shown this once.",
       .level = Level::full,
       .tool = Tool::none,
       .body = fmt::format(R"({{"name": {{"type": "string"}}, {}, "expiresAt": {{"type": "integer"}}}})",
                           rights_inputs),
       .required = {"name"},
       .returns = "{key, token}",
       .status = 201,
       .whole_panel = true,
       .asks = true,
       .handler = create_key},
      {.endpoint = "DELETE /api/api-keys/:id",
       .summary = "Revoke a key at once.",
       .level = Level::full,
       .tool = Tool::none,
       .returns = "Nothing",
       .status = 204,
       .whole_panel = true,
       .asks = true,
       .handler = revoke_key},
      {.endpoint = "GET /api/api-keys/activity",
       .summary = "Search the audit of the keys' requests, newest first.",
       .level = Level::read,
       .tool = Tool::none,
       .query = R"({
         "keyId": {"type": "integer"},
         "outcome": {"type": "string", "enum": ["ok", "denied", "error"]},
         "method": {"type": "string", "enum": ["GET", "POST", "PUT", "PATCH", "DELETE"]},
         "search": {"type": "string", "maxLength": 200},
         "hours": {"type": "integer", "minimum": 1, "maximum": 87600}
       })",
       .returns = "{items, total, last24h, retentionDays, maxRows}",
       .list = "items",
       .handler_pages = true,
       .whole_panel = true,
       .handler = list_activity},
      {.endpoint = "DELETE /api/api-keys/activity",
       .summary = "Empty the audit.",
       .level = Level::full,
       .tool = Tool::none,
       .returns = "{removed}",
       .whole_panel = true,
       .asks = true,
       .handler = clear_activity},
  };
}

}  // namespace platen::panel
