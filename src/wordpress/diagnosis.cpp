#include "wordpress/diagnosis.h"

#include <fmt/format.h>

#include "base/pattern.h"
#include "content/markup.h"

namespace platen::wordpress {
namespace {

constexpr const char* where_to_create =
    "Create an Application Password in wp-admin under Users > Profile > Application Passwords, and use it "
    "with your own user name (not the name that you gave it, and not your login password).";

/// The start of what a page says, to recognise it by.
std::string gist(const std::string& page) {
  const std::string text = content::plain_text(shorten(page, 20'000));
  return text.empty() ? "" : fmt::format(" It says: \"{}\"", shorten(text, 160));
}

Error fault(const std::string& cause, const std::string& fix) {
  return {502, cause, fix};
}

}  // namespace

Error explain(const http::Failure& failure, const http::Url& asked) {
  using Kind = http::Failure::Kind;
  const std::string origin = asked.origin();
  switch (failure.kind) {
    case Kind::no_name:
      return fault(fmt::format("The name {} was not found in DNS.", asked.host),
                   "Check the spelling, the domain's DNS records and this machine's network.");
    case Kind::no_connection:
      return fault(
          fmt::format("Cannot connect to {}: the connection was refused, or the host is unreachable.",
                      origin),
          "Check that the site is up, and that the address and port are right.");
    case Kind::tls:
      return fault(
          fmt::format("No secure (TLS) connection to {}: {}.", origin, failure.what()),
          "Give the site a valid certificate for this name, or trust its authority with sites.ca_folder.");
    case Kind::timeout:
      return {504, fmt::format("{} timed out: it did not answer in time.", origin),
              "Try again. If the site is always this slow, ask for less or raise sites.timeout_seconds."};
    case Kind::too_large:
      return fault(fmt::format("The reply from {} is over the limit of {}.", origin, failure.what()),
                   "Ask for less, with per_page or _fields, or use a smaller file.");
    case Kind::not_public:
      return {400, fmt::format("{} is not a public address, or redirects to one that is not.", asked.host),
              "Use an address on the public internet."};
    case Kind::offline:
      return {400, fmt::format("Platen is set to be offline, so it does not fetch from {}.", asked.host),
              "Switch the offline setting off, or send the file itself."};
    case Kind::cancelled:
      return {499, "The call was cancelled."};
    case Kind::broken:
      break;
  }
  return fault(fmt::format("The exchange with {} broke off: {}.", origin, failure.what()),
               "Try again. If it keeps happening, look in the web server's error log.");
}

Error explain(const http::Response& response, const http::Url& asked) {
  static const Pattern fatal(R"(Fatal error|Parse error|critical error|id="error-page")");
  static const Pattern challenge(R"(captcha|challenge-platform|Just a moment|Checking your browser)");
  const int status = response.status;
  const std::string& page = response.body;

  if (auto target = http::redirect_target(asked, response)) {
    target->query.clear();
    return fault(fmt::format("The site redirects its REST API to {}, and credentials are not sent on.",
                             target->text()),
                 "If the site has moved, run `platen site connect` with its new address. If that is a "
                 "sign-in or coming-soon page, exempt the REST API in the plugin that shows it.");
  }
  if (status == 401 && response.headers.has("WWW-Authenticate")) {
    return fault("A Basic Auth gate in front of the site asks for a login of its own (HTTP 401).",
                 "A request can carry only one login, so the REST routes (/wp-json/ and ?rest_route=) need "
                 "an exemption from that gate.");
  }
  if (status == 413) {
    return {413, "The site's web server refuses a request of this size (HTTP 413).",
            "Send a smaller one, or raise the server's limit (client_max_body_size in nginx)."};
  }
  if (status == 429) {
    return fault("The site or its host limits the rate of requests (HTTP 429).",
                 "Wait a minute, then try again.");
  }
  if (contains(page, "Error establishing a database connection")) {
    return fault("WordPress cannot reach its database.",
                 "Check the database server, and its login in wp-config.php.");
  }
  if (status == 503 && contains(lower(page), "maintenance")) {
    return fault(
        "The site is in maintenance mode (HTTP 503).",
        "Try again in a minute. If an update was cut off, delete .maintenance in the site's folder.");
  }
  if (status == 401 || status == 403 || status == 406 || status == 418 ||
      response.headers.has("cf-mitigated") || (status != 200 && challenge.occurs_in(page))) {
    return fault(
        fmt::format(
            "A firewall in front of WordPress, not WordPress itself, blocked the request (HTTP {}).{}",
            status, gist(page)),
        "Allow the REST API for this machine's address or for Platen's User-Agent, or set another with "
        "`platen site connect --user-agent`.");
  }
  // PHP's message is not passed on: its stack trace can show the arguments of a call, passwords included.
  if (status == 500 || fatal.occurs_in(page)) {
    return fault(fmt::format("PHP stopped with a fatal error (HTTP {}), so the reply is not JSON.", status),
                 "The site's PHP error log names the plugin or theme at fault.");
  }
  if (status > 500) {
    return fault(
        fmt::format("The site's web server got no answer from PHP, or is overloaded (HTTP {}).", status),
        "Try again. If it lasts, ask the host.");
  }
  return fault(fmt::format("{} answered HTTP {} with {}, not with the JSON of a WordPress REST API.",
                           asked.origin(), status, page.empty() ? "nothing" : "a page or a broken reply"),
               "Check that this is a WordPress site, and that no plugin, cache or server rule blocks its "
               "REST API. `platen doctor` tests it.");
}

Error redirect_loop(const http::Url& asked) {
  return fault(fmt::format("{} redirects in a loop.", asked.origin()),
               "Check the two addresses under Settings > General, and the HTTPS mode of any proxy.");
}

std::string next_step(const Reply& failure) {
  const std::string code = failure.code();
  if (code == "rest_no_route") return "Find the route and its methods with blu-list-api-functions.";
  if (code == "rest_already_trashed") return "It is in the trash already; nothing more is needed.";
  if (code.ends_with("trash_not_supported")) {
    return "This kind of item has no trash. Pass force: true to delete it.";
  }
  if (code == "term_exists") return "Use the existing term, whose id is in data.";
  if (contains(dump(at(failure.body, "data", "details")), "rest_invalid_date")) {
    return "Give a date with its time, such as 2027-01-31T09:00:00.";
  }
  if (code.starts_with("rest_upload")) return "Check the file's type and size against what the site allows.";
  if (failure.status == 401) return "WordPress did not accept the credentials. `platen doctor` says why.";
  if (failure.status == 403) {
    return "This WordPress user may not do that. Ask the site's owner for the right.";
  }
  if (failure.status == 404) return "Check the id: search or list first.";
  // WordPress also answers 500 to input that it refuses, such as a name that is taken.
  if (failure.status >= 500 && !at(failure.body, "data").is_null()) {
    return "The site failed. Its PHP error log has the cause.";
  }
  return "Correct what the message names. blu-get-ability-schema and blu-get-function-details give the "
         "inputs.";
}

Error explain_sign_in(const Reply& refusal, const Json& index, const std::string& password) {
  static const Pattern application_password(R"((\s*[a-z0-9]){24}\s*)");
  const std::string code = refusal.code();
  const bool switched_off = members_of(index).contains("authentication") &&
                            at(index, "authentication", "application-passwords").is_null();
  if (switched_off || code.starts_with("application_passwords_disabled")) {
    return {401, "Application Passwords are switched off on this site, or for this user.",
            "WordPress offers them only over HTTPS (or with WP_ENVIRONMENT_TYPE set to local). Security "
            "plugins such as Wordfence can also disable them: allow them there."};
  }
  if (!application_password.matches(password)) {
    return {401,
            "This is not an Application Password, which has 24 letters and digits. The login password does "
            "not work here.",
            where_to_create};
  }
  if (code == "invalid_username" || code == "invalid_email") {
    return {401, "WordPress has no user of that name.", where_to_create};
  }
  if (code == "incorrect_password") {
    return {401, "The Application Password is wrong, or has been revoked.", where_to_create};
  }
  if (code != "rest_not_logged_in") {
    return {401, fmt::format("A plugin restricts the REST API ({}): {}", code, refusal.error().what()),
            "Check the user name and Application Password, and let signed-in users use the REST API in the "
            "site's security plugin."};
  }
  return {401,
          "WordPress did not sign the user in. Either the user name or Application Password is wrong or "
          "revoked, or the web server drops the Authorization header; WordPress answers both alike.",
          std::string(where_to_create) +
              " If both are right, pass the header on. Apache, in .htaccess: SetEnvIf Authorization \"(.*)\" "
              "HTTP_AUTHORIZATION=$1 (or CGIPassAuth On). nginx: fastcgi_param HTTP_AUTHORIZATION "
              "$http_authorization;"};
}

}  // namespace platen::wordpress
