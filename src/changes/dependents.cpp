#include "changes/dependents.h"

#include <boost/json/value_from.hpp>
#include <fmt/format.h>

#include "changes/item.h"
#include "changes/state.h"

namespace platen::changes {
namespace {

constexpr const char* every_status = "any,trash";
constexpr const char* menu_items = "/wp/v2/menu-items";

class Finder {
 public:
  Finder(sites::Connection& site, const Target& target, const Json& item)
      : site_(site), target_(target), item_(item), id_(id_in(item)) {}

  Dependents found() && { return std::move(found_); }

  void of_post(bool permanent) {
    const auto comments =
        list("/wp/v2/comments", {{"post", id_},
                                 {"status", site_.account()->can("moderate_comments") ? "all" : "approve"},
                                 {"_fields", "id,status"}});
    if (permanent && !comments.empty()) {
      found_.count += std::ssize(comments);
      found_.gaps.push_back(fmt::format("Its {} comment(s) cannot be brought back.", comments.size()));
    }
    if (!permanent) {
      // Only wp-admin's own Restore shows a trashed post's comments again.
      for (const Json& comment : comments) {
        link("comment", "/wp/v2/comments", comment, "status", "post-trashed");
      }
    }
    if (permanent && !at(item_, "parent").is_null()) children_move_up("post", {{"status", every_status}});
    if (permanent) {
      for (const Json& media : list("/wp/v2/media", {{"parent", id_}, {"_fields", "id,post"}})) {
        link("media", "/wp/v2/media", media, "post",
             id_in(at(item_, "parent")) == 0 ? Json() : at(item_, "parent"));
      }
      menu_items_that_lead_to_it("post_type");
    }
    if (at(item_, "type") == "page") settings_that_name_it({"page_on_front", "page_for_posts"});
  }

  void of_term() {
    const auto taxonomies = site_.taxonomies(sites::Age::recent);
    const Json& taxonomy = at(*taxonomies, text_of(at(item_, "taxonomy")));
    const std::string field = text_of(at(taxonomy, "rest_base"));
    for (const auto& [slug, collection] : collections()) {
      if (!contains(texts_of(at(taxonomy, "types")), slug)) continue;
      holders_lose_term(slug == "attachment" ? "media" : "post", collection, field,
                        {{field, id_}, {"status", status_for(slug)}});
    }
    if (is_true(at(taxonomy, "hierarchical"))) children_move_up("term", {});
    menu_items_that_lead_to_it("taxonomy");
  }

  void of_comment(bool permanent) {
    if (permanent) children_move_up("comment", {{"status", "all"}});
  }

  void of_menu_item() {
    submenus_lose({id_}, list(menu_items, {{"status", "any"}, {"_fields", "id,parent"}}, false));
  }

  void of_product_term() {
    const std::string field = target_.collection.substr(target_.collection.rfind('/') + 1);
    const std::string filter = field == "categories" ? "category" : field.substr(0, field.size() - 1);
    for (const char* status : {"any", "trash"}) {
      holders_lose_term("product", "/wc/v3/products", field, {{filter, id_}, {"status", status}});
    }
    if (field != "tags") children_move_up("product term", {});
    menu_items_that_lead_to_it("taxonomy");
  }

  void of_media() {
    for (const auto& [slug, collection] : collections()) {
      if (slug == "attachment" || !has_field(collection, "featured_media")) continue;
      // REST cannot filter by featured image.
      for (const Json& post :
           list(collection, {{"status", every_status}, {"_fields", "id,featured_media"}}, false)) {
        if (at(post, "featured_media") == id_) link("post", collection, post, "featured_media", 0);
      }
    }
    settings_that_name_it({"site_logo", "site_icon"});
  }

