// Updates and other operations on plugins, themes and core: one, many on a site, or many on many.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "hosting/inventory_view.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Site;

constexpr std::size_t problems_shown = 20;

/// The operations that an order stands for, of {kind, slug, action}. What the inventory rules out goes to
/// `problems`.
void resolve(const Site& site, const Object& inventory, const Json& order, Array& ops, Strings& problems) {
  const std::string kind = text_of(at(order, "kind"));
  const std::string slug = text_of(at(order, "slug"));
  const std::string action = text_of(at(order, "action"));
  const auto add = [&](const hosting::Component& component) {
    const Object op{
        {"kind", kind}, {"slug", or_null(kind == "core" ? "" : component.slug())}, {"action", action}};
    if (std::ranges::count(ops, Json(op)) == 0) ops.emplace_back(op);
  };
  if (kind != "core" && slug.empty() && action == "update" && site.is_hosted()) {
    for (const auto& component : hosting::components_in(inventory)) {
      if (component.kind == kind && component.obstacle_to(action, site).empty()) add(component);
    }
    return;
  }
  const auto component = hosting::find_component(inventory, kind, slug);
  const std::string obstacle = !site.is_hosted() ? "The site is external."
                               : component       ? component->obstacle_to(action, site)
                               : slug.empty()    ? "It needs a slug."
                                                 : "The last scan did not find it.";
  if (obstacle.empty()) {
    add(*component);
  } else {
    problems.push_back(fmt::format("{}, {} {}: {}", site.slug, action, trim(kind + " " + slug), obstacle));
  }
}

void refuse_problems(Strings problems) {
  if (problems.empty()) return;
  const auto count = problems.size();
  problems.resize(std::min(count, problems_shown));
  throw Error(400,
              fmt::format("Nothing was queued. {}{}", problems.front(),
                          count > 1 ? fmt::format(" There are {} such problems.", count) : ""),
              "If the inventory is out of date, scan again.")
      .with("problems", array_of(problems));
}

jobs::Order order_for(const Call& call, const Array& ops) {
  Strings names;
  for (const Json& op : ops) {
    names.push_back(text_of(at(op, "action")) + " " +
                    (at(op, "kind") == "core" ? "WordPress" : text_of(at(op, "slug"))));
  }
  Object parameters = pick(call.body(), {"backupFirst", "healthCheck"});
  parameters["ops"] = ops;
  return call.order("wp.bulkTask", join(names, ", "), parameters);
}

/// The job itself looks for the update, so no scan need come first.
Reply update_one(const Call& call, const std::string& kind) {
  const Object op{{"kind", kind}, {"slug", call.input("name")}, {"action", "update"}};
  return call.start_job(
      kind == "core" ? "wp.coreUpdate" : fmt::format("wp.{}Task", kind),
      kind == "core" ? "Update WordPress" : fmt::format("Update the {} {}", kind, call.text("name")),
      {{"ops", Array(1, op)}, {"backupFirst", true}, {"healthCheck", true}});
}

Reply run_on_site(Call& call) {
  const Object inventory = call.platform().records.inventory(call.site().id);
  Array ops;
  Strings problems;
  for (const Json& order : items_of(call.input("ops"))) resolve(call.site(), inventory, order, ops, problems);
  if (ops.empty() && problems.empty()) problems.emplace_back("The last scan found no update.");
  refuse_problems(problems);
  return call.accepted(call.platform().jobs.add(order_for(call, ops)));
}

jobs::Found jobs_of(const Call& call, std::int64_t batch_id, std::int64_t limit) {
  return call.platform().jobs.search({.site_ids = call.caller().sites, .batch_id = batch_id, .limit = limit});
}

Object describe_batch(const Call& call, const store::Row& row, const jobs::Found& found) {
  const Json request = store::json_in(row, "request");
  std::int64_t targets = 0;
  for (const auto& [site_id, count] : members_of(at(request, "targets"))) {
    targets += call.reaches(parse_integer(site_id).value()) ? count.as_int64() : 0;
  }
  return {{"id", at(row, "id")},
          {"kind", "wp.bulk"},
          {"action", at(request, "action")},
          {"options", at(request, "options")},
          {"targets", targets},
          {"totalJobs", found.total},
          {"skipped", call.caller().sites ? Array() : items_of(at(request, "skipped"))},
          {"counts", found.counts},
          {"createdAt", at(row, "created_at")}};
}

Reply run_on_fleet(Call& call) {
  const hosting::Platform& platform = call.platform();
  const bool is_core = call.input("action") == "core-update";
  std::map<std::string, Array> orders;  // By site.
  for (const Json& target : items_of(call.input("targets"))) {
    if (is_core && at(target, "kind") != "core") {
      throw Error(400, "core-update takes only targets of the kind core.");
    }
    orders[lower(text_of(at(target, "siteSlug")))].emplace_back(
        Object{{"kind", at(target, "kind")},
               {"slug", at(target, "slug")},
               {"action", is_core ? "update" : call.input("action")}});
  }

  std::vector<jobs::Order> planned;
  Object targets;
  Array skipped;
  Strings problems;
  for (const auto& [slug, of_site] : orders) {
    const auto site = platform.records.find(slug);
    if (!site || !call.reaches(site->id)) {
      problems.push_back(fmt::format("There is no site \"{}\".", shorten(slug, 60)));
      continue;
    }
    const Object inventory = platform.records.inventory(site->id);
    Array ops;
    for (const Json& order : of_site) resolve(*site, inventory, order, ops, problems);
    if (site->status != "running" || ops.empty()) {
      skipped.emplace_back(
          Object{{"siteSlug", slug},
                 {"reason", ops.empty() ? "The last scan found no update." : "It is not running."}});
      continue;
    }
    targets[std::to_string(site->id)] = ops.size();
    planned.push_back(hosting::for_site(order_for(call, ops), *site));
  }
  refuse_problems(problems);

  const Object request{{"action", call.input("action")},
                       {"options", pick(call.body(), {"backupFirst", "healthCheck"})},
                       {"targets", targets},
                       {"skipped", skipped}};
  store::Row batch;
  std::vector<jobs::Job> queued;
  platform.database.transaction([&] {
    batch = platform.database
                .run("INSERT INTO batches (created_at, request) VALUES ($1, $2) RETURNING *",
                     {now(), dump(request)})
                .at(0);
    for (jobs::Order& order : planned) {
      order.batch_id = store::number_in(batch, "id");
      queued.push_back(platform.jobs.add_behind(order));
    }
  });
  return {.body =
              Object{{"batch", describe_batch(call, batch, jobs_of(call, store::number_in(batch, "id"), 0))},
                     {"jobs", call.describe(queued)},
                     {"skipped", skipped}}};
}

