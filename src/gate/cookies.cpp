#include "gate/cookies.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/pattern.h"
#include "gate/origin.h"

namespace platen::gate {
namespace {

/// A browser takes a __Host- cookie only from the host itself, and only if it is Secure. Safari takes no such
/// cookie over plain HTTP, so an address of this machine, which has no sibling, gets a plain one.
bool is_secure(const http::Headers& headers, const Settings& settings) {
  static const Pattern numeric(R"(http://(127\.[\d.]+|\[::1\])(:\d+)?)");
  return !numeric.matches(own_origin(headers, settings));
}

std::string name_of(access::Ticket ticket, bool secure) {
  return fmt::format("{}platen_{}", secure ? "__Host-" : "",
                     ticket == access::Ticket::session ? "session" : "sign_in");
}

}  // namespace

void require_own_page(const http::Headers& headers, const Settings& settings) {
  const std::string own = own_origin(headers, settings);
  if (!contains({"", "none", "same-origin"}, headers.get("Sec-Fetch-Site")) ||
      (headers.has("Origin") && headers.get("Origin") != own)) {
    throw Error(403, fmt::format("Only the dashboard's own pages, at {}, may use a session.", own),
                "Behind a proxy, set server.url and have the proxy pass Host on.");
  }
}

std::string read_cookie(const http::Headers& headers, const Settings& settings, access::Ticket ticket) {
  const std::string start = name_of(ticket, is_secure(headers, settings)) + "=";
  for (const auto& cookie : split(headers.get("Cookie"), ";")) {
    if (cookie.starts_with(start)) return cookie.substr(start.size());
  }
  return "";
}

std::string cookie_for(const http::Headers& headers, const Settings& settings, access::Ticket ticket,
                       const std::string& token) {
  const bool secure = is_secure(headers, settings);
  return fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}", name_of(ticket, secure), token,
                     token.empty() ? 0 : lifetime_of(ticket).count(), secure ? "; Secure" : "");
}

}  // namespace platen::gate
