#include "gate/authenticator.h"

#include <fmt/format.h>

#include "base/pattern.h"
#include "gate/cookies.h"
#include "gate/origin.h"

namespace platen::gate {
namespace {

constexpr const char* how_to_sign_in =
    "Send Authorization: Bearer with a key from `platen key create NAME`, or Basic with a WordPress user "
    "name and Application Password.";

bool is_own_token(const std::string& token) {
  return token.starts_with(access::Keys::prefix) || token.starts_with(access::OauthGrants::access_prefix);
}

}  // namespace

Authenticator::Authenticator(const Services& services)
    : services_(services),
      jwt_(services.settings, services.http),
      requests_(services.settings.requests_per_minute),
      failures_(services.settings.failed_sign_ins_per_minute) {
  access::parse_level(services.settings.jwt_level);
}

Caller Authenticator::authenticate(const http::Request& request, const std::optional<std::string>& slug) {
  static const Pattern header(R"((basic|bearer) +(\S+))");
  const auto parts = header.groups(request.headers.get("Authorization"));
  if (!parts) throw Error(401, "The request has no credential.", how_to_sign_in);

  Caller caller;
  if (lower((*parts)[0]) == "basic") {
    caller = from_password((*parts)[1], request, slug);
  } else {
    try {
      caller = from_token((*parts)[1], request);
    } catch (const Error& error) {
      if (error.status() == 401) count_failure(request.peer);
      throw;
    }
  }
  charge(caller, 1);

  if (slug) {
    const auto site = services_.sites.find(*slug);
    if (!site || !caller.reaches(site->id)) {
      throw Error(404, fmt::format("There is no site \"{}\".", shorten(*slug, 60)),
                  "`platen site list` shows the names.");
    }
    caller.sites = std::set{site->id};
  }
  return caller;
}

void Authenticator::authenticate_key(const http::Request& request, Caller& caller) {
  static const Pattern header(R"(bearer +(\S+))");
  const char* hint = "Send Authorization: Bearer with a key from `platen key create NAME`.";
  const auto parts = header.groups(request.headers.get("Authorization"));
  if (!parts) throw Error(401, "The request has no key.", hint);
  const std::string& token = parts->front();
  // Anything else may be a password, pasted in the wrong place.
  const bool is_ours = is_own_token(token);
  const Bearer bearer{.prefix = is_ours ? valid_utf8(token.substr(0, 12)) : "", .peer = request.peer};
  caller.bearer = bearer;
  try {
    if (!is_ours) throw Error(401, "The panel takes only Platen's own keys.", hint);
    caller = caller_with(key_for(token, request));
    caller.bearer = bearer;
  } catch (const Error& error) {
    if (error.status() == 401) count_failure(request.peer);
    throw;
  }
  charge(caller, 1);
}

void Authenticator::charge(const Caller& caller, std::size_t messages) {
  if (requests_.take(caller.id, static_cast<std::int64_t>(messages))) return;
  throw Error(429,
              fmt::format("This credential has sent over {} requests in a minute.",
                          services_.settings.requests_per_minute),
              "Wait a minute, or raise limits.requests_per_minute.");
}

access::Key Authenticator::key_for(const std::string& token, const http::Request& request) {
  if (token.starts_with(access::Keys::prefix)) return services_.keys.verify(token);
  return services_.grants.verify(token, own_origin(request.headers, services_.settings) + request.path);
}

Caller Authenticator::from_session(const http::Request& request) {
  const std::string token = read_cookie(request.headers, services_.settings, access::Ticket::session);
  const auto account = services_.accounts.holder_of(access::Ticket::session, token);
  if (!account) throw Error(401, "The session has ended.", "Sign in again.");
  require_own_page(request.headers, services_.settings);
  if (request.method != "GET" && request.headers.get("X-CSRF") != "1") {
    throw Error(403, "A session's changes need the header X-CSRF: 1.");
  }
  Caller caller{.id = fmt::format("account {}", account->id),
                .name = account->username,
                .level = access::Level::full,
                .is_owner = true,
                .account_id = account->id};
  charge(caller, 1);
  return caller;
}

Caller Authenticator::from_token(const std::string& token, const http::Request& request) {
  if (is_own_token(token)) {
    const access::Key key = key_for(token, request);
    services_.keys.note_use(key);
    return caller_with(key);
  }
  const std::string name = "jwt:" + jwt_.verify(token);
  const auto site = services_.sites.find(services_.settings.jwt_site);
  if (!site) {
    throw Error(401, "The setting jwt.site names no connected site.", "Connect it, or correct the setting.");
  }
  return {.id = name,
          .name = name,
          .level = access::parse_level(services_.settings.jwt_level),
          .sites = std::set{site->id}};
}

Caller Authenticator::from_password(const std::string& encoded, const http::Request& request,
                                    const std::optional<std::string>& slug) {
  const std::string pair = from_base64(encoded).value_or("");
  const auto colon = pair.find(':');
  if (colon == 0 || colon == std::string::npos) {
    throw Error(401, "The Basic credential is not base64 of user:password.", how_to_sign_in);
  }
  const wordpress::Credential credential{pair.substr(0, colon), pair.substr(colon + 1)};
  const sites::Site site = site_for_password(request, slug);

  // A guess is counted before it reaches the site, so that many at once gain nothing. A password that the
  // site has accepted lately is no guess, so others at the same address cannot lock its owner out.
  const auto sign_in = [&] {
    return services_.connections.open(site, {.credential = credential})->account();
  };
  const std::string hash = hash_of(fmt::format("{} {}", site.id, pair));
  accepted_passwords_.get(hash, {}, [&] {
    count_failure(request.peer);
    try {
      sign_in();
    } catch (const Error& error) {
      if (error.status() != 401) failures_.refund(request.peer);
      throw;
    }
    failures_.refund(request.peer);
    return true;
  });

  try {
    const auto account = sign_in();
    return {.id = fmt::format("user {} of {}", account->id, site.id),
            .name = account->login,
            .level = access::Level::manage,
            .sites = std::set{site.id},
            .credential = credential};
  } catch (const Error& error) {
    if (error.status() == 401) accepted_passwords_.forget(hash);
    throw;
  }
}

sites::Site Authenticator::site_for_password(const http::Request& request,
                                             const std::optional<std::string>& slug) const {
  const auto all = services_.sites.list();
  const std::string host =
      http::Url::parse("http://" + request.headers.get("Host")).value_or(http::Url{}).host;
  const auto site = std::ranges::find_if(all, [&](const sites::Site& one) {
    if (slug) return one.slug == *slug;
    const auto url = http::Url::parse(one.address.url).value();
    return all.size() == 1 || host == one.slug + ".localhost" || (host == url.host && !url.is_loopback());
  });
  if (site != all.end()) return *site;
  throw Error(401, "An Application Password is for one site, and this address does not name one.",
              "Use /sites/SLUG/mcp with the slug of a connected site, or a Platen key.");
}

void Authenticator::count_failure(const std::string& peer) {
  if (!failures_.take(peer)) {
    throw Error(
        429, "Too many sign-ins from this address have failed.",
        "Wait a minute, then use the right credential. The limit is limits.failed_sign_ins_per_minute.");
  }
}

}  // namespace platen::gate