Reply list_batches(Call& call) {
  Array items;
  for (const auto& row : call.platform().database.run("SELECT * FROM batches ORDER BY id DESC")) {
    if (std::ssize(items) == call.number("limit").value() + call.number("offset").value_or(0)) break;
    const jobs::Found found = jobs_of(call, store::number_in(row, "id"), 0);
    if (found.total > 0) items.emplace_back(describe_batch(call, row, found));
  }
  items.erase(items.begin(),
              items.begin() + std::min<std::int64_t>(call.number("offset").value_or(0), std::ssize(items)));
  return {.body = Object{{"items", items}}};
}

Reply show_batch(Call& call) {
  const auto id = call.number("id").value();
  const auto rows = call.platform().database.run("SELECT * FROM batches WHERE id = $1", {id});
  jobs::Found found = jobs_of(call, id, 2000);
  if (rows.empty() || (found.total == 0 && call.caller().sites)) {
    throw Error(404, fmt::format("There is no batch {}.", id), "GET /api/wp/batches lists them.");
  }
  std::ranges::reverse(found.jobs);
  return {.body = Object{{"batch", describe_batch(call, rows.front(), found)},
                         {"jobs", call.describe(found.jobs)}}};
}

const std::string precautions = R"({
  "backupFirst": {"type": "boolean", "default": true},
  "healthCheck": {"type": "boolean", "default": true, "description": "Take back what breaks the site."},)";
const std::string component = R"(
  "kind": {"type": "string", "enum": ["plugin", "theme", "core"]},
  "slug": {"type": ["string", "null"], "description": "Left out of an update: all of the kind that have one."}}}}})";

}  // namespace

Declarations update_operations() {
  return {
      {.endpoint = "POST /api/sites/:slug/wp/plugins/:name/update",
       .summary = "Update a plugin, after a backup. If that breaks the site, it is rolled back.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .parameters = folder_name,
       .handler = [](Call& call) { return update_one(call, "plugin"); }},
      {.endpoint = "POST /api/sites/:slug/wp/themes/:name/update",
       .summary = "Update a theme, after a backup. If that breaks the site, it is rolled back.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .parameters = folder_name,
       .handler = [](Call& call) { return update_one(call, "theme"); }},
      {.endpoint = "POST /api/sites/:slug/wp/core-update",
       .summary = "Update WordPress, after a backup. If that breaks the site, it is rolled back.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .handler = [](Call& call) { return update_one(call, "core"); }},
      {.endpoint = "POST /api/sites/:slug/wp/bulk",
       .summary = "Update, activate, deactivate or delete many plugins and themes of a site. Any that breaks "
                  "it is rolled back, and named in the job's result.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .body = precautions + R"("ops": {"type": "array", "minItems": 1, "maxItems": 300, "items": {
         "type": "object", "required": ["kind", "action"], "additionalProperties": false, "properties": {
           "action": {"type": "string", "enum": ["update", "activate", "deactivate", "delete"]},)" +
               component,
       .required = {"ops"},
       .handler = run_on_site},
  };
}

Declarations batch_operations() {
  return {
      {.endpoint = "POST /api/wp/bulk",
       .summary =
           "Do one action on many sites, with a job for each. What breaks a site is rolled back there.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .jobs = Jobs::always,
       .body = precautions + R"(
         "action": {"type": "string", "enum": ["update", "activate", "deactivate", "delete", "core-update"]},
         "targets": {"type": "array", "minItems": 1, "maxItems": 2000, "items": {
           "type": "object", "required": ["siteSlug", "kind"], "additionalProperties": false, "properties": {
             "siteSlug": {"type": "string"},)" +
               component,
       .required = {"action", "targets"},
       .returns = "{batch, jobs, skipped}",
       .handler = run_on_fleet},
      {.endpoint = "GET /api/wp/batches",
       .summary = "List the bulk runs, newest first.",
       .level = Level::read,
       .tool = Tool::get,
       .query = R"({"limit": {"type": "integer", "minimum": 1, "maximum": 200, "default": 10}})",
       .returns = "{items: [{id, action, counts, createdAt, …}]}",
       .list = "items",
       .handler_pages = true,
       .handler = list_batches},
      {.endpoint = "GET /api/wp/batches/:id",
       .summary = "Show a bulk run. Each job's error names what failed or was rolled back on its site.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{batch, jobs}",
       .list = "jobs",
       .handler = show_batch},
  };
}

}  // namespace platen::panel
