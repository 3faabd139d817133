#include "cli/approval.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <future>
#include <iostream>

#include "base/clock.h"
#include "base/secrets.h"
#include "cli/terminal.h"
#include "http/server.h"

namespace platen::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto patience = 15min;
/// Tells WordPress that all of these passwords belong to one application.
constexpr const char* app_id = "7d1f6c1e-5a0b-4f6e-9c57-3b1e0a9d42c8";

/// What WordPress added to the address that it sent the browser to. Empty if the user said no.
wordpress::Credential credential_in(const std::string& query) {
  const Object given = wordpress::read_as_php(http::decode_query(query));
  return {text_of(at(given, "user_login")), text_of(at(given, "password"))};
}

/// What the user has pasted, if anything: the password, or the address that their browser could not open.
std::optional<wordpress::Credential> pasted_credential() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  if (!std::cin || poll(&input, 1, 0) <= 0) return std::nullopt;
  const std::string line = ask("", false);
  if (line.empty()) return std::nullopt;
  if (const auto url = http::Url::parse(line)) return credential_in(url->query);
  return wordpress::Credential{ask("Your WordPress user name: ", false), line};
}

}  // namespace

wordpress::Credential ask_for_approval(const wordpress::Discovery& site, const Settings& settings) {
  auto page = http::Url::parse(site.approval_page);
  if (!page) {
    throw Error(400,
                "This site does not offer Application Passwords to visitors, so it has no approval page.",
                "They need HTTPS, and a security plugin may have switched them off. If you have one, connect "
                "with --user.");
  }
  const std::string secret_path = "/" + random_token();
  std::promise<wordpress::Credential> promise;
  auto arrival = promise.get_future();
  std::once_flag once;
  const http::Server server("127.0.0.1:0", settings, [&](const http::Request& request) {
    if (request.path != secret_path) return http::Response{.status = 404};
    std::call_once(once, [&] { promise.set_value(credential_in(request.query)); });
    http::Response response{.body = "Platen has your answer. Close this tab, and go back to the terminal.\n"};
    response.headers.add("Content-Type", "text/plain; charset=utf-8");
    return response;
  });

  // Older versions of WordPress refuse a name that the user has already given a password.
  const std::string name =
      fmt::format("Platen {} {}", format_time(now()).substr(0, 10), random_uuid().substr(0, 4));
  page->query +=
      (page->query.empty() ? "" : "&") + http::encode_query({{"app_name", name}, {"app_id", app_id}});
  say(
      fmt::format("Open this page, sign in, and approve:\n\n  {0}&success_url={1}\n\n"
                  "If the browser is on another machine, paste here the address that it then fails to open.\n"
                  "If WordPress refuses that link as not secure, as older versions do, open this one and "
                  "paste the password:\n\n  {0}\n",
                  page->text(), http::percent_encode(server.url() + secret_path)));

  for (const auto deadline = std::chrono::steady_clock::now() + patience;
       std::chrono::steady_clock::now() < deadline;) {
    const auto credential =
        arrival.wait_for(100ms) == std::future_status::ready ? arrival.get() : pasted_credential();
    if (!credential) continue;
    if (credential->password.empty()) {
      throw Error(403, "The connection was not approved.", "Run the command again to be asked anew.");
    }
    return *credential;
  }
  throw Error(408, "No approval came within 15 minutes.", "Run the command again, or connect with --user.");
}

}  // namespace platen::cli
