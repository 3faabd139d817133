#include "hosting/mail/domains.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/pattern.h"
#include "hosting/dns/records.h"
#include "hosting/mail/delivery.h"
#include "hosting/mail/dkim.h"
#include "hosting/mail/spf.h"

namespace platen::hosting {
namespace {

constexpr const char* first_dmarc = "v=DMARC1; p=none";

Object verdict(const char* word, const Strings& found, const std::string& detail) {
  return {{"verdict", word}, {"found", or_null(join(found, "\n"))}, {"detail", detail}};
}

Object guarded(const std::function<Object()>& check) {
  try {
    return check();
  } catch (const Error& error) {
    return verdict("error", {}, error.sentences());
  }
}

std::vector<Site> sites_of(const Platform& platform, const std::string& domain) {
  auto sites = platform.records.hosted();
  std::erase_if(sites,
                [&](const Site& site) { return !contains(mail_domains_of(site.own_domains), domain); });
  return sites;
}

/// Those of every server, as any site may be moved to any of them; but first those that send its mail now.
Strings sending_addresses(const Platform& platform, const std::vector<Site>& sites, bool only_present) {
  Strings addresses;
  for (const Server& server : platform.servers.list()) {
    const bool sends = sites.empty() || std::ranges::count(sites, server.id, &Site::server_id) > 0;
    if (!server.public_ip.empty() && (sends || !only_present))
      addresses = united(addresses, {server.public_ip});
  }
  return addresses;
}

Strings dmarc_records_in(Strings texts) {
  std::erase_if(texts,
                [](const std::string& text) { return !replace_all(text, " ", "").starts_with("v=DMARC1"); });
  return texts;
}

Object check_spf(const Platform& platform, const std::string& domain, const Strings& addresses) {
  const Resolver resolve = [&](RecordType type, const std::string& name) {
    return look_up(platform.settings, type, name);
  };
  const Strings found = spf_records_in(resolve(RecordType::txt, domain));
  if (found.empty()) return verdict("missing", found, "It has no SPF record.");
  if (!platform.preferences.get("smtp").is_null())
    return verdict("warn", found, "Mail goes through the provider, who says what SPF needs.");
  if (addresses.empty()) return verdict("warn", found, "Its server has no publicIp to look for.");
  try {
    for (const auto& address : addresses) {
      if (!spf_allows(resolve, domain, address))
        return verdict("error", found, fmt::format("It does not allow {}.", address));
    }
  } catch (const Error& error) {
    return verdict(error.status() == 501 ? "warn" : "error", found, error.what());
  }
  return verdict("ok", found, fmt::format("It allows {}.", join(addresses, ", ")));
}

Object check_dkim(const Platform& platform, const std::optional<DkimKey>& key) {
  static const Pattern public_key(R"((?:^|;)p=([^;]*))");
  if (!key) return verdict("missing", {}, "It has no signing key. POST /api/mail/dkim makes one.");
  const Strings found = look_up(platform.settings, RecordType::txt, key->record().name);
  if (found.empty())
    return verdict("missing", found, fmt::format("There is no record {}.", key->record().name));
  if (found.size() > 1 || public_key.find(replace_all(found.front(), " ", "")) != key->public_key) {
    return verdict("error", found, "The record is not that of the key alone.");
  }
  if (!key->earlier_selector.empty()) complete_rotation(platform, *key);
  return verdict("ok", found, "The record has the key.");
}

/// A name without a policy has that of the names above it.
Strings find_dmarc(const std::string& domain,
                   const std::function<Strings(const std::string& name)>& texts_at) {
  for (std::string name = domain; contains(name, "."); name.erase(0, name.find('.') + 1)) {
    if (Strings found = dmarc_records_in(texts_at("_dmarc." + name)); !found.empty()) return found;
  }
  return {};
}

Object check_dmarc(const Platform& platform, const std::string& domain) {
  static const Pattern policy(R"(;\s*p\s*=\s*(none|quarantine|reject)\b)");
  const Strings found = find_dmarc(
      domain, [&](const std::string& name) { return look_up(platform.settings, RecordType::txt, name); });
  if (found.empty()) return verdict("missing", found, "It has no DMARC record.");
  const auto chosen = policy.find(found.front());
  if (found.size() > 1 || !chosen)
    return verdict("error", found, "It must have one DMARC record, with a policy.");
  return verdict("ok", found, fmt::format("Its policy is {}.", lower(*chosen)));
}

Object outcome_of(const DnsRecord& record, const char* action) {
  Object outcome = record.describe();
  outcome["action"] = action;
  return outcome;
}

Object merge_spf(Cloudflare& dns, DnsRecord record, const Strings& addresses) {
  const std::string before = std::exchange(record.content, spf_with(record.content, addresses));
  if (record.content == before) return outcome_of(record, "unchanged");
  if (before.empty()) return outcome_of(dns.write(record), "created");
  dns.amend(record);
  Object outcome = outcome_of(record, "merged");
  outcome["before"] = before;
  return outcome;
}

}  // namespace

Strings mail_domains(const Platform& platform) {
  std::set<std::string> domains;
  for (const Site& site : platform.records.hosted()) {
    for (const auto& name : site.is_staging() ? Strings() : site.own_domains)
      domains.insert(mail_domains_of({name}).front());
  }
  for (const DkimKey& key : dkim_keys(platform)) domains.insert(key.domain);
  return {domains.begin(), domains.end()};
}

Object check_mail_domain(const Platform& platform, const std::string& domain) {
  const auto sites = sites_of(platform, domain);
  const auto key = dkim_key_for(platform, domain);
  Object checked{
      {"domain", domain},
      {"sites", array_from(sites, [](const Site& site) { return site.slug; })},
      {"checkedAt", now()},
      {"spf", guarded([&] { return check_spf(platform, domain, sending_addresses(platform, sites, true)); })},
      {"dkim", guarded([&] { return check_dkim(platform, key); })},
      {"dmarc", guarded([&] { return check_dmarc(platform, domain); })}};
  const Strings spf = split(text_of(at(checked, "spf", "found")), "\n");
  Array records(1,
                DnsRecord{"TXT", domain,
                          spf_with(spf.empty() ? "" : spf.front(), sending_addresses(platform, sites, false))}
                    .describe());
  if (key) records.emplace_back(key->record().describe());
  if (at(checked, "dmarc", "found").is_null())
    records.emplace_back(DnsRecord{"TXT", "_dmarc." + domain, first_dmarc}.describe());
  checked["records"] = records;
  platform.database.run(
      "INSERT INTO mail_checks VALUES ($1, $2) ON CONFLICT (domain) DO UPDATE SET verdicts = $2",
      {domain, dump(checked)});
  return checked;
}

Json last_check_of(const Platform& platform, const std::string& domain) {
  const auto rows = platform.database.run("SELECT verdicts FROM mail_checks WHERE domain = $1", {domain});
  return rows.empty() ? Json() : store::json_in(rows.front(), "verdicts");
}

void check_rotations(const Platform& platform) {
  for (const DkimKey& key : dkim_keys(platform)) {
    if (!key.earlier_selector.empty()) check_mail_domain(platform, key.domain);
  }
}

Array publish_mail_domain(const Platform& platform, const std::string& domain, bool replaces) {
  Cloudflare dns(platform);
  if (!platform.preferences.get("smtp").is_null()) {
    throw Error(409, "Mail goes through the provider of the setting smtp.",
                "Publish the records that it gives you.");
  }
  const auto sites = sites_of(platform, domain);
  // Without its address in it, a new record would say that this very server may not send.
  for (const Site& site : sites) address_record(domain, platform.servers.get(site.server_id));
  const Strings addresses = sending_addresses(platform, sites, false);
  if (addresses.empty()) address_record(domain, platform.servers.get(first_server));
  auto spf = dns.records_at(domain);
  if (std::ranges::count(spf, "CNAME", &DnsRecord::type) > 0 && dns.zone_of(domain) != domain) {
    throw Error(409, fmt::format("{} is a CNAME, so it can have no SPF record of its own.", domain));
  }
  std::erase_if(
      spf, [](const DnsRecord& one) { return one.type != "TXT" || spf_records_in({one.content}).empty(); });
  if (spf.size() > 1)
    throw Error(409, fmt::format("{} has {} SPF records, so receivers ignore them all.", domain, spf.size()),
                "Join them into one first.");

  auto key = dkim_key_for(platform, domain);
  if (!key) {
    key = make_dkim_key(platform, domain, false);
    sync_dkim(platform);
  }
  if (!replaces) refuse_conflicts(dns, {key->record()}, "replace");
  Array outcomes{merge_spf(dns, spf.empty() ? DnsRecord{"TXT", domain} : spf.front(), addresses),
                 put_record(dns, key->record())};

  const Strings dmarc = find_dmarc(domain, [&](const std::string& name) {
    Strings texts;
    for (const DnsRecord& one : dns.zone_of(name).empty() ? std::vector<DnsRecord>() : dns.records_at(name)) {
      texts.push_back(one.type == "CNAME" ? "v=DMARC1 as " + one.content + " has it" : one.content);
    }
    return texts;
  });
  outcomes.emplace_back(dmarc.empty()
                            ? outcome_of(dns.write({"TXT", "_dmarc." + domain, first_dmarc}), "created")
                            : outcome_of({"TXT", "_dmarc." + domain, dmarc.front()}, "kept"));
  platform.database.run("DELETE FROM mail_checks WHERE domain = $1", {domain});
  return outcomes;
}

Object check_mail_hostname(const Platform& platform, const Server& server) {
  const std::string name = server.mail_hostname();
  const auto expect = [&](const std::string& wanted, const std::string& advice,
                          const std::function<Strings()>& find) {
    if (server.public_ip.empty()) return verdict("warn", {}, "The server has no publicIp to look for.");
    return guarded([&] {
      const Strings found = find();
      return contains(found, wanted) ? verdict("ok", found, "It is right.")
                                     : verdict(found.empty() ? "missing" : "error", found, advice);
    });
  };
  return {{"hostname", name},
          {"forward", expect(server.public_ip, fmt::format("{} must lead to {}.", name, server.public_ip),
                             [&] { return addresses_of(platform.settings, name); })},
          {"reverse", expect(name,
                             fmt::format("Have the server's host set the reverse DNS of {} to {}.",
                                         server.public_ip, name),
                             [&] { return names_of(platform.settings, server.public_ip); })}};
}

}  // namespace platen::hosting
