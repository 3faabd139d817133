#include "wordpress/client.h"

#include <fmt/format.h>

#include "base/json_size.h"
#include "base/secrets.h"
#include "wordpress/diagnosis.h"

namespace platen::wordpress {
namespace {

constexpr std::int64_t rows_per_page = 100;

Error with_unknown_outcome(const Error& error) {
  return error.with("outcome", "unknown");
}

/// As a form, because WordPress then takes the file's name in any script, and long fields with it.
std::string form_body(const Request& request, const std::string& boundary) {
  std::string body;
  const auto add = [&](const std::string& name, const std::string& more, std::string_view value) {
    body += fmt::format("--{}\r\nContent-Disposition: form-data; name=\"{}\"{}\r\n\r\n{}\r\n", boundary, name,
                        more, value);
  };
  const auto quotable = [](const std::string& text) { return join(split(text, "\"\\\r\n"), "-"); };
  for (const auto& [name, value] : flatten_query(request.body)) add(quotable(name), "", value);
  add("file",
      fmt::format("; filename=\"{}\"\r\nContent-Type: {}", quotable(request.file->name),
                  quotable(request.file->mime_type)),
      request.file->bytes);
  return body + "--" + boundary + "--\r\n";
}

}  // namespace

struct Client::Attempt {
  http::Url url;
  http::Response response;
  std::optional<Reply> reply;
  bool enveloped = false;  ///< It asked for the status and headers to be put in the body.

