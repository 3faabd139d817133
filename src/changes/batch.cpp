#include "changes/batch.h"

#include <fmt/format.h>

#include "changes/state.h"

namespace platen::changes {
namespace {

using wordpress::Reply;
using wordpress::Request;

// The limits of WordPress and WooCommerce themselves.
constexpr std::size_t max_requests = 25;
constexpr std::size_t max_shop_items = 100;

bool is_batch_route(const std::string& route) {
  return contains(split(lower(route), "/"), "batch");
}

void note_failure(Change& change, const std::string& path, const Json& error) {
  change.report().add_not_applied(path, text_of(at(error, "message")));
}

Write whole(const Request& request, const std::string& place) {
  return {.request = request, .reply_fields = {"*"}, .label = place.empty() ? "" : place + "."};
}

void check_all(Change& change, const std::vector<Write>& writes) {
  if (!change.options().if_version.empty()) {
    throw Error(400, "Not written: if_version applies to one item, and this is a batch.",
                "Send that write by itself.");
  }
  for (const Write& write : writes) {
    try {
      change.check(write);
    } catch (const Error& error) {
      throw Error(error.status(), fmt::format("{}: {}", trim(write.label, "."), error.what()),
                  "No part of the batch was sent. " + error.hint());
    }
  }
}

Reply write_noting_failure(Change& change, const Write& write) {
  Reply reply = change.write(write);
  if (!reply.ok()) note_failure(change, trim(write.label, "."), reply.body);
  return reply;
}

/// WordPress's verdict on each request: null, or its error. With `require-all-validate`, a batch that holds
/// a request for a route that does not exist is validated in full and not run.
Array validate(Change& change, const std::vector<Write>& writes) {
  Array verdicts;
  while (verdicts.size() < writes.size()) {
    Array requests;
    for (auto index = verdicts.size(); index < writes.size() && requests.size() < max_requests - 1; ++index) {
      const Request& request = writes[index].request;
      const std::string path =
          request.route + "?" + http::encode_query(wordpress::flatten_query(request.query));
      requests.emplace_back(Object{{"method", request.method}, {"path", path}, {"body", request.body}});
    }
    const std::size_t count = requests.size();
    requests.emplace_back(Object{{"method", "POST"}, {"path", "/platen/validate-only"}});
    const Json reply = change.site()
                           .send({.method = "POST",
                                  .route = "/batch/v1",
                                  .body = {{"validation", "require-all-validate"}, {"requests", requests}}})
                           .value();
    for (std::size_t index = 0; index < count; ++index) verdicts.push_back(at(reply, "responses").at(index));
  }
  return verdicts;
}

Reply write_core_batch(Change& change, const Request& batch) {
  std::vector<Write> writes;
  for (const Request& request : requests_within(batch)) {
    writes.push_back(whole(request, fmt::format("requests[{}]", writes.size())));
  }
  if (writes.empty()) {
    throw Error(400, "A batch needs requests.",
                R"(Give data as {"requests": [{"method", "path", "body"}]}.)");
  }
  check_all(change, writes);

  if (batch.parameter("validation") == "require-all-validate" && !change.options().dry_run) {
    const Array verdicts = validate(change, writes);
    if (!std::ranges::all_of(verdicts, &Json::is_null)) {
      change.report().add_not_applied("requests", "None was run, because one is not valid.");
      return {.status = 207, .body = Object{{"failed", "validation"}, {"responses", verdicts}}};
    }
  }
  Array responses;
  for (const Write& write : writes) {
    const Reply reply = write_noting_failure(change, write);
    responses.emplace_back(Object{{"body", reply.body}, {"status", reply.status}, {"headers", Object()}});
  }
  return {.status = 207, .body = Object{{"responses", responses}}};
}

Reply write_shop_batch(Change& change, const Request& batch, const std::string& collection) {
  std::vector<Write> writes;
  for (const std::string action : {"create", "update", "delete"}) {
    std::size_t index = 0;
    for (const Json& entry : items_of(batch.parameter(action))) {
      Request request{.method = "POST", .route = collection, .body = members_of(entry)};
      if (action != "create") request.route += fmt::format("/{}", id_in(entry));
      if (action == "delete") {
        request = {.method = "DELETE", .route = request.route, .query = {{"force", true}}};
      }
      writes.push_back(whole(request, fmt::format("{}[{}]", action, index++)));
    }
  }
  if (writes.size() > max_shop_items) {
    throw Error(413, fmt::format("A batch takes at most {} items.", max_shop_items), "Split it.");
  }
  check_all(change, writes);

  Object body;
  for (const Write& write : writes) {
    Reply reply = write_noting_failure(change, write);
    const auto id = parse_integer(split(write.request.route, "/").back()).value_or(0);
    Json& results = body[write.label.substr(0, write.label.find('['))];
    if (results.is_null()) results.emplace_array();
    results.get_array().push_back(reply.ok() ? std::move(reply.body)
                                             : Object{{"id", id}, {"error", reply.body}});
  }
  return {.body = std::move(body)};
}

}  // namespace

std::vector<Request> requests_within(const Request& request) {
  if (!is_batch_route(request.route)) return {};
  const Json& entries = request.parameter("requests");
  if (!entries.is_null() && (!entries.is_array() || entries.get_array().size() > max_requests)) {
    throw Error(400, fmt::format("requests must be a list of at most {}.", max_requests), "Split the batch.");
  }
  std::vector<Request> requests;
  for (const Json& entry : items_of(entries)) {
    const std::string method = at(entry, "method").is_null() ? "POST" : text_of(at(entry, "method"));
    Request inner = wordpress::parse_request(method, text_of(at(entry, "path")));
    if (!contains({"POST", "PUT", "PATCH", "DELETE"}, method) || is_batch_route(inner.route)) {
      throw Error(400, "A batch holds only POST, PUT, PATCH and DELETE requests, and no other batch.",
                  "Send the others by themselves.");
    }
    assign(method == "DELETE" ? inner.query : inner.body, members_of(at(entry, "body")));
    requests.push_back(std::move(inner));
  }
  return requests;
}

Reply write_any(Change& change, const Request& request) {
  const std::string route = wordpress::canonical(request.route);
  if (route == "/batch/v1" && request.method != "DELETE") return write_core_batch(change, request);
  if (!route.starts_with("/wc") || !route.ends_with("/batch") || request.method == "DELETE") {
    return change.write(whole(request, ""));
  }

  const Target collection = find_target(change.site(), route.substr(0, route.rfind('/')));
  if (!collection.is("other")) return write_shop_batch(change, request, collection.route());
  Reply reply = change.write(whole(request, ""));
  for (const auto& [action, results] : members_of(reply.body)) {
    for (std::size_t index = 0; index < items_of(results).size(); ++index) {
      const Json& error = at(results.at(index), "error");
      if (!error.is_null()) {
        note_failure(change, fmt::format("{}[{}]", std::string_view(action), index), error);
      }
    }
  }
  return reply;
}

}  // namespace platen::changes
