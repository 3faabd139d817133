// Where backups are copied to, and their copies there.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "hosting/offsite/copies.h"
#include "hosting/offsite/providers.h"
#include "hosting/site_code.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Copy;
using hosting::Destination;

constexpr std::size_t failures_shown = 20;

Destination destination_of(const Call& call) {
  return hosting::destination_with(call.platform(), call.number("id").value());
}

/// Newest first.
std::vector<std::pair<Copy, hosting::Backup>> copies_with_backups(const Call& call,
                                                                  const Destination& destination) {
  std::vector<std::pair<Copy, hosting::Backup>> found;
  for (const Copy& copy : hosting::copies_at(call.platform(), destination.id)) {
    if (const auto backup = call.platform().backups.find(copy.backup_id)) found.emplace_back(copy, *backup);
  }
  return found;
}

Object describe(const Call& call, const Destination& destination) {
  const Object& definition = destination.definition;
  const hosting::Provider& provider = hosting::provider_named(text_of(at(definition, "provider")));
  Object config = members_of(at(definition, "config"));
  // Platen cannot tell which of rclone's options are secret.
  for (auto& entry : config) {
    if (provider.config.empty() && !call.has(Level::full) && entry.key() != "type" && entry.key() != "path") {
      entry.value() = "•••";
    }
  }

  std::map<std::string, std::int64_t> stats;
  std::optional<Millis> last_success;
  std::optional<Copy> last_failure;
  for (const auto& [copy, backup] : copies_with_backups(call, destination)) {
    ++stats[copy.status == "uploading" ? "pending" : copy.status];
    stats["bytes"] += copy.is_complete() ? backup.size_bytes.value_or(0) : 0;
    if (copy.is_complete()) last_success = std::max(last_success, copy.ended_at);
    if (copy.status == "failed" && (!last_failure || copy.ended_at > last_failure->ended_at)) {
      last_failure = copy;
    }
  }
  Object described{{"id", destination.id},
                   {"providerLabel", provider.label},
                   {"config", config},
                   {"secretsSet", array_of(keys_of(members_of(at(definition, "secrets"))))}};
  assign(described, pick(definition, {"name", "provider", "enabled", "copyTypes", "retentionScheduled",
                                      "retentionMode", "bwlimit"}));
  assign(described, {{"encryption", "crypt"},
                     {"passphraseStored", is_true(at(definition, "passphraseStored"))},
                     {"stats", Object{{"complete", stats["complete"]},
                                      {"pending", stats["pending"]},
                                      {"failed", stats["failed"]},
                                      {"bytes", stats["bytes"]}}},
                     {"lastSuccessAt", or_null(last_success)},
                     {"lastFailureAt", last_failure ? or_null(last_failure->ended_at) : Json()},
                     {"lastError", or_null(last_failure ? last_failure->error : "")},
                     {"lastDrill", destination.last_drill},
                     {"createdAt", destination.created_at}});
  return described;
}

Array describe_all(const Call& call) {
  return array_from(hosting::destinations(call.platform()),
                    [&](const Destination& one) { return describe(call, one); });
}

/// Gives a destination what the body says, and checks it.
Destination edited(const Call& call, Destination destination) {
  Object& definition = destination.definition;
  Object changes = call.body();
  for (const char* part : {"config", "secrets"}) {
    Object merged = members_of(at(definition, part));
    assign(merged, members_of(at(changes, part)));
    changes[part] = merged;
  }
  if (is_blank(at(changes, "cryptPassword"))) changes.erase("cryptPassword");
  if (changes.contains("cryptPassword")) changes.emplace("passphraseStored", false);
  assign(definition,
         pick(changes, {"name", "provider", "config", "secrets", "enabled", "copyTypes", "retentionScheduled",
                        "retentionMode", "bwlimit", "cryptPassword", "passphraseStored"}));
  hosting::check_storage(call.platform().settings, call.platform().servers.own_host(), definition);
  return destination;
}

Destination from_body(const Call& call) {
  return edited(call, {.definition = {{"enabled", true},
                                      {"copyTypes", array_of({"scheduled", "manual", "final", "panel"})},
                                      {"retentionScheduled", 30},
                                      {"retentionMode", "panel"},
                                      {"bwlimit", nullptr},
                                      {"cryptPassword", random_password() + random_password()}}});
}

Object passphrase_of(const Destination& destination) {
  return {{"password", at(destination.definition, "cryptPassword")}, {"salt", nullptr}};
}

Reply create(Call& call) {
  const hosting::Platform& platform = call.platform();
  Destination destination = from_body(call);
  platform.database.transaction([&] {
    hosting::save_destination(platform, destination);
    std::set<std::int64_t> sites;
    for (const auto& backup :
         call.input("backfill") == "none" ? std::vector<hosting::Backup>() : platform.backups.list({})) {
      if (hosting::is_wanted_at(platform, backup, destination) &&
          (sites.insert(backup.site_id).second || call.input("backfill") == "all")) {
        hosting::want_copy(platform, backup, destination);
      }
    }
    hosting::queue_offsite_work(platform, call.order("", ""));
  });
  Object answer = describe(call, destination);
  answer["crypt"] = passphrase_of(destination);
  return {.body = answer};
}

