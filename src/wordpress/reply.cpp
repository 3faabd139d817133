#include "wordpress/reply.h"

#include <boost/json/stream_parser.hpp>

#include "base/pattern.h"
#include "content/markup.h"
#include "wordpress/diagnosis.h"

namespace platen::wordpress {
namespace {

bool is_wordpress_error(const Json& body) {
  return at(body, "code").is_string() && at(body, "message").is_string() &&
         body.get_object().contains("data");
}

/// A plugin may put any number there.
int status_in(const Json& value) {
  const auto status = integer_of(value).value_or(0);
  return status >= 200 && status <= 599 ? static_cast<int>(status) : 500;
}

struct Found {
  Json value;
  std::size_t start = 0;
  std::size_t end = 0;
};

/// The JSON among what plugins print before and after it, which may itself hold JSON: the value that ends
/// the text, else the longest. Nothing if the text was cut short, since a part must not pass for the whole.
std::optional<Found> find_json(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = max_json_depth;
  boost::json::stream_parser parser({}, options);
  const std::size_t last = text.find_last_not_of(" \t\r\n") + 1;
  std::size_t longest_broken = 0;
  std::optional<Found> best;
  for (auto start = text.find_first_of("{["); start < last; start = text.find_first_of("{[", start)) {
    parser.reset();
    boost::json::error_code error;
    const std::size_t length = parser.write_some(text.substr(start), error);
    if (!error && !parser.done()) return std::nullopt;
    if (error) {
      // What was read belongs to the broken value, but a warning ends with its line.
      const std::size_t broken = text.substr(start, length).find('\n');
      longest_broken = std::max(longest_broken, std::min(length, broken));
      start += std::max<std::size_t>(1, std::min(length, broken));
      continue;
    }
    const std::size_t end = start + length;
    if (end >= last) return Found{parser.release(), start, end};
    // A value that is followed by more JSON is a piece of a broken one.
    const bool whole = text[end] != ',' && text[end] != '}' && text[end] != ']';
    if (whole && (!best || length > best->end - best->start)) best = Found{parser.release(), start, end};
    start = end;
  }
  return best && best->end - best->start > longest_broken ? best : std::nullopt;
}

/// Whether the text around some JSON shows that the JSON is not WordPress's reply.
bool is_stray(std::string_view text, const Found& found, bool says_json) {
  static const Pattern crash("(Fatal|Parse) error(</b>)?:");
  static const Pattern page("<html|<!doctype html");
  static const Pattern script_ends("^(?:[^<]|<[^s/])*</script");
  const auto before = text.substr(0, found.start);
  const auto after = text.substr(found.end);
  if (trim(after).empty() && is_wordpress_error(found.value)) return false;
  const bool crashed = crash.occurs_in(before) || (found.start > 0 && crash.occurs_in(after));
  return crashed ||
         (!says_json && (page.occurs_in(before) || page.occurs_in(after) || script_ends.occurs_in(after)));
}

}  // namespace

std::string Reply::code() const {
  return ok() ? "" : text_of(at(body, "code"));
}

Error Reply::error() const {
  return Error(status, content::plain_text(text_of(at(body, "message"))), next_step(*this))
      .with("message", body);
}

Json Reply::value() && {
  if (!ok()) throw error();
  return std::move(body);
}

std::optional<Reply> read_reply(const http::Response& response) {
  const bool says_json = contains(lower(response.headers.get("Content-Type")), "json");
  Reply reply{.status = response.status,
              .total = parse_integer(response.headers.get("X-WP-Total")),
              .pages = parse_integer(response.headers.get("X-WP-TotalPages"))};
  if (response.status / 100 == 3) return std::nullopt;
  // WordPress sends no body for a route that returns null.
  if (response.body.empty() && reply.ok() && (says_json || response.status == 204)) return reply;

  if (auto value = try_parse_json(response.body)) {
    reply.body = std::move(*value);
  } else {
    const std::string text = valid_utf8(response.body);
    auto found = find_json(text);
    if (!found || is_stray(text, *found, says_json)) return std::nullopt;
    reply.body = std::move(found->value);
    reply.noisy = true;
  }
  reply.headers_lost = !says_json && response.status == 200;
  if (reply.headers_lost && is_wordpress_error(reply.body)) {
    reply.status = status_in(at(reply.body, "data", "status"));
  }
  // WordPress's own last words are a page like any other, in JSON. They can hold a stack trace.
  const bool is_down = reply.status == 503 || contains(response.body, "database connection");
  if (reply.code() == "internal_server_error" || (reply.code() == "wp_die" && is_down)) return std::nullopt;
  // A firewall or a proxy may refuse in JSON of its own.
  if (!reply.ok() && !at(reply.body, "code").is_string() && !response.headers.has("X-Robots-Tag")) {
    return std::nullopt;
  }
  return reply;
}

std::optional<Reply> open_envelope(Reply envelope) {
  const auto status = integer_of(at(envelope.body, "status"));
  if (!status || !envelope.body.get_object().contains("body")) {
    return envelope.headers_lost && envelope.ok() ? std::nullopt : std::optional(std::move(envelope));
  }
  const Json& headers = at(envelope.body, "headers");
  Reply reply{.status = status_in(*status),
              .total = integer_of(at(headers, "X-WP-Total")),
              .pages = integer_of(at(headers, "X-WP-TotalPages")),
              .noisy = envelope.noisy};
  reply.body = std::move(envelope.body.at("body"));
  return reply;
}

}  // namespace platen::wordpress
