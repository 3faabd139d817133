#include <fmt/format.h>

#include <future>

#include "base/files.h"
#include "base/process.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "sites/connecting.h"

namespace platen::cli {
namespace {

constexpr std::uintmax_t low_space = 200 * megabyte;

/// What was found about one subject, in the order in which it was checked.
class Findings {
 public:
  explicit Findings(std::string subject) : subject_(std::move(subject)) {}

  void ok(const std::string& text) { add("ok", text, ""); }
  void warn(const std::string& text, const std::string& fix) { add("warning", text, fix); }

  /// Runs checks that build on each other, and notes the Error that ends them.
  Array gather(const std::function<void(Findings&)>& checks) && {
    try {
      checks(*this);
    } catch (const Error& error) {
      add("failed", error.what(), error.hint());
    }
    return std::move(all_);
  }

 private:
  void add(const char* status, const std::string& text, const std::string& fix) {
    all_.emplace_back(Object{{"subject", subject_}, {"status", status}, {"message", text}, {"fix", fix}});
  }

  std::string subject_;
  Array all_;
};

void check_machine(App& app, Findings& findings) {
  const std::string integrity =
      app.database.is_shared() ? "ok"
                               : text_of(app.database.run("PRAGMA quick_check").front().begin()->value());
  if (integrity != "ok") {
    throw Error(500, "The store is damaged: " + integrity, "Restore platen.db from a backup.");
  }
  app.database.transaction([] {});
  findings.ok(fmt::format("The store in {} is sound, and can be written.",
                          app.database.is_shared() ? "PostgreSQL" : app.folder.string()));
  if (const auto free = std::filesystem::space(app.folder).available; free < low_space) {
    findings.warn(fmt::format("Its disk has only {} MB free.", free / megabyte),
                  "Free some space: a write that cannot be recorded is not sent.");
  }
  if (!std::filesystem::is_directory(app.settings.ca_folder)) {
    findings.warn(fmt::format("{} is missing, so no https site can be trusted.", app.settings.ca_folder),
                  "Install ca-certificates, or set sites.ca_folder.");
  }
  if (app.sites.list().empty()) findings.warn("No site is connected.", "Run `platen site connect URL`.");
}

void check_sources(const App& app) {
  for (const auto& [setting, source] :
       {std::pair{"hosting.wordpress", app.settings.wordpress}, {"hosting.wp_cli", app.settings.wp_cli}}) {
    if (!contains(source, "://") && !std::filesystem::exists(app.folder / source)) {
      throw Error(409, fmt::format("{} names {}, which is not there.", setting, source),
                  "Correct the setting.");
    }
  }
}

void check_hosting(App& app, Findings& findings) {
  Json machine;
  try {
    machine = app.servers.own_host().call("machine.examine");
  } catch (const Error& error) {
    if (app.servers.is_here(hosting::first_server) && !app.records.hosted_on(hosting::first_server).empty())
      throw;
    findings.ok(fmt::format("It is not set up, which the gateway does not need. {}", error.sentences()));
    return;
  }
  const bool root = is_true(at(machine, "root"));
  findings.ok(root ? "Each site runs in a sandbox, as a user of its own."
                   : "Each site runs in a sandbox, as this user.");
  for (const auto& [controller, what] :
       {std::pair{"memory", "memory"}, {"pids", "processes"}, {"cpu", "processor time"}}) {
    if (contains(texts_of(at(machine, "limits")), controller)) {
      findings.ok(fmt::format("The limit on each site's {} applies.", what));
    } else {
      findings.warn(
          fmt::format("The limit on each site's {} does not apply: no cgroup is open to Platen.", what),
          root ? fmt::format("Make /sys/fs/cgroup writable, with the {} controller. In a container, have its "
                             "host delegate a cgroup to it.",
                             controller)
               : "Run Platen as root, or in a systemd unit with Delegate=yes.");
    }
  }
  if (root && is_true(at(machine, "mailPortOpen"))) {
    findings.warn("Sites can connect to port 25, and so send mail past the relay's limit.",
                  "Install nftables: apt install nftables. In a container, allow CAP_NET_ADMIN.");
  }
  if (const Strings wanted = texts_of(at(machine, "wanted")); !wanted.empty()) {
    findings.warn("Updates need rsync, and off-site backups need rclone.",
                  "Install them: apt install " + join(wanted, " "));
  }
  check_sources(app);
  if (const Strings stopped = texts_of(at(machine, "stopped"));
      !stopped.empty() && !app.records.hosted().empty()) {
    throw Error(503, fmt::format("Not running: {}.", join(stopped, ", ")),
                fmt::format("Run `platen serve`. If that does not help, read their logs in {}.",
                            (app.folder / "hosting/logs").string()));
  }
}

void check_address(App& app, const std::string& address, Findings& findings) {
  const auto found = wordpress::discover(app.http, wordpress::read_typed_address(address), "", false);
  findings.ok(fmt::format("WordPress's REST API answers at {}.", found.address.rest_root));
  if (found.approval_page.empty()) {
    throw Error(
        400, "Application Passwords are switched off, or hidden from visitors.",
        "WordPress offers them only over HTTPS, and a security plugin can disable them: allow them there.");
  }
  findings.ok(fmt::format("It offers Application Passwords. Connect it with `platen site connect {}`.",
                          shell_quoted(found.address.url)));
}

void check_site(App& app, const sites::Site& site, Findings& findings) {
  if (const std::string status = app.records.get(site.id).status; status != "running") {
    findings.warn(fmt::format("Its status is {}.", status),
                  fmt::format("`platen api GET /api/jobs?siteSlug={}` shows why.", site.slug));
    return;
  }
  const auto connection =
      app.connections.open(site, {.credential = app.sites.credential(site), .read_only = true});
  const auto front = connection->rest().send({.route = "/", .query = {{"_fields", "name"}}});
  findings.ok(fmt::format("WordPress's REST API answers at {}.", site.address.url));
  if (front.noisy) {
    findings.warn(
        "PHP prints warnings or other text around its replies. Platen reads past them, but visitors may see "
        "them.",
        "Set WP_DEBUG_DISPLAY to false in wp-config.php, and update the plugin that the PHP error log "
        "names.");
  }
  const auto account = connection->account();
  sites::require_editor(*account);
  findings.ok(fmt::format("It signs in {} ({}).", account->login, join(account->roles, ", ")));
  connection->rest().get("/wp/v2/posts", {{"context", "edit"}, {"per_page", 1}, {"_fields", "id"}});

  const auto index = connection->index(sites::Age::fresh);
  if (index->routes().empty()) {
    findings.warn("It hides its REST index, so routes and WooCommerce's abilities cannot be listed.",
                  "Let signed-in users read it, in the site's security plugin.");
  } else {
    findings.ok(fmt::format("It has {} routes{}{}.", index->routes().size(),
                            index->has_namespace("wc/v3") ? ", WooCommerce" : "",
                            index->has_namespace("wp-abilities/v1") ? ", and the Abilities API" : ""));
  }
  if (const auto url = http::Url::parse(site.address.url);
      url->scheme == "http" && !url->is_loopback() && !site.is_hosted()) {
    findings.warn("It is reached over plain http, so its password crosses the network unencrypted.",
                  "Give it a certificate, and connect its https address.");
  }
}

Array examine(App& app, const std::string& subject) {
  if (subject.find_first_of(".:/") != std::string::npos) {
    return Findings("site").gather([&](Findings& findings) { check_address(app, subject, findings); });
  }
  std::vector<std::future<Array>> examinations;
  if (subject.empty()) {
    examinations.push_back(std::async([&] {
      return Findings("this machine").gather([&](Findings& findings) { check_machine(app, findings); });
    }));
    examinations.push_back(std::async([&] {
      return Findings("hosting").gather([&](Findings& findings) { check_hosting(app, findings); });
    }));
  }
  for (const auto& site : subject.empty() ? app.sites.list() : std::vector{app.sites.get(subject)}) {
    examinations.push_back(std::async(std::launch::async, [&app, site] {
      return Findings(site.slug).gather([&](Findings& findings) { check_site(app, site, findings); });
    }));
  }
  Array all;
  for (auto& examination : examinations) std::ranges::move(examination.get(), std::back_inserter(all));
  return all;
}

}  // namespace

int doctor(App& app, const Arguments& arguments) {
  const Array findings = examine(app, arguments.name);
  if (arguments.json) print_json(findings);
  Json subject;
  for (const Json& finding : arguments.json ? Array() : findings) {
    if (std::exchange(subject, at(finding, "subject")) != at(finding, "subject")) print(text_of(subject));
    const std::string status = text_of(at(finding, "status"));
    print(fmt::format("  {:8} {}", status, text_of(at(finding, "message"))), status == "ok" ? Colour::green
                                                                             : status == "failed"
                                                                                 ? Colour::red
                                                                                 : Colour::yellow);
    if (!is_blank(at(finding, "fix"))) print(fmt::format("  {:8} Fix: {}", "", text_of(at(finding, "fix"))));
  }
  return std::ranges::any_of(findings, [](const Json& finding) { return at(finding, "status") == "failed"; })
             ? 1
             : 0;
}

}  // namespace platen::cli