Reply edit(Call& call) {
  const Destination stored = destination_of(call);
  if (call.body().contains("provider") && call.input("provider") != at(stored.definition, "provider")) {
    throw Error(400, "A destination's provider cannot be changed.", "Add another destination.");
  }
  Destination destination = edited(call, stored);
  if (passphrase_of(destination) != passphrase_of(stored) &&
      std::ranges::any_of(hosting::copies_at(call.platform(), stored.id), &Copy::is_complete)) {
    throw Error(409, "The destination holds copies that were made with its passphrase.",
                "Add another destination, in another folder.");
  }
  hosting::save_destination(call.platform(), destination);
  hosting::reconsider_copies(call.platform(), destination);
  return {.body = describe(call, destination)};
}

Reply test(const Call& call, const Destination& destination) {
  Json checks;
  try {
    checks = call.platform()
                 .on(hosting::first_server)
                 .call("offsite.test", destination.on_host(call.platform()),
                       {.cancelled = hosting::after(hosting::request_time, call.request().cancelled)});
  } catch (const Interrupted&) {
    checks = Array(
        1,
        Object{{"name", "list"},
               {"ok", false},
               {"detail", "There was no answer in time. The destination may be slow, or busy with a copy."}});
  }
  return {.body = Object{{"ok", at(checks.as_array().back(), "ok")}, {"checks", checks}}};
}

Reply remove(Call& call) {
  const Destination destination = destination_of(call);
  if (!call.flag("deleteRemote")) return {.body = hosting::remove_destination(call.platform(), destination)};
  if (!destination.may_erase()) {
    throw Error(409, "With retentionMode external, Platen deletes nothing at the destination.",
                "Leave deleteRemote out.");
  }
  return call.accepted(call.platform().jobs.add(
      hosting::at_destination(call.order("", ""), destination, "backup.purge", "Erase the copies at")));
}

Reply list_copies(Call& call) {
  const Destination destination = destination_of(call);
  Array items;
  for (const auto& [copy, backup] : copies_with_backups(call, destination)) {
    if (call.text("status").empty() || call.text("status") == copy.status) {
      items.emplace_back(describe_copy(copy, backup, destination));
    }
  }
  return {.body = Object{{"items", items}}};
}

Reply show_overview(Call& call) {
  const Millis yesterday = now() - millis(std::chrono::days(1));
  std::map<std::string, std::int64_t> counts;
  std::optional<Millis> last_success;
  Array failures;
  for (const Destination& destination : hosting::destinations(call.platform())) {
    for (const auto& [copy, backup] : copies_with_backups(call, destination)) {
      const bool has_ended = copy.is_complete() || copy.status == "failed";
      if (!has_ended || copy.ended_at > yesterday) ++counts[has_ended ? copy.status : "pending"];
      if (copy.is_complete()) last_success = std::max(last_success, copy.ended_at);
      if (copy.status == "failed" && failures.size() < failures_shown) {
        failures.emplace_back(describe_copy(copy, backup, destination));
      }
    }
  }
  return {.body = Object{{"destinations", describe_all(call)},
                         {"lastSuccessAt", or_null(last_success)},
                         {"last24h", Object{{"completed", counts["complete"]},
                                            {"failed", counts["failed"]},
                                            {"pending", counts["pending"]}}},
                         {"failures", failures}}};
}

std::string storage_inputs() {
  Strings fields;
  for (const auto& provider : hosting::providers()) {
    fields.push_back(fmt::format(
        "{}: {}", provider.name,
        provider.config.empty() ? "type, path and rclone's own options"
                                : join(provider.config, ", ") + "; secrets " + join(provider.secrets, ", ")));
  }
  return R"({
    "name": {"type": "string", "minLength": 1, "maxLength": 100},
    "provider": {"type": "string", "enum": )" +
         dump(array_from(hosting::providers(), [](const auto& provider) { return provider.name; })) + R"(},
    "config": {"type": "object", "description": ")" +
         join(fields, ". ") + R"(."},
    "secrets": {"type": "object", "description": "Never shown. In an edit, one that is left out stays, and an empty one goes."},
    "encryption": {"type": "string", "description": "Ignored: copies are always encrypted."},
    "cryptPassword": {"type": "string", "maxLength": 500, "pattern": "^(\\PC{12,})?$",
                      "description": "The passphrase, of 12 characters or more. Left out, one is made."},
    "cryptSalt": {"description": "Ignored."})";
}

