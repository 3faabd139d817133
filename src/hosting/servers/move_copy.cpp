#include "hosting/servers/move_copy.h"

#include <fmt/format.h>

#include <future>
#include <mutex>
#include <thread>

#include "hosting/addresses.h"
#include "hosting/runtime.h"
#include "hosting/servers/applying.h"
#include "hosting/servers/sending.h"
#include "hosting/visit.h"

namespace platen::hosting {
namespace {

using namespace std::chrono_literals;

class Mover {
 public:
  Mover(const Platform& platform, jobs::Run& run, const Site& site, const Site& copy)
      : platform_(platform),
        run_(run),
        site_(site),
        copy_(copy),
        source_(platform.on(site)),
        target_(platform.on(copy)),
        with_database_(site.on_host({{"database", site.database}})) {}

  void prepare() {
    run_.step("Preparing the new server.");
    target_.call("services.up", {}, patiently());
    const auto bytes = source_.call("move.measure", with_database_).to_number<std::int64_t>();
    target_.call("move.require_room", {{"bytes", bytes * 5 / 2}});
    target_.call("site.remove", site_.on_host());
    target_.call("database.remove", with_database_);
    configure(platform_, copy_);
    // Until the switch, only Platen's checks get in, so that no visitor writes to a copy that may be thrown
    // away.
    target_.call("update.close", site_.on_host({{"token", token_}}), patiently());
    grant_database(platform_, copy_);
    populate(platform_, copy_, "none", run_.cancelled());
    take_certificates_along();
    // Other work may have published the site there already, and Caddy would not look for them again.
    publish(platform_, copy_.server_id, run_.cancelled(), true);
    publish(platform_, site_.server_id, run_.cancelled());
  }

  void copy_while_open() {
    run_.step("Copying the site while it stays open.");
    copy_files(false, false);
    pour({source_, "move.dump", with_database_}, {target_, "move.load", with_database_}, run_.cancelled());
    if (site_.status == "running") {
      was_up_ = probe(platform_, site_, run_.cancelled()).up;
      bring_online(platform_, copy_, run_.cancelled());
      require_copy_up();
      require_way_to_copy();
    }
    copy_files(true, false);
  }

  void switch_over(const std::string& quiesce) {
    const Object copied = members_of(target_.call("move.fingerprint", with_database_, patiently()));
    const Object freeze =
        site_.on_host({{"token", token_}, {"holds", quiesce == "none"}, {"stops", quiesce == "stop"}});
    run_.step("Closing the site, and copying what has changed.");
    const Millis began = now();
    source_.call("move.freeze", freeze, patiently());
    {
      const std::jthread renewing([&](const std::stop_token& stop) { stay_frozen(freeze, stop); });
      auto files = std::async(std::launch::async, [&] { copy_files(true, true); });
      copy_changed_tables(copied);
      files.get();
      if (site_.status == "running") require_copy_up();
      target_.call(
          "site.state",
          site_.on_host({{"maintenance", at(source_.call("site.state", site_.on_host()), "maintenance")}}));
      target_.call("update.open", site_.on_host());
    }
    source_.call("move.commit", freeze);
    const Millis closed = now() - began;
    run_.remember("closedMs", closed);
    run_.info(fmt::format("The site was closed for {} ms.", closed));
  }

 private:
  Streams patiently() const { return {.cancelled = run_.cancelled()}; }

  /// So that HTTPS works on the new server before DNS leads there, and the old one knows it by them.
  void take_certificates_along() const {
    const Json files = source_.call("certificates.read", {{"domains", array_of(site_.own_domains)}});
    target_.call("certificates.write", {{"files", files}});
    std::string chains;
    for (const auto& [name, content] : members_of(files)) {
      if (name.ends_with(".crt")) chains += text_of(content) + "\n";
    }
    platform_.database.run("UPDATE moves SET certificates = $2 WHERE site_id = $1", {site_.id, chains});
  }

  void copy_files(bool since_last, bool is_last) const {
    const Json changes =
        source_.call("move.changes", site_.on_host({{"sinceLast", since_last}}), patiently());
    pour({source_, "move.pack", site_.on_host({{"isLast", is_last}})},
         {target_, "move.unpack", site_.on_host(changes.as_object())}, run_.cancelled());
  }

  void copy_changed_tables(const Object& copied) const {
    const Object present = members_of(source_.call("move.fingerprint", with_database_, patiently()));
    Object arguments = with_database_;
    Array unchanged;
    Array gone;
    for (const auto& [table, fingerprint] : copied) {
      if (!present.contains(table)) gone.emplace_back(table);
      if (at(present, table) == fingerprint) unchanged.emplace_back(table);
    }
    assign(arguments, {{"unchanged", unchanged}, {"gone", gone}});
    pour({source_, "move.dump", arguments}, {target_, "move.load", arguments}, run_.cancelled());
  }

  /// A failure here shows when the move is committed.
  void stay_frozen(const Object& freeze, const std::stop_token& stop) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    while (!std::condition_variable_any().wait_for(lock, stop, 4s, [&] { return stop.stop_requested(); })) {
      try {
        source_.call("move.stay_frozen", freeze);
      } catch (const Error&) {
        return;
      }
    }
  }

  void require_copy_up() const {
    http::Headers headers;
    headers.add("X-Platen-Check", token_);
    const auto home =
        visit(platform_, copy_, http::Url::parse(copy_.address.url + "/").value(), headers, run_.cancelled());
    if (!was_up_ || (home && (home->status < 400 || home->status == 401 || home->status == 403))) return;
    throw Error(
        502,
        fmt::format("On the new server the site {}.",
                    Verdict{false, home ? std::optional<std::int64_t>(home->status) : std::nullopt}.words()),
        "Compare the two servers' PHP extensions.");
  }

  void require_way_to_copy() const {
    const Server target = platform_.servers.get(copy_.server_id);
    Array ports(1, platform_.settings.http_port);
    if (site_.address.url.starts_with("https:")) ports.emplace_back(platform_.settings.https_port);
    source_.call("move.require_way", {{"address", target.public_ip}, {"ports", ports}});
  }

  const Platform& platform_;
  jobs::Run& run_;
  const Site& site_;
  const Site& copy_;
  Place source_;
  Place target_;
  Object with_database_;
  std::string token_ = random_token();
  bool was_up_ = false;
};

}  // namespace

void copy_and_switch(const Platform& platform, jobs::Run& run, const Site& site, const Site& copy,
                     const std::string& quiesce) {
  Mover mover(platform, run, site, copy);
  mover.prepare();
  mover.copy_while_open();
  mover.switch_over(quiesce);
}

}  // namespace platen::hosting
