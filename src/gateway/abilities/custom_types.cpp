// Items of any post type, named by the caller.
#include <fmt/format.h>

#include "changes/item.h"
#include "content/markup.h"
#include "gateway/abilities/all.h"
#include "gateway/fields.h"
#include "gateway/post_types.h"
#include "gateway/rest_ability.h"

namespace platen::gateway {
namespace {

constexpr std::size_t excerpt_words = 30;
/// For scripts that have no spaces between words.
constexpr std::size_t excerpt_bytes = 450;
/// A write does not echo content that is longer.
constexpr std::size_t echoed_bytes = 2000;
constexpr const char* type_property =
    R"({"post_type": {"type": "string", "description": "Slug, REST base or label."}})";
constexpr const char* item_properties =
    R"({"id": {"type": ["integer", "string"], "description": "For a template, theme//name."}})";
constexpr const char* text_properties = R"({
  "title": {"type": "string"}, "content": {"type": "string"},
  "excerpt": {"type": "string"}, "status": {"type": "string"}
})";

const Strings& summary_fields() {
  static const Strings fields =
      split("id,title,status,type,slug,author,date,modified,excerpt,content,link", ",");
  return fields;
}

std::string raw_text(const Json& field) {
  return text_of(field.is_object() ? at(field, at(field, "raw").is_string() ? "raw" : "rendered") : field);
}

std::string excerpt_of(const Json& item) {
  // WordPress makes a rendered excerpt up if there is none, but longer than this one.
  const Json& own = at(item, "excerpt");
  std::string written = content::plain_text(raw_text(own));
  if (!written.empty() && (at(own, "raw").is_string() || !written.ends_with("…]"))) return written;
  Strings words = split(content::plain_text(shorten(raw_text(at(item, "content")), 20'000)), " ");
  if (words.size() > excerpt_words) {
    words.resize(excerpt_words);
    words.back() += "…";
  }
  return shorten(join(words, " "), excerpt_bytes);
}

Object summary_of(const Json& item) {
  Object summary;
  for (const auto& field : summary_fields()) summary[field] = at(item, field);
  const Json& title = at(item, "title");
  summary["title"] = at(title, "raw").is_string() ? raw_text(title) : content::plain_text(raw_text(title));
  summary["excerpt"] = excerpt_of(item);
  for (const char* date : {"date", "modified"}) {
    if (summary[date].is_string()) summary[date] = replace_all(text_of(summary[date]), "T", " ");
  }
  Strings keys = summary_fields();
  std::erase(keys, "content");
  return pick(summary, keys);
}

Json with_content(const Json& item) {
  Object summary = summary_of(item);
  summary["content"] = raw_text(at(item, "content"));
  return summary;
}

PostType take_type(Call& call) {
  PostType type = find_post_type(call, text_of(at(call.input(), "post_type")));
  call.input().erase("post_type");
  return type;
}

/// The ability as it is for one post type.
Ability at_route(Ability ability, const std::string& method, const changes::Target& target) {
  ability.rest = method + " " + target.route();
  return ability;
}

/// Runs `work`, and says in the words of these abilities that there is no such item.
Answer on_item(const PostType& type, const Json& id, const std::function<Answer()>& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.status() == 404) throw type.not_found(id);
    throw;
  }
}

Answer list_types(const Ability& ability, Call& call) {
  auto request = request_for(ability, call);
  Strings fields = take_fields(call.input());
  if (fields.empty()) fields = {"name", "slug", "hierarchical", "taxonomies", "rest_namespace", "rest_base"};
  Json types = call.site().send(request).value();
  Object lean;
  for (const auto& [slug, type] : members_of(types)) lean[slug] = select_fields(type, fields);
  return {.message = std::move(lean)};
}

/// WordPress neither searches nor pages templates.
Answer page_of_templates(Call& call, const wordpress::Request& request, std::int64_t page,
                         std::int64_t per_page) {
  const std::string search = fold(text_of(at(request.query, "search")));
  const Json templates = call.site().send({.route = request.route, .query = {{"context", "edit"}}}).value();
  Array rows;
  std::int64_t total = 0;
  for (const Json& row : items_of(templates)) {
    if (!contains(fold(text_of(at(row, "id")) + " " + raw_text(at(row, "title"))), search)) continue;
    if (total++ / per_page == page - 1) rows.push_back(row);
  }
  return {.message = std::move(rows),
          .beside = {{"total", total}, {"pages", (total + per_page - 1) / per_page}}};
}

/// In edit context, which spares the rendering, unless that hides rows from this user.
Answer page_of_items(Call& call, wordpress::Request request, const Strings& fields, std::int64_t page,
                     std::int64_t per_page) {
  try {
    wordpress::Request editing = request;
    editing.query["context"] = "edit";
    Strings raw_fields = fields;
    std::ranges::replace(raw_fields, std::string("content"), std::string("content.raw"));
    Answer answer = read_page(call, editing, raw_fields);
    const auto left = integer_of(at(answer.beside, "total")).value_or(0) - (page - 1) * per_page;
    if (std::ssize(items_of(answer.message)) >= std::min(left, per_page)) return answer;
  } catch (const Error& error) {
    if (error.status() != 403) throw;
  }
  return read_page(call, std::move(request), fields);
}

Answer search(const Ability& ability, Call& call) {
  const PostType type = take_type(call);
  const auto request = request_for(at_route(ability, "GET", type.collection), call);
  const Strings fields = take_fields(call.input());
  const auto page = integer_of(at(request.query, "page")).value_or(1);
  const auto per_page = integer_of(at(request.query, "per_page")).value_or(10);
  const Answer found =
      type.collection.is("template")
          ? page_of_templates(call, request, page, per_page)
          : page_of_items(call, request, fields.empty() ? summary_fields() : fields, page, per_page);
  Array results;
  for (const Json& row : items_of(found.message)) {
    results.push_back(fields.empty() ? summary_of(row) : select_fields(row, fields));
  }
  return {.message = Object{{"post_type", type.slug},
                            {"results", results},
                            {"total", at(found.beside, "total")},
                            {"pages", at(found.beside, "pages")},
                            {"page", page},
                            {"per_page", per_page}}};
}

Answer get(const Ability& /*ability*/, Call& call) {
  const PostType type = take_type(call);
  const Json id = at(call.input(), "id");
  const Strings fields = take_fields(call.input());
  Answer answer = on_item(
      type, id, [&] { return read_one(call, type.item(id), fields.empty() ? summary_fields() : fields); });
  if (fields.empty()) answer.message = with_content(answer.message);

  return answer;
}

Answer save(const Ability& ability, Call& call, const changes::Target& target) {
  call.input().erase("id");
  auto request = request_for(at_route(ability, target.is_item() ? "PUT" : "POST", target), call);
  for (const char* field : {"title", "excerpt"}) {
    const std::string text = text_of(at(request.body, field));
    if (contains(text, "<")) request.body[field] = replace_all(content::plain_text(text), "<", "&lt;");
  }
  for (const char* field : {"title", "content", "excerpt", "status"}) {
    if (target.is_item() && at(request.body, field) == "") request.body.erase(field);
  }
  if (target.is("template") && !target.is_item()) {
    // A template needs a slug, and is in use only once published.
    if (!request.body.contains("slug")) request.body["slug"] = slugify(text_of(at(request.body, "title")));
    if (!call.input().contains("status")) request.body.erase("status");
  }
  const Strings fields = take_fields(call.input());
  Answer answer =
      write_one(call, {.request = std::move(request)}, fields.empty() ? summary_fields() : fields);
  if (!fields.empty()) return answer;
  answer.message = raw_text(at(answer.message, "content")).size() > echoed_bytes
                       ? summary_of(answer.message)
                       : with_content(answer.message);
  return answer;
}

Answer add(const Ability& ability, Call& call) {
  return save(ability, call, take_type(call).collection);
}

Answer update(const Ability& ability, Call& call) {
  const PostType type = take_type(call);
  const Json id = at(call.input(), "id");
  return on_item(type, id, [&] { return save(ability, call, type.item(id)); });
}

Answer delete_item(const Ability& ability, Call& call) {
  const PostType type = take_type(call);
  const Json id = at(call.input(), "id");
  call.input().erase("id");
  return on_item(type, id, [&] {
    const auto target = type.item(id);
    call.change().write({.request = request_for(at_route(ability, "DELETE", target), call)}).value();
    const Json shown_id = target.is("template") ? id : Json(*integer_of(id));
    return Answer{.message = Object{{"deleted", true}, {"id", shown_id}, {"post_type", type.slug}}};
  });
}

}  // namespace

