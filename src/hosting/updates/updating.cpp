// Updates that take themselves back. The site is closed from before the point that it can go back to until
// the verdict, so going back loses nobody's work. An operation that does harm sends the site back to that
// point, database and all, and the others are done again without it.
#include "hosting/updates/updating.h"

#include <fmt/format.h>

#include "hosting/alerts.h"
#include "hosting/backing_up.h"
#include "hosting/components.h"
#include "hosting/inventory.h"
#include "hosting/inventory_view.h"
#include "hosting/outside.h"
#include "hosting/recipes/running.h"
#include "hosting/runtime.h"
#include "hosting/site_code.h"
#include "hosting/updates/checkup.h"
#include "hosting/visit.h"

namespace platen::hosting {
namespace {

constexpr std::chrono::minutes time_for_an_update{10};

std::string name_of(const Json& op) {
  return at(op, "kind") == "core" ? "WordPress" : text_of(at(op, "slug"));
}

class Operations {
 public:
  Operations(const Platform& platform, jobs::Run& run)
      : platform_(platform),
        run_(run),
        site_(begin_on_site(platform, run)),
        ops_(items_of(remembered("ops"))) {}

  Json perform() {
    if (!is_true(remembered("settled"))) {
      try {
        resume();
        if (remembered("ops").is_null()) plan();
        if (!ops_.empty()) work_closed();
      } catch (const std::exception&) {
        give_up();
        throw;
      }
    }
    if (!ops_.empty()) open_site(platform_, run_, site_);
    return conclude();
  }

 private:
  const Json& remembered(std::string_view key) const { return at(run_.job().progress, key); }

  /// After a crash. Only while the site is still closed can going back lose nothing.
  void resume() {
    if (!run_.job().progress.empty()) settle_backup(platform_, run_);
    if (site_.status != "running") {
      throw Error(409, fmt::format("{} is stopped.", site_.slug), "Start it first.");
    }
    is_changed_ = is_true(remembered("saved")) && is_closed(platform_, site_);
    if (is_changed_) go_back();
    refresh_runtime(platform_, site_);
    bring_online(platform_, site_, run_.cancelled());
  }

  void plan() {
    for (const Json& op :
         run_.parameter("ops").is_null() ? wanted_updates() : items_of(run_.parameter("ops"))) {
      ops_.emplace_back(Object{{"kind", at(op, "kind")},
                               {"slug", at(op, "slug")},
                               {"action", at(op, "action")},
                               {"ok", false},
                               {"from", nullptr},
                               {"to", nullptr},
                               {"error", nullptr},
                               {"rolledBack", false}});
    }
    run_.remember("ops", ops_);
  }

  Array wanted_updates() {
    run_.step("Looking for updates.");
    scan(platform_, site_, run_.cancelled());
    consult_feed(platform_, {site_}, run_.cancelled());
    const Object inventory = platform_.records.inventory(site_.id);
    if (!at(inventory, "scanError").is_null()) throw Error(502, text_of(at(inventory, "scanError")));

    const Json& wanted = run_.parameter("wanted");
    Advisories advisories(platform_);
    if (const Object feed = advisories.state();
        is_true(at(wanted, "onlyVulnerable")) && (at(feed, "enabled") == false || feed.contains("error"))) {
      throw Error(502, "Nothing was updated, as the feed of vulnerabilities is off or down.",
                  "Check the setting vulnerabilityFeed.");
    }
    Array updates;
    for (const Component& one : components_in(inventory)) {
      const bool is_urgent = !is_blank(at(advisories.of(one.subject(), one.version()), "vulnerabilities"));
      if (is_true(at(wanted, one.kind == "core" ? "core" : one.kind + "s")) &&
          one.obstacle_to("update", site_).empty() && (is_urgent || !is_true(at(wanted, "onlyVulnerable")))) {
        updates.emplace_back(Object{{"kind", one.kind},
                                    {"slug", or_null(one.kind == "core" ? "" : one.slug())},
                                    {"action", "update"}});
      }
    }
    return updates;
  }

