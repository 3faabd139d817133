#include "hosting/dns/lookup.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>
#include <resolv.h>

#include <array>
#include <span>

#include "base/error.h"

namespace platen::hosting {
namespace {

int number_of(RecordType type) {
  constexpr std::array numbers{ns_t_a, ns_t_aaaa, ns_t_mx, ns_t_ptr, ns_t_txt};
  return numbers.at(static_cast<std::size_t>(type));
}

std::string text_in(const ns_msg& message, const ns_rr& record) {
  const std::span data(ns_rr_rdata(record), ns_rr_rdlen(record));
  std::array<char, NS_MAXDNAME> text{};
  const auto type = ns_rr_type(record);
  if (type == ns_t_txt) {
    std::string joined;
    for (std::size_t start = 0; start < data.size() && start + data[start] < data.size();
         start += data[start] + 1U) {
      joined.append(reinterpret_cast<const char*>(&data[start]) + 1, data[start]);
    }
    return valid_utf8(joined);
  }
  if ((type == ns_t_a && data.size() == NS_INADDRSZ) || (type == ns_t_aaaa && data.size() == NS_IN6ADDRSZ)) {
    inet_ntop(type == ns_t_a ? AF_INET : AF_INET6, data.data(), text.data(), text.size());
  } else if (data.size() > 2 && (type == ns_t_mx || type == ns_t_ptr)) {
    dn_expand(ns_msg_base(message), ns_msg_end(message), &data[type == ns_t_mx ? 2 : 0], text.data(),
              text.size());
  }
  return lower(text.data());
}

}  // namespace

bool may_look_up(const Settings& settings) {
  return !settings.offline || settings.resolver.starts_with("127.");
}

Strings look_up(const Settings& settings, RecordType type, const std::string& name) {
  if (!may_look_up(settings)) throw Error(502, "Platen is offline, so it asks no DNS server.");
  struct __res_state state{};
  res_ninit(&state);
  const std::unique_ptr<struct __res_state, void (*)(res_state)> closing(&state, res_nclose);
  state.retrans = 3;
  state.retry = 2;
  if (!settings.resolver.empty()) {
    state.nscount = 1;
    state.nsaddr_list[0] = {.sin_family = AF_INET, .sin_port = htons(NS_DEFAULTPORT)};
    if (inet_pton(AF_INET, settings.resolver.c_str(), &state.nsaddr_list[0].sin_addr) != 1) {
      throw Error(502, "hosting.resolver is not an IPv4 address.");
    }
  }
  std::vector<unsigned char> answer(NS_MAXMSG);
  const int size = res_nquery(&state, name.c_str(), ns_c_in, number_of(type), answer.data(), NS_MAXMSG);
  if (size < 0 && (state.res_h_errno == HOST_NOT_FOUND || state.res_h_errno == NO_DATA)) return {};
  ns_msg message{};
  if (size < 0 || ns_initparse(answer.data(), size, &message) != 0) {
    throw Error(502, fmt::format("DNS gives no answer for {}.", name));
  }
  Strings found;
  ns_rr record{};
  for (int index = 0; ns_parserr(&message, ns_s_an, index, &record) == 0; ++index) {
    if (ns_rr_type(record) == number_of(type)) found.push_back(text_in(message, record));
  }
  return found;
}

Strings addresses_of(const Settings& settings, const std::string& name) {
  return united(look_up(settings, RecordType::a, name), look_up(settings, RecordType::aaaa, name));
}

Strings names_of(const Settings& settings, const std::string& address) {
  std::array<unsigned char, NS_IN6ADDRSZ> bytes{};
  const bool is_v4 = inet_pton(AF_INET, address.c_str(), bytes.data()) == 1;
  if (!is_v4) inet_pton(AF_INET6, address.c_str(), bytes.data());
  std::string name = is_v4 ? "in-addr.arpa" : "ip6.arpa";
  for (const unsigned byte : std::span(bytes).first(is_v4 ? NS_INADDRSZ : NS_IN6ADDRSZ)) {
    name.insert(0, is_v4 ? fmt::format("{}.", byte) : fmt::format("{:x}.{:x}.", byte % 16, byte / 16));
  }
  return look_up(settings, RecordType::ptr, name);
}

std::optional<std::string> canonical_address(const std::string& text) {
  const int family = contains(text, ":") ? AF_INET6 : AF_INET;
  std::array<unsigned char, NS_IN6ADDRSZ> bytes{};
  std::array<char, INET6_ADDRSTRLEN> written{};
  if (inet_pton(family, text.c_str(), bytes.data()) != 1) return std::nullopt;
  return inet_ntop(family, bytes.data(), written.data(), written.size());
}

}  // namespace platen::hosting