const std::string policy_inputs = R"j(,
  "enabled": {"type": "boolean"},
  "passphraseStored": {"type": "boolean", "description": "The user has it elsewhere. Until then the dashboard asks."},
  "copyTypes": {"type": "array", "description": "At first scheduled, manual, final and panel. A recovery needs the last.",
    "items": {"type": "string", "enum": ["manual", "scheduled", "checkpoint", "pre_restore", "pre_update", "final", "move", "panel"]}},
  "retentionScheduled": {"type": "integer", "minimum": 0, "maximum": 10000,
                         "description": "Scheduled backups kept there for each site: at first 30, and 0 for all."},
  "retentionMode": {"type": "string", "enum": ["panel", "external"], "description": "With external, Platen deletes nothing there."},
  "bwlimit": {"type": ["string", "null"], "maxLength": 200, "pattern": "^[\\w.,: -]*$", "description": "As rclone's, such as 5M."})j";

}  // namespace

Object describe_copy(const Copy& copy, const hosting::Backup& backup, const Destination& destination) {
  return {{"id", copy.id},
          {"backupId", backup.id},
          {"destinationId", destination.id},
          {"destinationName", destination.name()},
          {"siteSlug", backup.site_slug},
          {"backupType", backup.type},
          {"backupCreatedAt", backup.created_at},
          {"status", copy.status},
          {"remotePath", or_null(copy.snapshot.substr(0, 8))},
          {"sizeBytes", or_null(backup.size_bytes)},
          {"attempts", copy.attempts},
          {"nextAttemptAt", or_null(copy.next_attempt_at)},
          {"error", or_null(copy.error)},
          {"completedAt", copy.is_complete() ? or_null(copy.ended_at) : Json()},
          {"createdAt", copy.created_at}};
}

Declarations destination_operations() {
  const Strings required{"name", "provider", "config", "secrets"};
  Declarations all{
      {.endpoint = "GET /api/backups/overview",
       .summary = "Show how the off-site copies and their drills fare.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{destinations, lastSuccessAt, last24h, failures}",
       .handler = show_overview},
      {.endpoint = "GET /api/backup-destinations",
       .summary = "List the destinations of off-site copies, without their secrets.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{items, total}",
       .list = "items",
       .handler = [](Call& call) { return Reply{.body = Object{{"items", describe_all(call)}}}; }},
      {.endpoint = "POST /api/backup-destinations",
       .summary = "Add a destination. The user must store crypt.password elsewhere: nothing can be recovered "
                  "without it.",
       .level = Level::full,
       .tool = Tool::change,
       .body = storage_inputs() + policy_inputs + R"(,
         "backfill": {"type": "string", "enum": ["none", "latest", "all"], "default": "latest",
                      "description": "Which of each site's earlier backups are copied."}})",
       .required = required,
       .returns = "The destination, with crypt: {password}",
       .status = 201,
       .asks = true,
       .handler = create},
      {.endpoint = "POST /api/backup-destinations/test",
       .summary = "Try a destination without storing it: list, write and delete there.",
       .level = Level::full,
       .tool = Tool::change,
       .body = storage_inputs() + "}",
       .required = required,
       .returns = "{ok, checks: [{name, ok, detail}]}",
       .handler = [](Call& call) { return test(call, from_body(call)); }},
      {.endpoint = "POST /api/backup-destinations/:id/test",
       .summary = "Try a stored destination.",
       .level = Level::manage,
       .tool = Tool::change,
       .returns = "{ok, checks}",
       .handler = [](Call& call) { return test(call, destination_of(call)); }},
      {.endpoint = "PATCH /api/backup-destinations/:id",
       .summary = "Change what is given of a destination, but for its provider.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .body = storage_inputs() + policy_inputs + "}",
       .returns = "The destination",
       .handler = edit},
      {.endpoint = "POST /api/backup-destinations/:id/passphrase",
       .summary = "Show a destination's passphrase.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .returns = "{password, salt: null}",
       .handler = [](Call& call) { return Reply{.body = passphrase_of(destination_of(call))}; }},
      {.endpoint = "GET /api/backup-destinations/:id/copies",
       .summary = "List a destination's copies, newest first.",
       .level = Level::read,
       .tool = Tool::get,
       .query = R"({"status": {"type": "string", "enum": ["pending", "uploading", "complete", "failed"]},
                    "limit": {"type": "integer", "minimum": 1, "maximum": 200, "default": 50}})",
       .returns = "{items, total}",
       .list = "items",
       .handler = list_copies},
      {.endpoint = "DELETE /api/backup-destinations/:id",
       .summary = "Forget a destination. With deleteRemote, a job first erases this panel's copies there.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .query = R"({"deleteRemote": {"type": "boolean"}})",
       .returns = "{removed, forgotten, droppedBackups}; with deleteRemote, 202 {job}",
       .handler = remove},
  };
  for (Declaration& declaration : all) declaration.whole_panel = declaration.ignores_unknown = true;
  return all;
}

}  // namespace platen::panel
