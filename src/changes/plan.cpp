#include "changes/plan.h"

#include <fmt/format.h>

#include "changes/dependents.h"
#include "changes/diff.h"
#include "changes/kept_file.h"
#include "changes/state.h"

namespace platen::changes {
namespace {

bool replaces_password(const Draft& draft, const Object& meant) {
  if (draft.target().is("user") && meant.contains("password")) return true;
  return std::ranges::any_of(meant, [&](const auto& field) {
    const Json& earlier = at(draft.before, field.key());
    return holds_hidden(
        field.value().is_object() ? pick(members_of(earlier), keys_of(field.value().get_object())) : earlier);
  });
}

bool may_send_mail(const Draft& draft, const Object& meant) {
  if (draft.target().is("user")) {
    return draft.target().is_item() && meant.contains("email") &&
           at(meant, "email") != at(draft.before, "email");
  }
  const std::string status = text_of(at(meant, "status"));
  return draft.target().is("order") &&
         (is_true(at(meant, "set_paid")) ||
          !contains({"", "pending", text_of(at(draft.before, "status"))}, status));
}

void plan_update(Draft& draft, const Object& meant) {
  Step& step = draft.step;
  step.after = pick(meant, united(keys_of(draft.before), {"password"}));

  step.before = pick(draft.before, united(keys_of(step.after), moved_by_status()));
  if (replaces_password(draft, meant)) {
    draft.gaps.emplace_back("Passwords are not recorded, so undo cannot put the earlier one back.");
  }
}

/// What an update of a product does to other items.
void plan_product_update(sites::Connection& site, Draft& draft, const Object& meant) {
  // WooCommerce deletes the variations of a product that stops being variable.
  if (!contains({"", "variable"}, text_of(at(meant, "type")))) {
    draft.step.context["children"] =
        find_dependents(site, draft.target(), draft.item, draft.write.request, true).children;
  }
  // It writes an image's alternative text to the media item, and cannot empty it again.
  Array links;
  for (const Json& image : items_of(at(meant, "images"))) {
    const Array& present = items_of(at(draft.before, "images"));
    const auto* same = std::ranges::find(present, id_in(image), id_in);
    if (same == present.end() || !is_blank(at(*same, "alt")) || is_blank(at(image, "alt"))) continue;
    links.emplace_back(link_to({&kind_named("media"), "/wp/v2/media", text_of(at(image, "id"))},
                               {{"alt_text", ""}}, {{"alt_text", at(image, "alt")}}));
  }
  draft.step.context["links"] = std::move(links);
}

/// A menu takes its locations from the menus that had them.
void plan_menu_locations(sites::Connection& site, Step& step, const Strings& taken) {
  Array links;
  for (const Json& menu :
       site.rest().get_all(step.target.collection, {{"_fields", "id,locations"}}, max_dependents)) {
    const Target other{step.target.kind, step.target.collection, text_of(at(menu, "id"))};
    Strings kept = texts_of(at(menu, "locations"));
    if (other.item == step.target.item ||
        std::erase_if(kept, [&](const auto& place) { return contains(taken, place); }) == 0) {
      continue;
    }
    links.emplace_back(
        link_to(other, {{"locations", at(menu, "locations")}}, {{"locations", array_of(kept)}}));
  }
  step.context["links"] = std::move(links);
}

void plan_deletion(sites::Connection& site, Draft& draft, std::size_t max_file_bytes) {
  Step& step = draft.step;
  if (step.action == Action::trash) {
    plan_update(draft, {{"status", "trash"}});
  } else {
    step.before = draft.before;
    if (holds_hidden(step.before)) {
      draft.gaps.emplace_back(
          "Its password is not recorded, so undo brings it back without one, and unpublished.");
    }
  }

  Dependents found =
      find_dependents(site, step.target, draft.item, draft.write.request, step.action == Action::remove);
  if (draft.write.only_if_unused && found.count > 0) {
    throw Error(409,
                fmt::format("Not undone: {} other item(s) have come to depend on {}.", found.count,
                            step.target.name()),
                "Undo those changes first, or pass force: true.");
  }
  draft.gaps = united(draft.gaps, found.gaps);
  step.context["links"] = std::move(found.links);
  step.context["children"] = std::move(found.children);

  if (!step.target.is("media")) return;
  KeptFile kept = keep_file(site, draft.item, max_file_bytes);
  if (!kept.why_not.empty()) draft.gaps.push_back(kept.why_not);
  step.context["file"] = Object{{"name", kept.file.name}, {"mime_type", kept.file.mime_type}};
  draft.file = std::move(kept.file.bytes);
}

/// The state that an update would leave, as far as that can be told without sending it.
Object updated_state(const Target& target, Object state, const Object& sent) {
  for (const auto& [field, value] : sent) {
    if (!state.contains(field) && field != "password") continue;
    Json& present = state[field];
    if (!replaces_objects_whole(*target.kind) && value.is_object() && present.is_structured()) {
      Object merged = members_of(present);
      assign(merged, field == "meta" ? pick(value.get_object(), keys_of(merged)) : value.get_object());
      present = std::move(merged);
    } else {
      present = value;
    }
  }
  return state;
}

Object expected_state(const Draft& draft) {
  switch (draft.step.action) {
    case Action::update:
      return updated_state(draft.target(), draft.before, draft.sent());
    case Action::trash:
      return updated_state(draft.target(), draft.before, draft.step.after);
    case Action::remove:
      return {};
    case Action::create:
      return draft.accepted ? pick(draft.sent(), keys_of(*draft.accepted)) : draft.sent();
    case Action::other:
      break;
  }
  Object request{{"request", draft.write.request.method + " " + draft.write.request.route}};
  assign(request, draft.write.request.query);
  assign(request, draft.write.request.body);
  return request;
}

}  // namespace

void plan(sites::Connection& site, Draft& draft, std::size_t max_file_bytes) {
  Step& step = draft.step;
  const Object meant = hide_passwords(draft.sent());
  if (draft.deletes()) {
    plan_deletion(site, draft, max_file_bytes);
  } else if (step.action == Action::update) {
    plan_update(draft, meant);
    if (step.target.is("product")) plan_product_update(site, draft, meant);
  } else if (step.action == Action::create) {
    step.after = pick(meant, draft.recorded);
    if (draft.write.replaces) step.context["replaces"] = *draft.write.replaces;
  } else {
    // Its data is not recorded, since nothing tells which of it is secret.
    step.context["method"] = draft.write.request.method;
    draft.gaps.emplace_back("Platen cannot read back what this route does, so it cannot undo it.");
  }
  if (const Json& locations = at(meant, "locations"); step.target.is("menu") && !is_blank(locations)) {
    plan_menu_locations(site, step, united(texts_of(locations), split(text_of(locations), ", ")));
  }
  if (may_send_mail(draft, meant)) {
    draft.gaps.emplace_back(
        "Undo restores the fields, but cannot recall the e-mail that the site sends about this.");
  }
  if (!step.target.kind->editable.empty()) step.title = title_of(draft.before.empty() ? meant : draft.before);
  step.no_undo = join(draft.gaps, " ");
}

void preview(const Draft& draft, Report& report) {
  Object expected = expected_state(draft);
  if (draft.step.action == Action::create || draft.step.action == Action::update) {
    draft.verify(expected, report);
  }
  if (const auto& file = draft.write.request.file) {
    expected["file"] = fmt::format("{} ({} bytes)", file->name, file->bytes.size());
  }

  std::ranges::move(diff_of(draft.before, hide_passwords(expected), draft.write.label),
                    std::back_inserter(report.diff));
  report.no_undo = united(report.no_undo, draft.gaps);
  if (draft.target().is_item()) report.version = version_of(draft.versioned(draft.before));
}

}  // namespace platen::changes
