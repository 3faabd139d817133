// An app's request to be let in, and a person's answer to it.
#include <set>

#include "base/pattern.h"
#include "gate/origin.h"
#include "panel/endpoint.h"
#include "panel/oauth_endpoint.h"
#include "panel/operations/all.h"
#include "panel/operations/rights.h"

namespace platen::panel {
namespace {

std::string origin_of(const Call& call) {
  return gate::own_origin(call.request().headers, call.platform().settings);
}

struct Asked {
  Object query;
  access::Consent consent;
  std::string site;            ///< The slug in its resource.
  std::optional<Error> fault;  ///< One that the app may be told of. Its "code" is that of RFC 6749.

  std::string field(const char* name) const { return text_of(at(query, name)); }

  std::string redirect(const Call& call, http::Query answer) const {
    if (query.contains("state")) answer.emplace_back("state", field("state"));
    answer.emplace_back("iss", origin_of(call));
    return consent.redirect_uri + (contains(consent.redirect_uri, "?") ? "&" : "?") +
           http::encode_query(answer);
  }
};

void check_details(const Call& call, Asked& asked) {
  static const Pattern challenge(R"([\w-]{43})");
  if (asked.field("response_type") != "code") {
    throw Error(400, "The app must ask for response_type=code.").with("code", "unsupported_response_type");
  }
  asked.consent.challenge = asked.field("code_challenge");
  if (!challenge.matches(asked.consent.challenge) || asked.field("code_challenge_method") != "S256") {
    throw Error(400, "The app sent no PKCE challenge with the method S256.").with("code", "invalid_request");
  }
  const std::string origin = origin_of(call);
  const std::string resource = access::canonical_resource(
      asked.query.contains("resource") ? asked.field("resource") : origin + "/mcp");
  const auto site =
      resource.starts_with(origin) ? site_of_resource(resource.substr(origin.size())) : std::nullopt;
  if (!site || (!site->empty() && !call.platform().sites.find(*site))) {
    throw Error(400, "The app asks for a resource that is not an MCP address of this Platen.")
        .with("code", "invalid_target");
  }
  asked.consent.resource = resource;
  asked.site = *site;
}

/// Nothing for an app that Platen is not waiting for. Throws an Error if there is no safe place to send a
/// fault to.
std::optional<Asked> read_request(const Call& call) {
  Asked asked{.query = parse_query(trim(call.text("query"), "?"))};
  if (asked.field("client_id").empty()) throw Error(400, "The link has no client_id.");
  const auto client = call.services().clients.find(asked.field("client_id"));
  if (!client) return std::nullopt;
  const bool is_implied = !asked.query.contains("redirect_uri") && client->redirect_uris.size() == 1;
  asked.consent = {.client = *client,
                   .redirect_uri = is_implied ? client->redirect_uris.front() : asked.field("redirect_uri"),
                   .approved_by = call.caller().name};
  if (!client->redirects_to(asked.consent.redirect_uri)) {
    throw Error(400, "The link's redirect address is not one of the app's.");
  }
  try {
    check_details(call, asked);
  } catch (const Error& error) {
    asked.fault = error;
  }
  return asked;
}

std::string requested_level(const Asked& asked) {
  const Strings scopes = split(asked.field("scope"), " ");
  for (const std::string level : {"full", "manage"}) {
    if (contains(scopes, "platen:" + level) || contains(scopes, "wpl7:" + level)) return level;
  }
  return "read";
}

Reply check_request(Call& call) {
  require_mcp(call.services());
  std::optional<Asked> asked;
  try {
    asked = read_request(call);
  } catch (const Error& error) {
    return {.body = Object{{"status", "error"}, {"message", error.sentences()}, {"redirectTo", nullptr}}};
  }
  if (!asked) return {.body = Object{{"status", "closed"}}};
  if (const auto& fault = asked->fault) {
    return {.body =
                Object{{"status", "error"},
                       {"message", fault->what()},
                       {"redirectTo", asked->redirect(call, {{"error", text_of(at(fault->details(), "code"))},
                                                             {"error_description", fault->what()}})}}};
  }
  const access::Consent& consent = asked->consent;
  const bool is_document = access::is_document(consent.client.id);
  return {.body = Object{
              {"status", "ready"},
              {"client",
               Object{{"name", consent.client.name},
                      {"redirectHost", access::redirect_host(consent.redirect_uri)},
                      {"publisher", or_null(is_document ? access::redirect_host(consent.client.id) : "")}}},
              {"resource", consent.resource},
              {"surface", consent.resource == origin_of(call) + "/mcp" ? "panel" : "gateway"},
              {"site", or_null(asked->site)},
              {"requestedAccess", requested_level(*asked)}}};
}

Reply decide(Call& call) {
  require_mcp(call.services());
  const auto asked = read_request(call);
  if (!asked) {
    throw Error(409, "Platen is no longer waiting for this app.",
                "Choose Connect an app, and start again in the app.");
  }
  if (asked->fault) throw Error(*asked->fault);
  if (!call.flag("approve")) {
    return {.body = Object{{"redirectTo", asked->redirect(call, {{"error", "access_denied"}})}}};
  }

  access::Key rights = with_rights(call, {});
  if (!asked->site.empty()) rights.sites = std::set{call.site_named(asked->site).id};
  std::string code;
  call.platform().database.transaction([&] {
    call.services().clients.approve(asked->consent.client);
    code = call.services().gate.grants.grant(asked->consent, rights);
  });
  return {.body = Object{{"redirectTo", asked->redirect(call, {{"code", code}})}}};
}

const std::string query_input =
    R"({"query": {"type": "string", "maxLength": 8000, "description": "That of /oauth/authorize."})";

}  // namespace

Declarations consent_operations() {
  return {
      {.endpoint = "POST /api/oauth/authorize/check",
       .summary = "Tell what an app asks for. The status is closed for one that Platen is not waiting for.",
       .level = Level::full,
       .tool = Tool::none,
       .body = query_input + "}",
       .required = {"query"},
       .returns = "{status: ready, closed or error, client, resource, site, requestedAccess, message, …}",
       .session_only = true,
       .handler = check_request},
      {.endpoint = "POST /api/oauth/authorize/decision",
       .summary = "Give or refuse consent to an app.",
       .level = Level::full,
       .tool = Tool::none,
       .body = query_input + R"(, "approve": {"type": "boolean"},)" + rights_inputs + "}",
       .required = {"query", "approve"},
       .returns = "{redirectTo}",
       .session_only = true,
       .handler = decide},
  };
}

}  // namespace platen::panel