void add_custom_type_abilities(Abilities& abilities) {
  abilities.push_back({
      .name = "blu/list-post-types",
      .group = "blu-cpt",
      .label = "List Post Types",
      .description = "List the site's post types.",
      .effect = Effect::read,
      .capability = "edit_posts",
      .rest = "GET /wp/v2/types",
      .handler = list_types,
  });
  abilities.push_back({
      .name = "blu/cpt-search",
      .group = "blu-cpt",
      .label = "Search Custom Post Type Items",
      .description = "Find items of any post type, such as patterns, templates, the header and footer "
                     "(wp_template_part) and navigation menus (wp_navigation).",
      .effect = Effect::read,
      .capability = "edit_posts",
      .properties = properties_of({type_property, search_property, R"({
        "author": {"type": "integer"},
        "status": {"type": "string", "default": "publish", "description": "Also draft, any or trash."}
      })",
                                   paging_properties}),
      .required = {"post_type"},
      .rest = "GET /{type}",
      .handler = search,
  });
  abilities.push_back({
      .name = "blu/get-cpt",
      .group = "blu-cpt",
      .label = "Get Custom Post Type Item",
      .description = "Read one item of any post type with its raw content.",
      .effect = Effect::read,
      .capability = "edit_posts",
      .properties = properties_of({type_property, item_properties}),
      .required = {"post_type", "id"},
      .closed = true,
      .rest = "GET /{type}/{id}",
      .handler = get,
  });
  abilities.push_back({
      .name = "blu/add-cpt",
      .group = "blu-cpt",
      .label = "Add Custom Post Type Item",
      .description = "Create an item of any post type, by default a draft.",
      .effect = Effect::create,
      .capability = "edit_posts",
      .properties = properties_of({type_property, text_properties}),
      .required = {"post_type", "title", "content"},
      .rest = "POST /{type}",
      .defaults = {{"status", "draft"}},
      .handler = add,
  });
  abilities.push_back({
      .name = "blu/update-cpt",
      .group = "blu-cpt",
      .label = "Update Custom Post Type Item",
      .description = "Change an item of any post type. An empty string leaves a field alone.",
      .effect = Effect::update,
      .capability = "edit_posts",
      .properties = properties_of({type_property, item_properties, text_properties}),
      .required = {"post_type", "id"},
      .rest = "PUT /{type}/{id}",
      .handler = update,
  });
  abilities.push_back({
      .name = "blu/delete-cpt",
      .group = "blu-cpt",
      .label = "Delete Custom Post Type Item",
      .description = "Delete an item of any post type permanently.",
      .effect = Effect::remove,
      .capability = "delete_posts",
      .properties = properties_of({type_property, item_properties}),
      .required = {"post_type", "id"},
      .rest = "DELETE /{type}/{id}",
      .forced = {{"force", true}},
      .handler = delete_item,
  });
}

}  // namespace platen::gateway
