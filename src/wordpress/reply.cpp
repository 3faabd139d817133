#include "wordpress/reply.h"

#include "base/pattern.h"
#include "content/markup.h"
#include "wordpress/diagnosis.h"

namespace platen::wordpress {
namespace {

bool is_wordpress_error(const Json& body) {
  return at(body, "code").is_string() && at(body, "message").is_string() &&
         body.get_object().contains("data");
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
  std::size_t effort = 0;
  std::optional<Found> best;
  for (auto start = text.find_first_of("{["); start < last; start = text.find_first_of("{[", start)) {
    parser.reset();
    boost::json::error_code error;
    const std::size_t length = parser.write_some(text.substr(start), error);
    effort += length;
    if ((!error && !parser.done() && last - start > 2) || effort > 16 * text.size()) return std::nullopt;
    if (error || !parser.done()) {
      ++start;
      continue;
    }
    const std::size_t end = start + length;
    // A value that is followed by more JSON is a piece of a broken one.
    const bool whole = end >= last || (text[end] != ',' && text[end] != '}' && text[end] != ']');
    if (whole && (end >= last || !best || length > best->end - best->start)) {
      best = Found{parser.release(), start, end};
    }
    start = end;
  }
  return best;
}

/// Whether the text around some JSON shows that the JSON is not WordPress's reply.
bool is_page(std::string_view text, const Found& found) {
  static const Pattern page(R"(<html|<!doctype html|<script|Fatal error(</b>)?:|Parse error(</b>)?:)");
  const auto after = text.substr(found.end);
  if (trim(after).empty() && is_wordpress_error(found.value)) return false;
  return page.occurs_in(text.substr(0, found.start)) || page.occurs_in(after);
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
    if (!found || (!says_json && is_page(text, *found))) return std::nullopt;
    reply.body = std::move(found->value);
    reply.noisy = true;
  }
  reply.headers_lost = !says_json && response.status == 200;
  if (reply.headers_lost && is_wordpress_error(reply.body)) {
    reply.status = static_cast<int>(integer_of(at(reply.body, "data", "status")).value_or(500));
  }
  // A firewall or a proxy may refuse in JSON of its own.
  if (!reply.ok() && !at(reply.body, "code").is_string() && !response.headers.has("X-Robots-Tag"))
    return std::nullopt;
  return reply;
}

Reply open_envelope(Reply envelope) {
  const auto status = integer_of(at(envelope.body, "status"));
  if (!status || !envelope.body.get_object().contains("body")) return envelope;
  const Json& headers = at(envelope.body, "headers");
  Reply reply{.status = static_cast<int>(*status),
              .total = integer_of(at(headers, "X-WP-Total")),
              .pages = integer_of(at(headers, "X-WP-TotalPages")),
              .noisy = envelope.noisy};
  reply.body = std::move(envelope.body.at("body"));
  return reply;
}

}  // namespace platen::wordpress
