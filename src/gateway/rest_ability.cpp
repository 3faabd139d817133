#include "gateway/rest_ability.h"

#include <fmt/format.h>

#include "changes/guards.h"
#include "changes/item.h"
#include "changes/state.h"
#include "gate/masking.h"
#include "gateway/fields.h"
#include "gateway/loose_input.h"

namespace platen::gateway {
namespace {

using wordpress::Request;

/// More rows than this would not fit in an answer.
constexpr std::size_t max_rows_read = 2000;

Json fields_parameter(const Strings& fields) {
  return fields.empty() || contains(fields, "*") ? Json() : Json(join(fields, ","));
}

/// What it takes to choose a size of an image, without the camera's data.
Json lean_details(const Json& details) {
  Object lean = pick(members_of(details), {"width", "height", "filesize", "length"});
  Object sizes;
  for (const auto& [name, size] : members_of(at(details, "sizes"))) {
    if (name != "full") sizes[name] = pick(members_of(size), {"width", "height", "source_url"});
  }
  if (!sizes.empty()) lean["sizes"] = std::move(sizes);
  return lean;
}

void refuse_unknown(const Ability& ability, Call& call, const Request& request, const Strings& undeclared) {
  if (undeclared.empty()) return;
  const auto accepted = call.site().arguments(request.route, "GET", undeclared);
  for (const auto& name : undeclared) {
    if (!accepted || accepted->contains(name)) continue;
    const Strings near = nearest(name, keys_of(*accepted), 3);
    throw gate::Refusal::invalid_input(
        ability.name, fmt::format("{} is not a parameter of {}.{}", shorten(name, 60), request.route,
                                  near.empty() ? "" : " Did you mean " + join(near, ", ") + "?"));
  }
}

}  // namespace

Request request_for(const Ability& ability, Call& call) {
  Object input = call.input();
  wordpress::refuse_overrides(input);
  Request request{.method = ability.method(),
                  .route = replace_all(ability.route(), "{id}", text_of(at(input, "id")))};
  input.erase("_fields");
  if (contains(ability.rest, "{id}")) {
    for (const char* name : {"id", "offset"}) input.erase(name);
  }
  for (const auto& fixed : ability.forced) input.erase(fixed.key());
  Strings undeclared = keys_of(input);
  std::erase_if(undeclared, [&](const auto& name) { return ability.declares(name) || name == "_embed"; });

  for (const auto& [name, value] : ability.defaults) {
    if (is_blank(at(input, name))) input[name] = value;
  }
  for (const auto& [ours, theirs] : ability.renamed) {
    if (input.contains(ours)) input[theirs] = Json(input[ours]);
    input.erase(ours);
  }

  if (request.method == "GET") refuse_unknown(ability, call, request, undeclared);
  tighten(call, request, input);
  if (request.method == "DELETE") {
    for (const auto& name : undeclared) {
      input.erase(name);
      call.change().report().add_not_applied(name, "Ignored: this ability does not take it.");
    }
  }
  (request.method == "GET" || request.method == "DELETE" ? request.query : request.body) = std::move(input);
  assign(request.query, ability.forced);
  return request;
}

Answer read_page(Call& call, Request request, const Strings& fields) {
  const auto page = integer_of(at(request.query, "page")).value_or(1);
  request.query["_fields"] = fields_parameter(fields);
  auto reply = call.site().send(request);
  if (reply.code().ends_with("invalid_page_number")) {
    assign(request.query, {{"page", 1}, {"_fields", "id"}});
    reply = call.site().send(request);
    if (reply.ok()) reply.body = Array();
  }
  Answer answer{.status = reply.status};
  if (reply.total) {
    answer.beside = {{"total", *reply.total}, {"page", page}, {"pages", reply.pages.value_or(1)}};
  }
  answer.message = std::move(reply).value();
  if (call.is_read_only() && wordpress::is_under(request.route, "/wp/v2/users")) {
    gate::mask_users(answer.message);
  }
  if (!contains(fields, "*") && !contains(fields, "_links")) drop_links(answer.message);
  return answer;
}

Answer read_all_pages(Call& call, Request request, const Strings& fields) {
  if (request.query.contains("page") || request.query.contains("per_page")) {
    return read_page(call, std::move(request), fields);
  }
  request.query["per_page"] = 100;
  Answer answer = read_page(call, request, fields);
  const auto total = integer_of(at(answer.beside, "total")).value_or(0);
  if (total > static_cast<std::int64_t>(max_rows_read)) {
    answer.beside["note"] = "Too many to list at once: use search, or per_page 100 with page.";
  } else if (total > 100) {
    request.query["_fields"] = fields_parameter(fields);
    answer.message = call.site().rest().get_all(request.route, request.query, max_rows_read);
    answer.beside["pages"] = 1;
  }
  return answer;
}

Answer read_one(Call& call, const changes::Target& target, const Strings& fields) {
  const Strings editable = changes::editable_fields(call.site(), target);
  auto reply = changes::read_item(call.site(), target, editable, fields, true);
  Answer answer;
  if (reply.status == 403) {
    reply =
        call.site().send({.route = target.route(),
                          .query = {{"_fields", changes::fields_parameter(target, editable, fields, true)}}});
    answer.beside["note"] = "This user may not edit it, so it is shown as visitors see it.";
  } else if (reply.ok() &&
             !(call.is_read_only() && contains({"user", "order", "settings"}, target.kind->name))) {
    // A hash of fields that are masked would confirm a guess at them.
    answer.beside["version"] = changes::version_of(changes::state_of(*target.kind, reply.body, editable));
  }
  answer.message = std::move(reply).value();
  if (call.is_read_only() && target.is("user")) gate::mask_users(answer.message);
  if (const auto builder = changes::builder_of(answer.message); !builder.empty()) {
    answer.beside["builder"] = changes::builder_notice(builder);
  }
  if (!fields.empty()) {
    answer.message = select_fields(answer.message, fields);
    if (is_blank(answer.message)) answer.beside["note"] = "It has none of those _fields.";
  } else if (answer.message.is_object()) {
    drop_links(answer.message);
    drop_rendered(answer.message.get_object());
    if (Json* details = answer.message.get_object().if_contains("media_details")) {
      *details = lean_details(*details);
    }
  }
  return answer;
}

Answer write_one(Call& call, changes::Write write, const Strings& fields) {
  const Strings& row = changes::find_target(call.site(), write.request.route).kind->row;
  write.reply_fields = fields;
  auto reply = call.change().write(std::move(write));
  Answer answer{.status = reply.status};
  answer.message = std::move(reply).value();
  const Strings& shown = fields.empty() ? row : fields;
  if (shown.empty()) return answer;
  Json& item = at(answer.message, "previous").is_object() ? answer.message.at("previous") : answer.message;
  item = select_fields(item, shown);
  return answer;
}

Answer run_rest_ability(const Ability& ability, Call& call) {
  Request request = request_for(ability, call);
  const Strings fields = take_fields(call.input());
  if (request.method != "GET") return write_one(call, {.request = std::move(request)}, fields);

  if (contains(ability.rest, "{id}")) {
    return read_one(call, changes::find_target(call.site(), request.route), fields);
  }
  const Strings& row =
      ability.row.empty() ? changes::find_target(call.site(), request.route).kind->row : ability.row;
  return read_page(call, std::move(request), fields.empty() ? row : fields);
}

}  // namespace platen::gateway
