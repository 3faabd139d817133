#include "access/oauth_clients.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/pattern.h"
#include "base/secrets.h"

namespace platen::access {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_redirects = 5;
constexpr std::size_t longest_address = 2000;
constexpr std::size_t largest_document = 16'384;

/// The host and what follows its port. A name under .localhost may be a hosted site, and is not one of these.
std::optional<Strings> loopback_parts(const std::string& uri) {
  static const Pattern loopback(R"((?-i)http://(localhost|127\.0\.0\.1|\[::1\])(?::\d{1,5})?([/?].*)?)");
  return loopback.groups(uri);
}

bool is_usable_redirect(const std::string& uri) {
  static const Pattern plain(R"([!-"$-\[\]-~]+)");
  static const Pattern secure_or_app(
      R"((?-i)https://[\w.:\[\]-]+([/?].*)?|(cursor|vscode|vscode-insiders)://.+)");
  return uri.size() <= longest_address && plain.matches(uri) &&
         (secure_or_app.matches(uri) || loopback_parts(uri));
}

std::string metadata_of(const OauthClient& client) {
  return dump(Object{{"client_id", client.id},
                     {"client_name", client.name},
                     {"redirect_uris", array_of(client.redirect_uris)}});
}

OauthClient stored_client(const Json& metadata) {
  return {text_of(at(metadata, "client_id")), text_of(at(metadata, "client_name")),
          texts_of(at(metadata, "redirect_uris"))};
}

/// Throws a 400 Error whose "code" is that of RFC 7591.
OauthClient client_from(const std::string& id, const Json& metadata) {
  OauthClient client{id, shorten(trim(text_of(at(metadata, "client_name"))), 50),
                     texts_of(at(metadata, "redirect_uris"))};
  if (client.redirect_uris.empty() || client.redirect_uris.size() > most_redirects ||
      !std::ranges::all_of(client.redirect_uris, is_usable_redirect)) {
    throw Error(400,
                "redirect_uris must be 1 to 5 addresses without a fragment: https, http on loopback, "
                "cursor:, vscode: or vscode-insiders:.")
        .with("code", "invalid_redirect_uri");
  }
  static const Pattern printable(R"(\PC+)");
  if (client.name.empty()) client.name = "Unnamed app";
  if (!printable.matches(client.name)) {
    throw Error(400, "client_name must be printable text.").with("code", "invalid_client_metadata");
  }
  return client;
}

}  // namespace

bool OauthClient::redirects_to(const std::string& uri) const {
  const auto parts = loopback_parts(uri);
  return std::ranges::any_of(redirect_uris, [&](const std::string& own) {
    return own == uri || (parts && parts == loopback_parts(own));
  });
}

bool is_document(const std::string& client_id) {
  return client_id.starts_with("https://");
}

std::string redirect_host(const std::string& uri) {
  const auto url = uri.starts_with("http") ? http::Url::parse(uri) : std::nullopt;
  return url ? url->host : uri.substr(0, uri.find(':') + 1);
}

std::optional<ConnectWindow> OauthClients::window() {
  const auto rows = database_.run("SELECT * FROM connect_window WHERE expires_at > $1", {now()});
  if (rows.empty()) return std::nullopt;
  ConnectWindow window{store::number_in(rows.front(), "expires_at")};
  if (const Json client = store::json_in(rows.front(), "client"); client.is_object()) {
    window.client = stored_client(client);
  }
  return window;
}

void OauthClients::open_window() {
  database_.run(
      "INSERT INTO connect_window VALUES (1, $2, NULL) ON CONFLICT (id) DO UPDATE SET expires_at = $2, "
      "client = CASE WHEN connect_window.expires_at > $1 THEN connect_window.client END",
      {now(), now() + millis(10min)});
}

void OauthClients::close_window() {
  database_.run("DELETE FROM connect_window");
}

void OauthClients::reject_registration() {
  database_.run("UPDATE connect_window SET client = NULL");
}

OauthClient OauthClients::register_client(const Json& metadata) {
  OauthClient client = client_from(random_uuid(), metadata);
  if (!database_.number(
          "UPDATE connect_window SET client = $2 WHERE expires_at > $1 AND client IS NULL RETURNING 1",
          {now(), metadata_of(client)})) {
    throw Error(403, "Platen is not waiting for a new app.",
                "In its dashboard, choose Connect an app under Assistants, and then try again.")
        .with("code", "access_denied");
  }
  return client;
}

std::optional<OauthClient> OauthClients::find(const std::string& id) {
  const auto known = database_.run("SELECT metadata FROM oauth_clients WHERE id = $1", {id});
  const auto open = window();
  if (is_document(id)) return open || !known.empty() ? std::optional(fetch(id)) : std::nullopt;
  if (!known.empty()) return stored_client(store::json_in(known.front(), "metadata"));
  return open && open->client && open->client->id == id ? open->client : std::nullopt;
}

void OauthClients::approve(const OauthClient& client) {
  if (database_.number("INSERT INTO oauth_clients VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING 1",
                       {client.id, metadata_of(client)})) {
    close_window();
  }
}

OauthClient OauthClients::fetch(const std::string& address) {
  const auto refusal = [](const std::string& cause) {
    return Error(400, fmt::format("The app's description cannot be used: {}.", cause));
  };
  const auto url = http::Url::parse(address);
  if (!url || url->has_login || url->path.size() < 2 || address.size() > longest_address ||
      contains(address, "#")) {
    throw refusal("client_id is not an https address with a path");
  }
  http::Response response;
  try {
    response = http_.download({.url = *url, .max_bytes = largest_document, .timeout = 10s}, {}, 0);
  } catch (const http::Failure& failure) {
    using Kind = http::Failure::Kind;
    throw refusal(failure.kind == Kind::not_public  ? "its address is not a public one"
                  : failure.kind == Kind::offline   ? "Platen is offline"
                  : failure.kind == Kind::too_large ? "it is over 16 KB"
                                                    : "its address does not give it");
  }
  if (response.status != 200) throw refusal(fmt::format("its address answers {}", response.status));
  const Json metadata = try_parse_json(without_bom(response.body)).value_or(nullptr);
  if (text_of(at(metadata, "client_id")) != address) {
    throw refusal("it does not repeat its own address as client_id");
  }
  return client_from(address, metadata);
}

}  // namespace platen::access