  void of_user(std::int64_t heir) {
    for (const auto& [slug, collection] : collections()) {
      if (!has_field(collection, "author")) continue;
      for (const Json& post :
           list(collection, {{"author", id_}, {"status", status_for(slug)}, {"_fields", "id,author"}})) {
        if (at(post, "author") == id_) {
          link(slug == "attachment" ? "media" : "post", collection, post, "author", heir);
        }
      }
    }
    if (heir == 0 && found_.count > 0) {
      throw Error(
          400, fmt::format("Not deleted: this user owns {} item(s), which would go with them.", found_.count),
          "Pass reassign, the id of the user who gets them.");
    }
    found_.gaps.emplace_back("Undo brings the user back, but not their password or Application Passwords.");
  }

  void of_menu() { deleted_with_it("menu item", menu_items, {{"menus", id_}, {"status", "any"}}); }

  void of_product(bool permanent) {
    if (!contains(text_of(at(item_, "type")), "variable")) return;
    const std::string collection = target_.route() + "/variations";
    if (permanent) return deleted_with_it("variation", collection, {});
    for (const Json& variation : list(collection, {{"_fields", "id,status"}})) {
      link("variation", collection, variation, "status", "trash");
    }
  }

  void of_order(bool permanent) {
    found_.gaps.emplace_back(
        permanent ? "Undo brings the order back under a new number and date, without its notes and refunds."
                  : "Undo takes the order out of the trash, but its notes may stay hidden. Restore in "
                    "wp-admin brings back both.");
  }

 private:
  /// The route of each post type that can refer to something, by slug.
  std::map<std::string, std::string> collections() {
    std::map<std::string, std::string> routes;
    const auto types = site_.post_types(sites::Age::recent);
    for (const auto& [slug, type] : members_of(*types)) {
      if (is_content_type(slug) || slug == "attachment") routes[slug] = sites::collection_of(type);
    }
    return routes;
  }

  bool has_field(const std::string& collection, std::string_view field) {
    const auto accepted = site_.arguments(collection, "POST");
    return !accepted || accepted->contains(field);
  }

  static Json status_for(const std::string& slug) {
    return slug == "attachment" ? Json() : Json(every_status);
  }

  /// Every row that this user may see. `all_depend` says that the query selects only dependents.
  Array list(const std::string& collection, Object query, bool all_depend = true) {
    try {
      return site_.rest().get_all(collection, query, max_dependents);
    } catch (const Error& error) {
      if (error.status() == 413) {
        if (all_depend) found_.count += max_dependents;
        found_.gaps.push_back(
            fmt::format("{} has over {} items that may refer to it; undo will not mend those.", collection,
                        max_dependents));
        return {};
      }
      if (error.status() >= 499 || error.status() == 429) throw;
      // A user who may not edit this type still sees what is published.
      return query.erase("status") > 0 ? list(collection, query, all_depend) : Array();
    }
  }

  void link(const std::string& kind, const std::string& collection, const Json& row, const std::string& field,
            Json left) {
    add_link(kind, collection, text_of(at(row, "id")), state_of(kind_named(kind), row, {field}),
             {{field, std::move(left)}});
  }

  void add_link(const std::string& kind, const std::string& collection, const std::string& item,
                const Object& was, const Object& left) {
    ++found_.count;
    found_.links.emplace_back(link_to({&kind_named(kind), collection, item}, was, left));
  }

  void holders_lose_term(const std::string& kind, const std::string& collection, const std::string& field,
                         Object query) {
    query["_fields"] = "id," + field;
    for (const Json& row : list(collection, query)) {
      const Object state = state_of(kind_named(kind), row, {field});
      const Array& terms = items_of(at(state, field));
      Array left;
      std::ranges::copy_if(terms, std::back_inserter(left),
                           [&](const Json& term) { return id_in(term) != id_; });
      if (left.size() < terms.size()) link(kind, collection, row, field, left);
    }
  }

  void children_move_up(const std::string& kind, Object query) {
    assign(query, {{"parent", id_}, {"_fields", "id,parent"}});
    for (const Json& child : list(target_.collection, query)) {
      if (at(child, "parent") == id_) link(kind, target_.collection, child, "parent", at(item_, "parent"));
    }
  }