  void work_closed() {
    run_.remember("saved", false);
    const std::string token = close_site(platform_, run_, site_);
    if (is_true(run_.parameter("backupFirst")) && remembered("backupId").is_null()) {
      run_.remember("backupId", take_backup(platform_, run_, site_, "pre_update").id);
    }
    run_.step("Keeping the code and the database, to go back to.");
    platform_.on(site_).call("update.save", site_.on_host({{"database", site_.database}}),
                             {.cancelled = run_.cancelled()});
    run_.remember("saved", true);

    while (!attempt_all(token)) go_back();
    platform_.database.transaction([&] {
      run_.remember("ops", ops_);
      run_.remember("settled", true);
    });
  }

  /// Returns false at the first operation that must be taken back.
  bool attempt_all(const std::string& token) {
    std::optional<Checkup> checkup;
    if (is_true(run_.parameter("healthCheck"))) checkup.emplace(platform_, site_, token);
    for (Json& entry : ops_) {
      Object& op = entry.as_object();
      if (is_true(op["rolledBack"])) continue;
      assign(op, {{"ok", false}, {"to", nullptr}, {"error", "The job was stopped before this."}});
      // What is done by then has passed its check, and stays.
      if (run_.cancelled()()) continue;

      const auto harm = attempt(op, checkup);
      if (!harm) continue;
      assign(op, {{"ok", false}, {"error", harm->what()}, {"rolledBack", true}});
      run_.warn(fmt::format("{} is taken back.", name_of(op)), *harm);
      run_.remember("ops", ops_);
      return false;
    }
    return true;
  }

  /// Fills in the operation's outcome, and returns the harm that it did.
  std::optional<Error> attempt(Object& op, std::optional<Checkup>& checkup) {
    const std::string action = text_of(op["action"]);
    const Json from = op["from"] = version_of(op);
    std::optional<Error> failure;
    try {
      if (from.is_null()) throw Error(409, "The site does not have it.");
      is_changed_ = true;
      if (action == "update") {
        update(op);
      } else {
        const Json change =
            change_component(platform_, run_, site_, text_of(op["kind"]), name_of(op), action);
        if (!change.is_null()) op["changeId"] = change;
      }
    } catch (const Interrupted&) {
      return Error(504, "It was stopped halfway.");
    } catch (const Error& error) {
      failure = error;
    }

    const Json to = op["to"] = version_of(op);
    if (const auto harm = checkup ? checkup->harm() : std::nullopt) {
      return Error(502, fmt::format("With {} {}, {}.", name_of(op),
                                    action == "update" ? text_of(to) : action + "d", harm->what()))
          .with(harm->details());
    }
    if (failure && action == "update" && failure->status() != 409) return failure;  // It may be half done.

    assign(op, {{"ok", !failure}, {"error", or_null(failure ? failure->sentences() : "")}});
    if (failure) run_.warn(fmt::format("{} is as it was.", name_of(op)), *failure);
    if (!failure && action == "update") run_.info(fmt::format("{} is at {}.", name_of(op), text_of(to)));
    return std::nullopt;
  }

  /// Throws a 409 Error if WordPress declined before it changed anything.
  void update(const Object& op) {
    run_.info(fmt::format("Updating {}.", name_of(op)));
    const bool refresh = may_reach(platform_.settings, platform_.settings.wordpress_org);
    // Premium plugins fetch their own updates, so they are loaded if the site can bear it.
    const Task task{.name = "update",
                    .input = {{"kind", at(op, "kind")}, {"slug", at(op, "slug")}, {"refresh", refresh}},
                    .with_plugins = bears_its_plugins(),
                    .fetches = true};
    const Json outcome = run_task(platform_, site_, task, after(time_for_an_update));
    if (!at(outcome, "error").is_null()) {
      throw Error(is_true(at(outcome, "untouched")) ? 409 : 502, text_of(at(outcome, "error")))
          .with("output", at(outcome, "output"));
    }
    if (at(op, "kind") == "core") {
      run_for_job(platform_, run_, site_, "update WordPress's tables",
                  wp_command({"core", "update-db", "--skip-plugins", "--skip-themes"}));
    }
  }

