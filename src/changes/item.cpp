#include "changes/item.h"

#include <fmt/format.h>

#include <array>

namespace platen::changes {
namespace {

struct Builder {
  const char* name;
  const char* meta_key;  ///< Set on its pages, where the site shows it to REST.
  const char* wrapper;   ///< In the rendered content of its pages; {} is the post's id.
};

constexpr std::array builders{
    Builder{"Elementor", "_elementor_edit_mode", R"(data-elementor-id="{}")"},
    Builder{"Elementor", "_elementor_edit_mode", R"(elementor elementor-{}")"},
    Builder{"Elementor", "_elementor_edit_mode", R"(data-elementor-type="wp-p)"},
    Builder{"Beaver Builder", "_fl_builder_enabled", "fl-builder-content-{} "},
    Builder{"Beaver Builder", "_fl_builder_enabled", R"(fl-builder-content-{}")"},
    Builder{"SiteOrigin Page Builder", "panels_data", R"(id="pl-{}")"},
};

/// A builder's own wrapper opens the content. Further in, it belongs to something embedded.
constexpr std::size_t wrapper_reach = 300;

}  // namespace

Strings editable_fields(sites::Connection& site, const Target& target) {
  if (target.kind->editable.empty()) return {};
  Strings added = keys_of(site.arguments(target.collection + "/11", "POST").value_or(Object()));
  // Media is always "inherit", which cannot be written.
  std::erase_if(
      added, [&](const auto& name) { return is_steering(name) || (target.is("media") && name == "status"); });
  return united(target.kind->editable, added);
}

bool is_steering(std::string_view parameter) {
  return contains({"id", "product_id", "context", "force", "reassign", "_fields", "_embed", "_locale"},
                  parameter);
}

Json fields_parameter(const Target& target, const Strings& editable, const Strings& more, bool rendered) {
  if (editable.empty() || contains(more, "*")) return nullptr;
  Strings fields = united(united(target.kind->row, target.kind->shown), editable);
  if (target.is("post") && !rendered) {
    std::ranges::replace(fields, std::string("content"), std::string("content.raw"));
  }
  fields = united(fields, more);
  // Given both "billing" and "billing.email", WordPress may keep only the part.
  const Strings all = fields;
  std::erase_if(fields, [&](const auto& field) {
    return contains(field, ".") && contains(all, field.substr(0, field.find('.')));
  });
  return Json(join(fields, ","));
}

wordpress::Reply read_item(sites::Connection& site, const Target& target, const Strings& editable,
                           const Strings& more, bool rendered) {
  const auto read = [&](bool render) {
    return site.send(
        {.route = target.route(),
         .query = {{"context", "edit"}, {"_fields", fields_parameter(target, editable, more, render)}}});
  };
  if (!rendered || !target.is("post")) return read(false);
  // Content that crashes a plugin when it is rendered must stay within reach, to be repaired.
  try {
    if (auto reply = read(true); reply.status < 500) return reply;
  } catch (const Error& error) {
    if (error.status() != 502) throw;
  }
  return read(false);
}

bool is_missing(const wordpress::Reply& reply) {
  // WooCommerce answers 400 for some ids that it does not have.
  return reply.code() != "rest_no_route" &&
         (reply.status == 404 || (reply.status == 400 && reply.code().ends_with("invalid_id")));
}

std::string builder_of(const Json& post) {
  const std::string opening = text_of(at(post, "content", "rendered")).substr(0, wrapper_reach);
  const std::string raw = text_of(at(post, "content", "raw"));
  for (const Builder& builder : builders) {
    const Json& flag = at(post, "meta", builder.meta_key);
    if (!is_blank(flag) && !contains({"false", "0"}, text_of(flag))) return builder.name;
    const std::string wrapper = fmt::format(fmt::runtime(builder.wrapper), text_of(at(post, "id")));
    if (contains(opening, wrapper) && !contains(raw, wrapper) &&
        !trim(raw).starts_with("[elementor-template")) {
      return builder.name;
    }
  }
  return {};
}

}  // namespace platen::changes
