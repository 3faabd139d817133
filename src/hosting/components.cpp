#include "hosting/components.h"

#include <fmt/format.h>

#include "base/process.h"
#include "hosting/backing_up.h"
#include "hosting/file_changes.h"
#include "hosting/inventory.h"
#include "hosting/outside.h"
#include "hosting/recipes/running.h"
#include "hosting/runtime.h"
#include "hosting/site_code.h"
#include "hosting/updates/updating.h"
#include "hosting/visit.h"

namespace platen::hosting {
namespace {

/// Work on one plugin or theme.
class ComponentJob {
 public:
  ComponentJob(const Platform& platform, jobs::Run& run, Site site, std::string kind, std::string name)
      : platform_(platform),
        run_(run),
        site_(std::move(site)),
        kind_(std::move(kind)),
        name_(std::move(name)) {}

  /// A whole job, with the parameters {action, source, activate}.
  Json perform() {
    const std::string action = text_of(run_.parameter("action"));
    Object result{{"action", action}, {"name", or_null(name_)}};
    try {
      if (action == "install") install(result);
      if (action == "activate") guarded([&] { change(action); });
      if (action == "deactivate") change(action);
      if (action == "delete") {
        run_hook("beforeRemove");
        result["changeId"] = change(action);
      }
    } catch (const Error&) {
      note_inventory(platform_, run_, site_);
      throw;
    }
    note_inventory(platform_, run_, site_);
    if (action == "install" || action == "activate") run_hook("afterInstall");
    return result;
  }

  Json change(const std::string& action) {
    if (action == "activate") wp("activate", {name_});
    if (action == "deactivate") deactivate();
    return action == "delete" ? remove() : Json();
  }

 private:
  void run_hook(const char* hook) {
    if (kind_ == "plugin") run_recipes(platform_, run_, site_, {.hook = hook, .plugin = name_});
  }

  void wp(const std::string& verb, const Strings& words) {
    run_.step(fmt::format("Running wp {} {} {}.", kind_, verb, words.front()));
    Strings command{kind_, verb};
    command.insert(command.end(), words.begin(), words.end());
    run_for_job(platform_, run_, site_, fmt::format("{} the {} {}", verb, kind_, words.front()),
                wp_command(command));
  }

  Json installed(const char* field, const std::string& value) {
    const Object inventory = read_inventory(platform_, site_, run_.cancelled());
    for (const Json& one : items_of(at(inventory, kind_ + "s"))) {
      if (text_of(at(one, field)) == value) return one;
    }
    return nullptr;
  }

  void install(Object& result) {
    const Json& source = run_.parameter("source");
    const bool activate = is_true(run_.parameter("activate"));
    const bool may_replace =
        at(source, "kind") != "wporg" && (name_.empty() || !installed("slug", name_).is_null());
    if (may_replace && !has_recent_backup(platform_, site_)) {
      result["checkpointBackupId"] = take_backup(platform_, run_, site_, "checkpoint").id;
    }
    guarded([&] {
      run_.step(fmt::format("Installing the {}.", kind_));
      // Only WP-CLI knows the name of what a site's own zip holds.
      install_component(platform_, run_, site_, kind_, source, activate && name_.empty());
      if (activate && !name_.empty()) wp("activate", {name_});
    });
  }

  /// Its own hooks run if the site can bear it.
  void deactivate() {
    try {
      wp("deactivate", {name_});
    } catch (const Interrupted&) {
      throw;
    } catch (const Error&) {
      wp("deactivate", {name_, "--skip-plugins", "--skip-themes"});
    }
  }

  /// As a change to files, which can be undone. Gives its id.
  Json remove() {
    const Json component = installed("slug", name_);
    const std::string status = text_of(at(component, "status"));
    if (at(component, "path").is_null()) {
      throw Error(404, fmt::format("The site has no {} {} that can be deleted.", kind_, name_));
    }
    if (kind_ == "theme" && status != "inactive") {
      throw Error(409,
                  fmt::format("{} is the {}.", name_,
                              status == "active" ? "active theme" : "parent of the theme in use"),
                  "Switch to another theme first.");
    }
    if (status == "active") deactivate();
    run_.step(fmt::format("Deleting {}.", text_of(at(component, "path"))));
    const FileRequest request{"delete", {{"paths", Array(1, at(component, "path"))}}, run_.job().created_by};
    return at(change_files(platform_, site_, request), "changeId");
  }

