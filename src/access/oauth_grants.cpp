#include "access/oauth_grants.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/pattern.h"
#include "base/secrets.h"

namespace platen::access {
namespace {

using namespace std::chrono_literals;
using store::number_in;
using store::text_in;

constexpr std::chrono::seconds code_lifetime = 2min;
constexpr std::chrono::seconds access_lifetime = 1h;
constexpr std::chrono::seconds refresh_lifetime = 60 * 24h;
/// For a client whose answer was lost, or that refreshes from two places at once.
constexpr auto refresh_grace = 1min;

Error refusal(const char* code, const std::string& message) {
  return Error(400, message).with("code", code);
}

bool answers_challenge(const std::string& verifier, const std::string& challenge) {
  static const Pattern shape(R"([\w.~-]{43,128})");
  const std::string hash = from_base64(challenge).value_or("");
  const std::vector<unsigned char> bytes(hash.begin(), hash.end());
  return shape.matches(verifier) && sha256_of(verifier) == fmt::format("{:02x}", fmt::join(bytes, ""));
}

void check_request(const Object& form, const store::Row& grant, bool is_code) {
  const auto field = [&](const char* name) { return text_of(at(form, name)); };
  if (field("client_id") != text_in(grant, "client_id")) {
    throw refusal("invalid_grant", "It was issued to another client_id.");
  }
  if (form.contains("resource") && canonical_resource(field("resource")) != text_in(grant, "resource")) {
    throw refusal("invalid_target", "It was issued for another resource.");
  }
  if (!is_code) return;
  if (form.contains("redirect_uri") && field("redirect_uri") != text_in(grant, "redirect_uri")) {
    throw refusal("invalid_grant", "redirect_uri is not the one that was authorised.");
  }
  if (!answers_challenge(field("code_verifier"), text_in(grant, "challenge"))) {
    throw refusal("invalid_grant", "code_verifier does not match the challenge.");
  }
}

}  // namespace

std::string canonical_resource(const std::string& address) {
  const auto url = http::Url::parse(address);
  if (!url || url->has_login || !url->query.empty() || contains(address, "#")) return "";
  return url->origin() + "/" + lower(trim(url->path, "/"));
}

std::string OauthGrants::grant(const Consent& consent, Key rights) {
  // An app chooses its name, and must not pass for someone else in the journal or the jobs.
  const auto is_taken = [&](const std::string& name) {
    return contains({"platen", "cli", "stdio"}, lower(name)) || keys_.active_key(name) ||
           database_.number("SELECT 1 FROM accounts WHERE lower(username) = lower($1)", {name});
  };
  std::string code;
  database_.transaction([&] {
    rights.name = consent.client.name;
    for (int number = 2; is_taken(rights.name); ++number) {
      rights.name = fmt::format("{} ({})", consent.client.name, number);
    }
    rights.expires_at = now() + millis(code_lifetime);
    const std::int64_t id = keys_.verify(keys_.create(rights)).id;
    database_.run("INSERT INTO connections VALUES ($1, $2, $3, $4, $5, $6)",
                  {id, consent.client.id, consent.redirect_uri, consent.challenge, consent.resource,
                   consent.approved_by});
    code = issue("code", "", id, code_lifetime);
  });
  return code;
}

std::string OauthGrants::issue(const char* kind, std::string_view prefix, std::int64_t key_id,
                               std::chrono::seconds lifetime) {
  std::string token = std::string(prefix) + random_token();
  database_.run("INSERT INTO oauth_tokens VALUES ($1, $2, $3, $4, NULL)",
                {hash_of(token), kind, key_id, now() + millis(lifetime)});
  return token;
}

std::optional<store::Row> OauthGrants::find(const char* kind, const std::string& token) {
  auto rows = database_.run(
      "SELECT * FROM oauth_tokens JOIN connections USING (key_id) WHERE hash = $1 AND $2 IN ('', kind)",
      {hash_of(token), kind});
  return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
}

Object OauthGrants::exchange(const Object& form) {
  const bool is_code = at(form, "grant_type") == "authorization_code";
  if (!is_code && at(form, "grant_type") != "refresh_token") {
    throw refusal("unsupported_grant_type", "grant_type must be authorization_code or refresh_token.");
  }
  const std::string token = text_of(at(form, is_code ? "code" : "refresh_token"));
  Object answer;
  database_.transaction([&] {
    const auto grant = find(is_code ? "code" : "refresh", token);
    const auto key = grant ? keys_.find(number_in(*grant, "key_id")) : std::nullopt;
    if (!key || key->state() != "active") {
      throw refusal("invalid_grant", "It is unknown, or its connection has ended.");
    }
    const auto used_at = integer_of(at(*grant, "used_at"));
    if (used_at && (is_code || *used_at < now() - millis(refresh_grace))) {
      keys_.revoke(key->name);
      return;
    }
    if (number_in(*grant, "expires_at") <= now()) throw refusal("invalid_grant", "It has expired.");
    check_request(form, *grant, is_code);

    // A token that was used is kept, so that a thief's use of it is known.
    database_.run("UPDATE oauth_tokens SET used_at = coalesce(used_at, $2) WHERE hash = $1",
                  {hash_of(token), now()});
    database_.run("DELETE FROM oauth_tokens WHERE expires_at < $1", {now() - millis(24h)});
    database_.run("UPDATE keys SET expires_at = $2 WHERE id = $1",
                  {key->id, now() + millis(refresh_lifetime)});
    answer = {{"access_token", issue("access", access_prefix, key->id, access_lifetime)},
              {"token_type", "Bearer"},
              {"expires_in", access_lifetime.count()},
              {"refresh_token", issue("refresh", "platenrt_", key->id, refresh_lifetime)},
              {"scope", "platen:" + name_of(key->level)}};
  });
  if (answer.empty()) throw refusal("invalid_grant", "It has been used before, so its connection is ended.");
  return answer;
}

void OauthGrants::revoke(const std::string& token) {
  database_.transaction([&] {
    const auto grant = find("", token);
    const auto key = grant ? keys_.find(number_in(*grant, "key_id")) : std::nullopt;
    if (key && key->state() == "active") keys_.revoke(key->name);
  });
}

Key OauthGrants::verify(const std::string& token, const std::string& resource) {
  const auto grant = find("access", token);
  if (!grant || number_in(*grant, "expires_at") <= now()) {
    throw Error(401, "This token has expired, or is not of this Platen.", "Refresh it.");
  }
  Key key = keys_.find(number_in(*grant, "key_id")).value();
  if (key.state() != "active") {
    throw Error(401, "This connection has been revoked.", "Connect the app again.");
  }
  if (text_in(*grant, "resource") != canonical_resource(resource)) {
    throw Error(401, fmt::format("This token works only at {}.", text_in(*grant, "resource")),
                "Connect the app to this address too.");
  }
  return key;
}

std::vector<Connection> OauthGrants::connections() {
  std::vector<Connection> active;
  for (const auto& row : database_.run("SELECT * FROM connections ORDER BY key_id")) {
    if (Key key = keys_.find(number_in(row, "key_id")).value(); key.state() == "active") {
      active.push_back({std::move(key), text_in(row, "client_id"), text_in(row, "redirect_uri"),
                        text_in(row, "resource"), text_in(row, "approved_by")});
    }
  }
  return active;
}

}  // namespace platen::access
