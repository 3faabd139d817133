#include "changes/settle.h"

#include "changes/item.h"
#include "changes/state.h"
#include "changes/verify.h"

namespace platen::changes {
namespace {

/// For this long PHP may still be at work on a request whose sender has gone, so "not written" is not final.
constexpr std::chrono::minutes longest_request{10};

Object newest_first(sites::Connection& site, const Target& collection, int count) {
  Object query{{"orderby", "id"}, {"order", "desc"}, {"per_page", count}};
  if (collection.is("post") || collection.is("menu item")) query["status"] = "any";
  if (collection.is("comment")) query["status"] = "all";
  // Other people's drafts would fill the page with rows that this user cannot see.
  if (collection.kind->family == "post" && !site.account()->can("edit_others_posts")) {
    query["author"] = site.account()->id;
  }
  return query;
}

/// Whether the item has the name that the step gave it or, if it gave none, the values.
bool looks_like(const Object& state, const Step& step) {
  for (const char* field : {"username", "name", "title", "slug"}) {
    if (!is_blank(at(step.after, field))) return holds(at(state, field), at(step.after, field));
  }
  return holds(state, pick(step.after, keys_of(state)));
}

void settle_creation(sites::Connection& site, Journal& journal, Step& step) {
  const Json& known = at(step.context, "known");
  if (known.is_null()) return;
  const Strings editable = editable_fields(site, step.target);
  Object query = newest_first(site, step.target, 100);
  assign(query, {{"context", "edit"}, {"_fields", fields_parameter(step.target, editable, {}, false)}});
  Array rows = items_of(site.rest().get(step.target.collection, query));
  const auto highest = items_of(known).empty() ? 0 : id_in(items_of(known).front());

  step.outcome = Outcome::not_written;
  std::reverse(rows.begin(), rows.end());
  for (const Json& row : rows) {
    const Target found{step.target.kind, step.target.collection, text_of(at(row, "id"))};
    const bool is_new = found.is("template") ? !contains(texts_of(known), found.item) : id_in(row) > highest;
    if (!is_new || journal.has_creation(site.site().id, found)) continue;
    const Object state = state_of(*found.kind, row, editable);
    // Something new that does not look like it may be someone else's, or ours as WordPress altered it.
    step.outcome = Outcome::unknown;
    if (!looks_like(state, step)) continue;
    step.outcome = Outcome::written;
    step.target = found;
    // Where it differs from what was sent, someone may have edited it since. Undo must notice that.
    Object after = state;
    for (const char* field : {"content", "description"}) {
      if (step.after.contains(field) && !holds(at(state, field), at(step.after, field))) {
        after[field] = at(step.after, field);
      }
    }
    step.after = std::move(after);
    return;
  }
}

void settle_update(Step& step, const Object& state) {
  const Object meant = step.after;
  Object reached = step.before;
  bool arrived = false;
  bool unclear = false;
  for (const auto& [field, value] : meant) {
    const Json& present = at(state, field);
    if (present == at(step.before, field)) {
      unclear = unclear || holds_hidden(value);
    } else if (is_floating_date(field) || is_order_lines(field) ||
               holds(present,
                     value.is_object() ? pick(value.get_object(), keys_of(members_of(present))) : value,
                     field)) {
      arrived = true;
      reached[field] = present;
    } else {
      // Altered by WordPress, or edited by someone since. Undo must not overwrite that unasked.
      unclear = true;
      reached[field] = value;
    }
  }
  if (!arrived) {
    step.outcome = unclear ? Outcome::unknown : Outcome::not_written;
    return;
  }
  for (const auto& [field, value] : pick(state, moved_by_status())) {
    if (meant.contains("status") && !meant.contains(field)) reached[field] = value;
  }
  step.conclude(Object(step.before), reached, meant);
}

}  // namespace

Json known_ids(sites::Connection& site, const Target& collection) {
  Object query = newest_first(site, collection, 1);
  query["_fields"] = "id";
  const auto reply = site.send({.route = collection.collection, .query = query});
  if (!reply.ok()) return nullptr;
  Array ids;
  for (const Json& row : items_of(reply.body)) ids.push_back(at(row, "id"));
  return ids;
}

void settle(sites::Connection& site, Journal& journal, Step& step) {
  if (step.action == Action::other) return;
  if (step.action == Action::create) return settle_creation(site, journal, step);

  const Strings editable = editable_fields(site, step.target);
  const auto reply = read_item(site, step.target, editable);
  const Object state = reply.ok() ? state_of(*step.target.kind, reply.body, editable) : Object();
  if (!reply.ok() && !is_missing(reply)) throw reply.error();
  if (step.action == Action::remove) {
    const bool gone =
        !reply.ok() || (step.target.is("template") && at(state, "source") != at(step.before, "source"));
    step.outcome = gone ? Outcome::written : Outcome::not_written;
  } else if (reply.ok()) {
    settle_update(step, state);
  }
}

void settle_open_steps(sites::Connection& site, Journal& journal, const Target& target) {
  for (Step& step : journal.open_steps(site.site().id, target)) {
    try {
      settle(site, journal, step);
    } catch (const Error& error) {
      if (error.status() >= 499) throw;  // A mere refusal leaves it unknown.
    }
    journal.save(step);
  }
}

std::vector<Step> settled_steps(sites::Connection& site, Journal& journal, const Entry& entry,
                                std::chrono::seconds patience) {
  std::vector<Step> steps = journal.steps(entry.id);
  for (Step& step : steps) {
    if (step.outcome != Outcome::unknown || step.action == Action::other) continue;
    const auto lease = journal.leases().take(text_of(at(step.context, "lease")), patience);
    if (!lease) continue;
    // Its writer may have finished meanwhile, or dropped it.
    const auto stored = journal.steps(entry.id);
    const auto latest = std::ranges::find(stored, step.id, &Step::id);
    step.outcome = Outcome::not_written;
    if (latest != stored.end()) step = *latest;
    if (step.outcome != Outcome::unknown) continue;
    try {
      settle(site, journal, step);
    } catch (const Error&) {
      continue;  // The site is down; it stays unknown, which is the truth.
    }
    const bool is_final = step.outcome == Outcome::written || now() > entry.made_at + millis(longest_request);
    if (is_final) journal.save(step);
  }
  return steps;
}

}  // namespace platen::changes