  /// Does `work`, and switches the plugin off, or the theme back, if it breaks a home page that worked.
  void guarded(const std::function<void()>& work) {
    const bool was_up = probe(platform_, site_, run_.cancelled()).up;
    const std::string old_theme =
        was_up && kind_ == "theme" ? text_of(at(installed("status", "active"), "slug")) : "";
    std::exception_ptr failure;
    try {
      work();
    } catch (const Error&) {
      failure = std::current_exception();
    }
    const Verdict verdict = probe(platform_, site_);
    if (was_up && !verdict.up) {
      const Strings undo =
          kind_ == "theme" ? Strings{"theme", "activate", old_theme} : Strings{"plugin", "deactivate", name_};
      run_in_site(platform_, site_, wp_command(united(undo, {"--skip-plugins", "--skip-themes"})), {},
                  after(request_time));
      const Verdict afterwards = probe(platform_, site_);
      throw Error(502,
                  fmt::format("With this {} the site {}. After wp {} it {}.", kind_, verdict.words(),
                              join(undo, " "), afterwards.words()),
                  afterwards.up ? "Its PHP log says why." : "Restore its last backup.");
    }
    if (failure) std::rethrow_exception(failure);
  }

  const Platform& platform_;
  jobs::Run& run_;
  Site site_;
  std::string kind_;
  std::string name_;
};

Json perform(const Platform& platform, jobs::Run& run) {
  if (run.job().parameters.contains("ops")) return run_operations(platform, run);
  return ComponentJob(platform, run, begin_on_site(platform, run),
                      run.job().type == "wp.pluginTask" ? "plugin" : "theme", text_of(run.parameter("name")))
      .perform();
}

Json recover(const Platform& platform, jobs::Run& run) {
  if (run.job().parameters.contains("ops")) return run_operations(platform, run);
  settle_backup(platform, run);
  note_inventory(platform, run, begin_on_site(platform, run));
  throw jobs::stopped_midway("See what the site has installed before you repeat it.");
}

}  // namespace

Json change_component(const Platform& platform, jobs::Run& run, const Site& site, const std::string& kind,
                      const std::string& name, const std::string& action) {
  return ComponentJob(platform, run, site, kind, name).change(action);
}

Object source_for(const Plugin& plugin) {
  return {{"kind", plugin.kind == "zip" ? "catalog" : "wporg"}, {"id", plugin.id}, {"slug", plugin.slug}};
}

void install_component(const Platform& platform, jobs::Run& run, const Site& site, const std::string& kind,
                       const Json& source, bool activate) {
  const std::string attempt = "install the " + kind;
  if (at(source, "kind") == "catalog") {
    const Plugin plugin = platform.catalog.get(at(source, "id").as_int64());
    const char* line =
        R"(zip=$(mktemp --suffix=.zip) && trap 'rm "$zip"' EXIT && cat >"$zip" && wp plugin install "$zip" --force)";
    run_for_job(platform, run, site, attempt, {{"shell", line}}, source_of(platform.catalog.zip_of(plugin)));
    return;
  }
  Strings words{kind, "install"};
  if (at(source, "kind") == "file") {
    const Object path{{"path", at(source, "path")}};
    read_files(platform, site, "describe", path);  // WP-CLI would look for a missing one on wordpress.org.
    words.insert(words.end(), {"./" + trim(text_of(at(path, "path")), "/"), "--force"});
  } else {
    require_online(platform);
    words.push_back(text_of(at(source, "slug")));
  }
  if (activate) words.emplace_back("--activate");
  run_for_job(platform, run, site, attempt,
              at(source, "kind") == "file" ? wp_command(words) : fetching_command(site, words));
}

void add_component_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "wp.pluginTask",
                   .label = "Change a plugin",
                   .description = "Installs, updates, activates, deactivates or deletes a plugin.",
                   .work = bound(platform, perform),
                   .recover = bound(platform, recover),
                   .limit = std::chrono::hours(6)});
  types.push_back({.name = "wp.themeTask",
                   .label = "Change a theme",
                   .description = "Installs, updates, activates or deletes a theme.",
                   .work = bound(platform, perform),
                   .recover = bound(platform, recover),
                   .limit = std::chrono::hours(6)});
}

}  // namespace platen::hosting