  /// The web server refused it before PHP ran.
  bool blocked() const {
    return !reply && (response.status == 403 || response.status == 405 || response.status == 501);
  }
  /// It reached a page of the site, or none, in place of the REST API.
  bool missed() const { return !reply && (response.status < 400 || response.status == 404 || blocked()); }
};

Client::Client(http::Client& http, Address address, Credential credential, std::shared_ptr<Quirks> quirks,
               Cancelled cancelled)
    : http_(http),
      address_(std::move(address)),
      credential_(std::move(credential)),
      quirks_(std::move(quirks)),
      cancelled_(std::move(cancelled)) {}

Reply Client::send(const Request& request) const {
  refuse_overrides(request.query);
  refuse_overrides(request.body);
  const bool reads = request.method == "GET";
  const bool plain = quirks_->plain_routes;
  const bool only_post = quirks_->only_post;
  Attempt result = attempt(request, plain, only_post);

  if (result.blocked() && !only_post && !reads && request.method != "POST") {
    result = attempt(request, plain, true);
    if (result.reply) quirks_->only_post = true;
  }
  if (result.missed() && !contains(address_.rest_root, "rest_route=")) {
    // Permalinks may have been changed. A write is not repeated, but the next call finds the way.
    const Request probe{.route = "/", .query = {{"_fields", "name"}}};
    Attempt other = attempt(reads ? request : probe, !plain, false);
    if (other.reply && (reads || !attempt(probe, plain, false).reply)) {
      quirks_->plain_routes = !plain;
      if (!reads) {
        throw Error(502, "The site's REST API has moved, so this write did not reach it.", "Send it again.");
      }
      result = std::move(other);
    }
  }
  if (!result.reply) {
    const Error error = explain(result.response, result.url);
    const int status = result.response.status;
    throw !reads && (status < 300 || status >= 500) ? with_unknown_outcome(error) : error;
  }
  if (result.reply->headers_lost && !result.enveloped) {
    quirks_->loses_headers = true;
    if (reads) return send(request);
  }
  return std::move(*result.reply);
}

Client::Attempt Client::attempt(const Request& request, bool plain_routes, bool only_post) const {
  const bool envelope = quirks_->loses_headers;
  http::Outgoing outgoing{
      .method = request.method,
      .url = url_of(plain_routes ? address_.url + "/index.php?rest_route=/" : address_.rest_root, request),
      .via = address_.via,
      .visitor_password = address_.visitor_password,
      .headers = headers(),
      .cancelled = cancelled_};
  if (envelope) outgoing.url.query += outgoing.url.query.empty() ? "_envelope=1" : "&_envelope=1";
  outgoing.headers.add("Accept", "application/json");
  outgoing.headers.add("Cache-Control", "no-cache");
  if (!credential_.login.empty()) {
    outgoing.headers.add("Authorization",
                         "Basic " + to_base64(credential_.login + ":" + credential_.password));
  }
  std::string body;
  if (request.file) {
    const std::string boundary = random_uuid();
    body = form_body(request, boundary);
    outgoing.headers.add("Content-Type", "multipart/form-data; boundary=" + boundary);
  } else if (request.method != "GET") {
    if (request.method != "DELETE") body = dump(request.body);
    outgoing.headers.add("Content-Type", "application/json");
  }
  outgoing.body = body;
  if (only_post && request.method != "GET" && request.method != "POST") {
    outgoing.method = "POST";
    outgoing.url.query += (outgoing.url.query.empty() ? "_method=" : "&_method=") + request.method;
  }

  try {
    if (cancelled_ && cancelled_()) throw http::Failure(http::Failure::Kind::cancelled, false, "cancelled");
    Attempt result{.url = outgoing.url, .response = http_.send(outgoing), .enveloped = envelope};
    for (int hop = 0; request.method == "GET"; ++hop) {
      const auto next = http::redirect_target(outgoing.url, result.response);
      // Only to another spelling of the same request, as language plugins redirect.
      if (!next || next->origin() != result.url.origin() || next->query.size() < result.url.query.size() ||
          !contains(http::percent_decode(next->text()), request.route)) {
        break;
      }
      if (hop == http::max_redirects) throw redirect_loop(*next);
      outgoing.url = *next;
      result.response = http_.send(outgoing);
    }
    if (has_too_many_values(result.response.body)) {
      throw http::Failure(http::Failure::Kind::too_large, true, std::string(most_json_values));
    }
    result.reply = read_reply(result.response);
    if (result.reply && envelope) result.reply = open_envelope(std::move(*result.reply));
    return result;
  } catch (const http::Failure& failure) {
    const Error error = explain(failure, outgoing.url);
    throw failure.sent && request.method != "GET" ? with_unknown_outcome(error) : error;
  }
}

http::Url url_of(const std::string& rest_root, const Request& request) {
  http::Url url = http::Url::parse(rest_root).value();
  std::string route = replace_all(http::percent_encode(request.route.substr(1)), "%2F", "/");
  // WordPress matches a path without decoding it, and routes have these characters in their patterns.
  for (const char* plain : {"@", ":", ",", "=", "~"}) {
    route = replace_all(route, http::percent_encode(plain), plain);
  }
  (url.query.ends_with("rest_route=/") ? url.query : url.path) += route;

  const http::Query query = flatten_query(request.query);
  if (!query.empty()) url.query += (url.query.empty() ? "" : "&") + http::encode_query(query);
  return url;
}

http::Headers Client::headers() const {
  http::Headers fields;
  if (!address_.user_agent.empty()) fields.add("User-Agent", address_.user_agent);
  return fields;
}

Json Client::get(const std::string& route, Object query) const {
  return send({.route = route, .query = std::move(query)}).value();
}

Array Client::get_all(const std::string& route, Object query, std::size_t max_rows) const {
  Array rows;
  query["per_page"] = rows_per_page;
  for (std::int64_t page = 1, pages = 1; page <= pages; ++page) {
    query["page"] = page;
    const Reply reply = send({.route = route, .query = query});
    if (page > 1 && reply.code().ends_with("invalid_page_number")) break;  // The list has shrunk meanwhile.
    if (!reply.ok()) throw reply.error();
    pages = reply.pages.value_or(1);
    if ((pages - 1) * rows_per_page >= static_cast<std::int64_t>(max_rows)) {
      throw Error(413, fmt::format("{} has more than {} items, too many to read at once.", route, max_rows),
                  "Narrow it with search, or ask for one page.");
    }
    rows.insert(rows.end(), items_of(reply.body).begin(), items_of(reply.body).end());
  }
  return rows;
}

http::Response Client::download(const std::string& address, std::size_t max_bytes) const {
  const auto url = http::Url::parse(address);
  if (!url) throw Error(404, "The site gives no address for this file.");
  const auto site = http::Url::parse(address_.url).value();
  http::Outgoing outgoing{.url = *url,
                          .via = address_.via,
                          .visitor_password = address_.visitor_password,
                          .headers = headers(),
                          .max_bytes = max_bytes,
                          .cancelled = cancelled_};
  if (const auto home = http::Url::parse(address_.home);
      home && home->host == url->host && home->port == url->port) {
    outgoing.url = {
        .scheme = site.scheme, .host = site.host, .port = site.port, .path = url->path, .query = url->query};
  }
  try {
    return http_.download(outgoing, site.origin());
  } catch (const http::Failure& failure) {
    if (failure.kind == http::Failure::Kind::too_large) {
      throw Error(413, fmt::format("The file is over {} bytes.", max_bytes));
    }
    throw explain(failure, *url);
  }
}

bool Client::may_have_run(const Error& error) {
  return error.details().contains("outcome");
}

}  // namespace platen::wordpress
