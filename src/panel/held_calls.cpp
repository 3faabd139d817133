#include "panel/held_calls.h"

#include <fmt/format.h>

#include "base/files.h"
#include "base/secrets.h"
#include "changes/diff.h"
#include "gate/masking.h"

namespace platen::panel {
namespace {

constexpr std::size_t largest_held_body = 8 * megabyte;
const Strings kept_headers{"Content-Type", "If-Match", "If-None-Match"};

/// What a save would change.
Array diff_of_save(Api& api, const Call& call, const std::string& bytes) {
  gate::Caller reader = call.caller();
  reader.bearer.reset();
  const std::string path = call.text("path");
  const std::string before =
      api.call(reader, {.method = "GET", .path = call.request().path, .query = {{"path", path}}})
          .bytes.value_or("");
  if (!is_text(before) || !is_text(bytes)) return {};
  return Array(1, Object{{"path", path}, {"patch", changes::patch_of(before, bytes)}});
}

}  // namespace

Reply hold(Api& api, const Call& call, const std::optional<hosting::Site>& site) {
  const Operation& operation = call.operation();
  const Request& request = call.request();
  const bool is_json = operation.upload == Upload::none;
  const std::string bytes = is_json ? dump(call.body()) : request.read_body(largest_held_body);
  Object headers;
  for (const auto& name : kept_headers) {
    if (request.headers.has(name)) headers[name] = request.headers.get(name);
  }

  Json input = request.query;
  assign(input.as_object(), is_json ? call.body() : Object{{"bytes", bytes.size()}});
  gate::hide_secrets(input);
  const bool is_save = operation.tool == Tool::files;
  const std::string called = fmt::format("{} {}", request.method, request.path);
  return call.accepted(call.services().gate.approvals.hold(
      call.caller(), {.summary = is_save ? "Save " + call.text("path") : called,
                      .origin = request.origin,
                      .site_id = site ? site->id : 0,
                      .site_slug = site ? site->slug : "",
                      .call = {{"method", request.method},
                               {"path", request.path},
                               {"query", request.query},
                               {"headers", headers},
                               {"body", to_base64(bytes)},
                               {"siteId", site ? site->id : 0}},
                      .preview = {{"call", called},
                                  {"description", operation.summary},
                                  {"input", input},
                                  {"diff", is_save ? diff_of_save(api, call, bytes) : Array()}}}));
}

Object make_held_call(const Services& services, const gate::Caller& caller, const jobs::Job& job) {
  const Object& held = job.parameters;
  const std::string bytes = from_base64(text_of(at(held, "body"))).value();
  Request request{.method = text_of(at(held, "method")),
                  .path = text_of(at(held, "path")),
                  .query = members_of(at(held, "query")),
                  .read_body = body_from(bytes),
                  .origin = job.origin};
  for (const auto& [name, value] : members_of(at(held, "headers"))) request.headers.add(name, text_of(value));
  const Reply reply = Api(services).call(caller, request);
  return {{"status", reply.status}, {"body", reply.body}};
}

}  // namespace platen::panel