  void deleted_with_it(const std::string& kind, const std::string& collection, Object query) {
    const Target children{&kind_named(kind), collection, ""};
    const Strings editable = editable_fields(site_, children);
    query["context"] = "edit";
    for (const Json& row : list(collection, query)) {
      ++found_.count;
      found_.children.emplace_back(Object{{"kind", kind},
                                          {"collection", collection},
                                          {"item", text_of(at(row, "id"))},
                                          {"was", state_of(*children.kind, row, editable)}});
    }
  }

  void menu_items_that_lead_to_it(const char* type) {
    const Array rows =
        list(menu_items, {{"status", "any"}, {"_fields", "id,parent,type,object_id,menus"}}, false);
    std::set<std::int64_t> ids;
    for (const Json& row : rows) {
      if (at(row, "type") != type || at(row, "object_id") != id_) continue;
      ids.insert(id_in(row));
      // Nobody chose to put a page in a menu that takes every page.
      const Json menu = site_.send({.route = fmt::format("/wp/v2/menus/{}", id_in(at(row, "menus")))}).body;
      if (at(item_, "type") == "page" && is_true(at(menu, "auto_add"))) --found_.count;
    }
    if (ids.empty()) return;
    deleted_with_it("menu item", menu_items, {{"include", boost::json::value_from(ids)}, {"status", "any"}});
    submenus_lose(ids, rows);
  }

  /// WordPress leaves a submenu pointing at its deleted parent.
  void submenus_lose(const std::set<std::int64_t>& parents, const Array& rows) {
    for (const Json& row : rows) {
      if (parents.contains(id_in(at(row, "parent")))) {
        link("menu item", menu_items, row, "parent", at(row, "parent"));
      }
    }
  }

  void settings_that_name_it(const Strings& names) {
    if (!site_.account()->can("manage_options")) return;
    const Json settings = site_.rest().get("/wp/v2/settings");
    for (const auto& name : names) {
      if (id_in(at(settings, name)) != id_) continue;
      Object left{{name, name == "site_logo" ? Json() : Json(0)}};
      if (name == "page_on_front") left["show_on_front"] = "posts";
      add_link("settings", "/wp/v2/settings", "", pick(members_of(settings), keys_of(left)), left);
    }
  }

  sites::Connection& site_;
  const Target& target_;
  const Json& item_;
  std::int64_t id_;
  Dependents found_;
};

}  // namespace

Dependents find_dependents(sites::Connection& site, const Target& target, const Json& item,
                           const wordpress::Request& request, bool permanent) {
  Finder finder(site, target, item);
  if (target.is("post")) finder.of_post(permanent);
  if (target.is("term")) finder.of_term();
  if (target.is("product term")) finder.of_product_term();
  if (target.is("media")) finder.of_media();
  if (target.is("user")) finder.of_user(id_in(request.parameter("reassign")));
  if (target.is("menu")) finder.of_menu();
  if (target.is("menu item")) finder.of_menu_item();
  if (target.is("comment")) finder.of_comment(permanent);
  if (target.is("product")) finder.of_product(permanent);
  if (target.is("order")) finder.of_order(permanent);
  return std::move(finder).found();
}

void note_default_term(sites::Connection& site, Array& links) {
  std::map<std::string, Object> by_collection;
  for (Json& link : links) {
    Object& left = link.at("left").as_object();
    if (left.begin()->value() != Array()) continue;
    const Target holder = target_of_dependent(link);
    if (!by_collection.contains(holder.collection)) {
      const Strings field = keys_of(left);
      by_collection[holder.collection] =
          state_of(*holder.kind, read_item(site, holder, field).value(), field);
    }
    assign(left, by_collection[holder.collection]);
  }
}

Object link_to(const Target& holder, const Object& was, const Object& left) {
  return {{"kind", holder.kind->name},
          {"collection", holder.collection},
          {"item", holder.item},
          {"was", was},
          {"left", left}};
}

Target target_of_dependent(const Json& dependent) {
  return {&kind_named(text_of(at(dependent, "kind"))), text_of(at(dependent, "collection")),
          text_of(at(dependent, "item"))};
}

}  // namespace platen::changes