  bool bears_its_plugins() const {
    try {
      run_task(platform_, site_, {.name = "sample-post", .with_plugins = true}, after(request_time));
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// Null if it is not there, or WordPress itself does not run.
  Json version_of(const Object& op) const {
    try {
      const auto found = find_component(read_inventory(platform_, site_, after(request_time)),
                                        text_of(at(op, "kind")), name_of(op));
      return found ? Json(found->version()) : Json();
    } catch (const Error&) {
      return nullptr;
    }
  }

  /// The earlier tables are loaded beside the present ones, so that the site never has half a database.
  void go_back() {
    run_.info("Putting the code and the database back.");
    drop_spare();
    Site restored = site_;
    restored.database = fmt::format("site{}r{}", site_.id, now());
    run_.remember("spareDatabase", Json(restored.database));
    grant_database(platform_, restored);
    platform_.on(site_).call("update.go_back", site_.on_host({{"database", restored.database}}));
    platform_.database.transaction([&] {
      platform_.records.save(restored);
      run_.remember("spareDatabase", Json(site_.database));
    });
    site_ = restored;
    configure(platform_, site_);
    drop_spare();
    is_changed_ = false;
  }

  void drop_spare() {
    const std::string spare = text_of(remembered("spareDatabase"));
    if (!spare.empty() && spare != site_.database) revoke_database(platform_, site_, spare, true);
  }

  void give_up() {
    try {
      if (is_changed_) go_back();
    } catch (const Error& error) {
      run_.warn(fmt::format("The site could not be put back. Restore {}.",
                            remembered("backupId").is_null() ? "its last backup"
                                                             : "backup " + text_of(remembered("backupId"))),
                error);
    }
    open_site(platform_, run_, site_);
  }

  Json conclude() {
    if (ops_.empty()) run_.info("There is nothing to update.");
    note_inventory(platform_, run_, site_);
    Strings failures;
    for (const Json& op : ops_) {
      if (!is_true(at(op, "ok"))) {
        failures.push_back(fmt::format("{} {}: {}", name_of(op),
                                       is_true(at(op, "rolledBack")) ? "was rolled back" : "failed",
                                       text_of(at(op, "error"))));
      } else if (at(op, "kind") == "plugin" && at(op, "action") == "activate") {
        run_recipes(platform_, run_, site_, {.hook = "afterInstall", .plugin = name_of(op)});
      }
    }
    const bool is_checked = is_true(run_.parameter("healthCheck"));
    const Object result{{"ops", ops_},
                        {"backupId", remembered("backupId")},
                        {"healthy", is_checked ? Json(probe(platform_, site_).up) : Json()}};
    if (failures.empty()) return result;
    if (run_.cancelled()()) throw Interrupted();
    const std::string summary = shorten(join(failures, " "), 2000);
    if (run_.job().origin == "schedule") {
      raise_alert(platform_, "update.failed", site_.slug, fmt::format("On {}, {}", site_.slug, summary));
    }
    throw Error(502, summary, failures.size() < ops_.size() ? "The rest are done." : "")
        .with("result", result);
  }

  const Platform& platform_;
  jobs::Run& run_;
  Site site_;
  Array ops_;
  bool is_changed_ = false;  ///< Since the point that the site can go back to.
};

}  // namespace

Json run_operations(const Platform& platform, jobs::Run& run) {
  return Operations(platform, run).perform();
}

void add_update_jobs(jobs::Types& types, const Platform& platform) {
  const auto add = [&](const char* name, const char* label, const char* description) {
    types.push_back({.name = name,
                     .label = label,
                     .description = description,
                     .work = bound(platform, run_operations),
                     .recover = bound(platform, run_operations),
                     .limit = std::chrono::hours(6),
                     .heavy = true});
  };
  add("wp.bulkTask", "Change plugins and themes",
      "Does many operations on a site, and takes back any that breaks it.");
  add("wp.coreUpdate", "Update WordPress", "Updates core, and takes that back if it breaks the site.");
}

}  // namespace platen::hosting
