#include "wordpress/discovery.h"

#include <fmt/format.h>

#include "base/pattern.h"
#include "content/markup.h"
#include "wordpress/diagnosis.h"

namespace platen::wordpress {
namespace {

/// The address up to the first part that WordPress itself adds, with a trailing slash.
http::Url front_page(http::Url url) {
  static const Pattern own_part(
      R"((.*?)/(?:wp-admin|wp-json|wp-content|(?:wp-[a-z-]+|index|xmlrpc)\.php)(?:/.*)?)");
  if (const auto parts = own_part.groups(url.path)) url.path = parts->front();
  url.path = url.path.substr(0, url.path.find_last_not_of('/') + 1) + "/";
  url.query.clear();
  return url;
}

std::string without_slash(const http::Url& front) {
  return front.origin() + front.path.substr(0, front.path.size() - 1);
}

http::Response visit(http::Client& http, const http::Url& url, const std::string& user_agent) {
  http::Outgoing request{.url = url};
  if (!user_agent.empty()) request.headers.add("User-Agent", user_agent);
  try {
    return http.send(request);
  } catch (const http::Failure& failure) {
    throw explain(failure, url);
  }
}

/// Follows the front page's redirects, changing `url`.
http::Response reach(http::Client& http, http::Url& url, const std::string& user_agent) {
  http::Response response = visit(http, url, user_agent);
  for (int hop = 0; const auto next = http::redirect_target(url, response); ++hop) {
    if (hop == http::max_redirects) throw redirect_loop(url);
    if (!same_host(url, *next)) {
      throw Error(502,
                  fmt::format("{} redirects to another host, {}, and credentials are not sent on.",
                              url.origin(), next->origin()),
                  fmt::format("If that is your site, connect {} instead.", without_slash(front_page(*next))));
    }
    url = *next;
    response = visit(http, url, user_agent);
  }
  return response;
}

/// The places where the REST API may be, the likeliest first. All are on the origin that was reached.
Strings possible_roots(const http::Url& typed, const http::Url& reached, const http::Response& page) {
  static const Pattern link(R"(<([^>]+)>;\s*rel="https://api\.w\.org/")");
  Strings roots;
  Strings paths{typed.path, front_page(reached).path};
  if (const auto named = reached.resolve(link.find(page.headers.get("Link")).value_or("#"));
      named && named->text() != reached.text()) {
    if (named->query.empty()) roots.push_back(reached.origin() + named->path);
    paths.insert(paths.begin(), front_page(*named).path);
    // Where rewriting is off, WordPress itself names this form.
    if (!named->query.empty()) roots.push_back(reached.origin() + paths.front() + "index.php?rest_route=/");
  }
  for (const auto& path : paths) {
    for (const char* form : {"wp-json/", "index.php?rest_route=/", "?rest_route=/"}) {
      if (const auto root = reached.origin() + path + form; !contains(roots, root)) roots.push_back(root);
    }
  }
  return roots;
}

/// A plugin may empty the index, remove it or close it to visitors. Signing in will tell.
bool is_rest_root(const Reply& index, const http::Headers& headers) {
  if (!index.ok()) return index.status == 401 || index.status == 403 || index.code() == "rest_no_route";
  return at(index.body, "namespaces").is_structured() ||
         contains(headers.get("Access-Control-Expose-Headers"), "X-WP-Total");
}

Discovery describe(Address address, const Reply& index) {
  const std::string home = trim(text_of(at(index.body, "home")), "/");
  const auto named = http::Url::parse(home);
  const auto root = http::Url::parse(address.rest_root).value();
  // A plugin may rename "wp-json", which front_page() then does not recognise.
  const bool under_home = named && root.path.starts_with(front_page(*named).path);
  http::Url front = front_page(root);
  if (under_home && front.path == root.path && root.query.empty()) front.path = front_page(*named).path;
  address.url = without_slash(front);
  address.home = named ? home : address.url;
  return {.address = address,
          .title = content::plain_text(text_of(at(index.body, "name"))),
          .approval_page = text_of(
              at(index.body, "authentication", "application-passwords", "endpoints", "authorization")),
          .noisy = index.noisy};
}

}  // namespace

http::Url read_typed_address(std::string_view typed) {
  const std::string text = trim(without_bom(typed), " \t\r\n<>\"'");
  const bool has_scheme = contains(text.substr(0, text.find('?')), "://");
  auto url = http::Url::parse(has_scheme ? text : "https://" + trim(text, "/"));
  if (!url) throw Error(400, "That is not a web address.", "Give the site's address, such as example.com.");
  if (url->has_login) {
    throw Error(400, "The address holds a user name or password.",
                "Leave them out: give the user with --user, and the password when asked.");
  }
  if (!has_scheme && url->is_loopback()) url = http::Url::parse("http://" + trim(text, "/"));
  return front_page(*url);
}

bool same_host(const http::Url& one, const http::Url& other) {
  if (one.host == other.host) return one.port == other.port || one.scheme != other.scheme;
  return one.host == "www." + other.host || other.host == "www." + one.host;
}

Discovery discover(http::Client& http, const http::Url& typed, const std::string& user_agent,
                   bool allow_http) {
  http::Url reached = typed;
  const http::Response page = reach(http, reached, user_agent);
  if (reached.scheme == "http" && !reached.is_loopback() && !allow_http) {
    throw Error(400,
                fmt::format("{} is plain http, so the password would cross the network unencrypted.",
                            reached.origin()),
                "Use the site's https address, or add --allow-http if you trust this network.");
  }

  std::optional<Error> first_failure;
  for (const auto& root : possible_roots(typed, reached, page)) {
    const auto url = http::Url::parse(root + (contains(root, "?") ? "&" : "?") +
                                      "_fields=name,home,namespaces,authentication")
                         .value();
    const http::Response response = visit(http, url, user_agent);
    const auto index = read_reply(response);
    if (index && is_rest_root(*index, response.headers)) {
      return describe({.rest_root = root, .user_agent = user_agent}, *index);
    }
    if (!first_failure) first_failure = index && !index->ok() ? index->error() : explain(response, url);
  }
  throw Error(first_failure.value());
}

bool has_moved(http::Client& http, const Address& from, const Address& to) {
  const auto old_page = http::Url::parse(from.url + "/").value();
  try {
    const auto target = http::redirect_target(old_page, visit(http, old_page, from.user_agent));
    return target && (target->text() + "/").starts_with(to.url + "/");
  } catch (const Error&) {
    return false;
  }
}

}  // namespace platen::wordpress
