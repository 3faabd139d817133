#include "hosting/mail/spf.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.h"
#include "base/pattern.h"

namespace platen::hosting {
namespace {

constexpr int most_lookups = 10;

bool is_in_network(const std::string& address, const std::string& network, const std::string& length) {
  const int family = contains(address, ":") ? AF_INET6 : AF_INET;
  std::array<unsigned char, 16> ours{};
  std::array<unsigned char, 16> theirs{};
  if (inet_pton(family, address.c_str(), ours.data()) != 1 ||
      inet_pton(family, network.c_str(), theirs.data()) != 1)
    return false;
  const auto bits =
      static_cast<std::size_t>(std::min<std::int64_t>(parse_integer(length).value_or(128), 128));
  for (std::size_t bit = 0; bit < bits; ++bit) {
    if (((ours.at(bit / 8) ^ theirs.at(bit / 8)) & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

struct Check {
  const Resolver& resolve;
  const std::string& address;
  int lookups = 0;

  bool passes(const std::string& domain) {
    static const Pattern mechanism(
        R"(([-+~?]?)(all|include|a|mx|ip4|ip6|ptr|exists)(?::([^/]+))?(?:/(\d+))?(?://(\d+))?)");
    const Strings records = spf_records_in(resolve(RecordType::txt, domain));
    if (records.size() != 1)
      throw Error(400, fmt::format("{} has {} SPF records, and must have one.", domain, records.size()));
    std::string redirect;
    for (const auto& term : split(lower(records.front()), " ")) {
      if (term.starts_with("redirect=")) redirect = term.substr(term.find('=') + 1);
      if (contains(term, "=")) continue;
      if (contains(term, "%")) throw Error(501, fmt::format("Platen cannot judge {}.", shorten(term, 80)));
      const auto parts = mechanism.groups(term);
      if (!parts)
        throw Error(400, fmt::format("{} in the SPF record of {} is not valid.", shorten(term, 80), domain));
      const bool is_dual = parts->at(1) != "ip6" && contains(address, ":");
      if (matches(parts->at(1), parts->at(2).empty() ? domain : parts->at(2), parts->at(is_dual ? 4 : 3))) {
        return parts->at(0).empty() || parts->at(0) == "+";
      }
    }
    return !redirect.empty() && matches("include", redirect, "");
  }

  bool matches(const std::string& kind, const std::string& subject, const std::string& length) {
    if (kind == "all") return true;
    if (kind == "ip4" || kind == "ip6") return is_in_network(address, subject, length);
    if (kind == "ptr" || kind == "exists")
      throw Error(501, fmt::format("Platen cannot judge the mechanism {}.", kind));
    if (++lookups > most_lookups)
      throw Error(400, fmt::format("It needs more than {} lookups, so receivers refuse it.", most_lookups));
    if (kind == "include") return passes(subject);
    for (const auto& host : kind == "mx" ? resolve(RecordType::mx, subject) : Strings{subject}) {
      for (const auto& network : resolve(contains(address, ":") ? RecordType::aaaa : RecordType::a, host)) {
        if (is_in_network(address, network, length)) return true;
      }
    }
    return false;
  }
};

}  // namespace

Strings spf_records_in(Strings texts) {
  std::erase_if(texts, [](const std::string& text) { return !(lower(text) + " ").starts_with("v=spf1 "); });
  return texts;
}

bool spf_allows(const Resolver& resolve, const std::string& domain, const std::string& address) {
  return Check{resolve, address}.passes(domain);
}

std::string spf_with(const std::string& record, const Strings& addresses) {
  Strings terms = split(record.empty() ? "v=spf1 ~all" : record, " ");
  for (const auto& address : addresses | std::views::reverse) {
    const std::string term = (contains(address, ":") ? "ip6:" : "ip4:") + address;
    if (!contains(terms, term)) terms.insert(terms.begin() + 1, term);
  }
  return join(terms, " ");
}

}  // namespace platen::hosting
