#include "hosting/dns/records.h"

#include <fmt/format.h>

#include <algorithm>

namespace platen::hosting {
namespace {

bool is_same(const DnsRecord& one, const DnsRecord& other) {
  return one.type == other.type && one.content == other.content;
}

/// Those that would still send some visitors elsewhere, or may not stand beside it.
std::vector<DnsRecord> rivals_of(const DnsRecord& wanted, std::vector<DnsRecord> present) {
  const Strings types = wanted.type == "TXT" ? Strings{"TXT", "CNAME"} : Strings{"A", "AAAA", "CNAME"};
  const bool is_there =
      std::ranges::any_of(present, [&](const DnsRecord& one) { return is_same(one, wanted); });
  // Beside a record that is right already, one of the other family of addresses is most likely this server's
  // too.
  std::erase_if(present, [&](const DnsRecord& one) {
    return !contains(types, one.type) || is_same(one, wanted) || (is_there && one.type != wanted.type);
  });
  return present;
}

}  // namespace

DnsRecord address_record(const std::string& name, const Server& server) {
  if (server.public_ip.empty()) {
    throw Error(409, fmt::format("The server {} has no publicIp to put in DNS.", server.name),
                fmt::format("Give it one with PATCH /api/servers/{}.", server.id));
  }
  return {contains(server.public_ip, ":") ? "AAAA" : "A", name, server.public_ip};
}

void refuse_conflicts(Cloudflare& dns, const std::vector<DnsRecord>& wanted, const char* option) {
  Array conflicts;
  Strings named;
  for (const DnsRecord& record : wanted) {
    for (const DnsRecord& rival : rivals_of(record, dns.records_at(record.name))) {
      if (rival.is_ours) continue;
      conflicts.emplace_back(rival.describe());
      named.push_back(fmt::format("{} {} {}", rival.name, rival.type, shorten(rival.content, 60)));
    }
  }
  if (conflicts.empty()) return;
  throw Error(409,
              fmt::format("Nothing was written, as it would replace records that Platen did not make: {}.",
                          join(named, "; ")),
              fmt::format("If their owner agrees, repeat the call with {}: true.", option))
      .with("conflicts", conflicts);
}

Object put_record(Cloudflare& dns, const DnsRecord& wanted) {
  const auto present = dns.records_at(wanted.name);
  const auto rivals = rivals_of(wanted, present);
  const bool is_there =
      std::ranges::any_of(present, [&](const DnsRecord& one) { return is_same(one, wanted); });
  // One is overwritten, so that the name never leads nowhere.
  const auto kept =
      std::ranges::min_element(rivals, {}, [&](const DnsRecord& one) { return one.type != wanted.type; });
  if (!is_there) {
    DnsRecord record = wanted;
    if (kept != rivals.end()) record.id = kept->id;
    // Since Platen made it, its owner may have put it behind Cloudflare's proxy.
    if (kept != rivals.end() && kept->is_ours && kept->type == wanted.type) {
      dns.amend(record);
    } else {
      dns.write(record);
    }
  }
  for (const DnsRecord& rival : rivals) {
    if (is_there || rival.id != kept->id) dns.remove(rival);
  }
  Object outcome = wanted.describe();
  outcome["action"] = !rivals.empty() ? "updated" : is_there ? "unchanged" : "created";
  outcome["replaced"] = array_from(rivals, [](const DnsRecord& rival) { return rival.describe(); });
  return outcome;
}

std::string follow_in_dns(const Platform& platform, const Strings& names, const Server& server) {
  Strings changed;
  Strings left = names;
  if (has_dns_token(platform)) {
    Cloudflare dns(platform);
    std::erase_if(left, [&](const std::string& name) {
      if (dns.zone_of(name).empty()) return false;
      const DnsRecord wanted = address_record(name, server);
      const auto rivals = rivals_of(wanted, dns.records_at(name));
      if (rivals.empty() || !std::ranges::all_of(rivals, &DnsRecord::is_ours)) return false;
      put_record(dns, wanted);
      changed.push_back(name);
      return true;
    });
  }
  return fmt::format("{}{} Finalise the move once DNS has settled.",
                     changed.empty()
                         ? "Platen has changed no DNS record."
                         : fmt::format("In DNS, {} now lead to {}.", join(changed, ", "), server.public_ip),
                     left.empty() ? "" : fmt::format(" Point {} at {}.", join(left, ", "), server.public_ip));
}

}  // namespace platen::hosting
