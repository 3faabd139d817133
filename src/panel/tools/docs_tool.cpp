// The API's reference for assistants, from the table of operations.
#include <fmt/format.h>

#include "base/ranking.h"
#include "panel/failure.h"
#include "panel/tools/handlers.h"

namespace platen::panel {
namespace {

struct Step {
  std::string endpoint;  ///< Empty for a step that is no call by path.
  std::string words;
};

const std::vector<std::pair<std::string, std::vector<Step>>> workflows{
    {"create a site",
     {{"POST /api/sites",
       R"({"title":"Tide Shop","slug":"shop","adminUser":"ana","adminEmail":"ana@example.com"})"},
      {"", "wpl7_wait_for_job: the result has url and adminPassword"},
      {"POST /api/sites/:slug/wp/admin-login", "gives the user a one-time link"}}},
    {"edit a file",
     {{"GET /api/sites/:slug/files/search", R"({"q":"footer","path":"wp-content/themes"})"},
      {"", "wpl7_read_site_file, then wpl7_write_site_file with its etag and edits"},
      {"POST /api/changes/:id/undo", "takes the changeId back"}}},
    {"run WP-CLI",
     {{"GET /api/sites/:slug/wp/cli/help", R"({"command":"post list"})"},
      {"POST /api/sites/:slug/wp/cli",
       R"({"args":["post","list","--format=json"]}; add "async":true past 55 s)"}}},
    {"back up and restore",
     {{"POST /api/sites/:slug/backups", "the job's result has backupId"},
      {"POST /api/backups/:id/restore", R"({"part":"files"} leaves the database alone)"}}},
    {"update everything",
     {{"POST /api/wp/scan", "and wait for its job"},
      {"GET /api/wp/inventory", R"({"filter":"updates"}, and again with "kind":"theme" and "core")"},
      {"POST /api/wp/bulk",
       R"({"action":"update","targets":[{"siteSlug":"shop","kind":"plugin"}]}: without a slug, all that have an update)"},
      {"GET /api/wp/batches/:id",
       R"(once its jobs have ended; select ["siteSlug","status","error"] tells what was rolled back)"}}},
    {"go live",
     {{"POST /api/sites/:slug/go-live",
       R"({"domains":["example.com","www.example.com"]}, once their DNS leads to this machine)"},
      {"", "wpl7_wait_for_job: tell the user of each [warn] line"}}},
    {"find why a site is down",
     {{"GET /api/sites/:slug", "status, up and httpStatus"},
      {"GET /api/sites/:slug/logs", R"({"search":"fatal"})"},
      {"GET /api/changes", R"({"siteSlug":"shop"})"},
      {"POST /api/sites/:slug/wp/plugins/:name/deactivate", "works while the site is broken"}}},
    {"work with WP Godmode",
     {{"GET /api/sites/:slug/wp/cli/help", R"({"command":"godmode"})"},
      {"POST /api/sites/:slug/wp/cli",
       R"({"args":["godmode","chat","send","--new","--message=-","--label=YOUR_APP"],"stdin":"TEXT"} gives chat_id and after)"},
      {"GET /api/sites/:slug/godmode/chats/:chatId",
       R"({"wait":40,"after":AFTER}, again while state is working or unknown)"},
      {"",
       R"(At waiting_for_input read the cards with {"pending":true} alone, show them to the user, and let the user decide)"},
      {"POST /api/sites/:slug/wp/cli",
       R"({"args":["godmode","chat","answer","CARD_CHAT_ID","--input-id=ID","--approve","--label=YOUR_APP"]}, or --deny --message=…, or --answer=…)"},
      {"", R"(At idle the reply is in digest, and {"last":3} gives the last turns with what each changed)"}}},
};

bool is_reachable(const Operation& operation) {
  return operation.tool != Tool::none && operation.tool != Tool::files;
}

Object groups() {
  Object counts;
  for (const Operation& operation : operations()) {
    if (is_reachable(operation)) {
      counts[operation.group] = integer_of(at(counts, operation.group)).value_or(0) + 1;
    }
  }
  return counts;
}

/// The examples that the caller's level can follow.
Object examples_for(access::Level level) {
  Object examples;
  for (const auto& [title, steps] : workflows) {
    Array shown;
    bool is_open = true;
    for (const Step& step : steps) {
      const auto operation = std::ranges::find(operations(), step.endpoint, &Operation::endpoint);
      if (!step.endpoint.empty() && operation == operations().end()) {
        throw std::logic_error("An example calls " + step.endpoint);
      }
      shown.emplace_back(step.endpoint.empty()
                             ? step.words
                             : fmt::format("{} {} {}", operation->tool_name(), step.endpoint, step.words));
      is_open = is_open && (step.endpoint.empty() || operation->level <= level);
    }
    if (is_open) examples[title] = std::move(shown);
  }
  return examples;
}

Object overview(const gate::Caller& caller) {
  Object errors;
  for (const FailureKind& kind : failure_kinds()) {
    if (!kind.hint.empty()) errors[fmt::format("{} {}", kind.status, kind.code)] = kind.hint;
  }
  return {
      {"access", describe_reach(caller.level)},
      {"conventions",
       array_of(
           {"Put real values in place of :slug and :id. In an input, ? marks the query and * what is "
            "required.",
            "Times are Unix milliseconds. Lists take limit and offset.",
            "Slow work answers 202 {job}, and a site runs one job at a time.",
            "Posts, pages and products are best changed through Platen's gateway, if you have its tools."})},
      {"groups", groups()},
      {"workflows", examples_for(caller.level)},
      {"errors", errors},
      {"next", "Pass group or query to list endpoints, or endpoint for one's schema."}};
}

Object entry_of(const Operation& operation, access::Level level) {
  Object entry{{"endpoint", operation.endpoint}, {"summary", operation.summary}};
  if (const std::string inputs = operation.describe_inputs(); !inputs.empty()) entry["input"] = inputs;
  entry["returns"] = operation.returns;
  if (operation.jobs == Jobs::always) entry["job"] = true;
  entry["tool"] = operation.tool_name();
  if (level < operation.level) entry["needs"] = name_of(operation.level.value());
  return entry;
}

Object describe_endpoint(const std::string& typed, access::Level level) {
  const Strings words = split(typed.substr(0, typed.find('?')), " ");
  std::string method = words.size() > 1 ? words.front() : "GET";
  std::ranges::transform(method, method.begin(), [](unsigned char letter) { return std::toupper(letter); });
  const auto match = words.empty() ? std::nullopt : find_operation(method, words.back());
  if (match && match->operation->tool == Tool::files) {
    return {{"error", fmt::format("Use {} for that.", match->operation->tool_name())}};
  }
  if (!match || !is_reachable(*match->operation)) {
    return {{"error", fmt::format("The tools reach no endpoint {}. Search with query.", typed)}};
  }
  const Operation& operation = *match->operation;
  Object schemas;
  for (const auto& [name, schema] : {std::pair{"path", &operation.path_schema},
                                     {"query", &operation.query_schema},
                                     {"body", &operation.body_schema}}) {
    if (!is_blank(at(schema->json(), "properties"))) schemas[name] = schema->json();
  }
  Object entry = entry_of(operation, level);
  assign(entry, {{"level", name_of(operation.level.value())}, {"schema", schemas}});
  return entry;
}

std::string words_of(const Operation& operation) {
  return lower(join({operation.endpoint, operation.summary, operation.describe_inputs()}, " "));
}

/// For a query that finds nothing: the endpoints and the example that have some of its words.
Object closest_to(const std::string& query, const std::vector<const Operation*>& candidates,
                  access::Level level) {
  Strings texts;
  for (const Operation* operation : candidates) texts.push_back(words_of(*operation));
  Object answer{{"closest", array_from(closest_texts(query, texts, 3), [&](std::size_t index) {
                   return entry_of(*candidates[index], level);
                 })}};
  const Object examples = examples_for(level);
  // Nearly every example is about a site.
  const Strings titles = keys_of(examples);
  for (const auto index : closest_texts(replace_all(query, "site", ""), titles, 1)) {
    answer["workflows"] = pick(examples, {titles[index]});
  }
  return answer;
}

Object search(const std::string& group, const std::string& query, access::Level level) {
  if (!group.empty() && !groups().contains(group)) {
    return {
        {"error", fmt::format("There is no group {}. There are {}.", group, join(keys_of(groups()), ", "))}};
  }
  const Strings words = split(query, " ,");
  std::vector<const Operation*> candidates;
  Array matches;
  for (const Operation& operation : operations()) {
    if (!is_reachable(operation) || (!group.empty() && group != operation.group)) continue;
    candidates.push_back(&operation);
    const std::string text = words_of(operation);
    if (std::ranges::all_of(words, [&](const std::string& word) { return contains(text, word); })) {
      matches.emplace_back(entry_of(operation, level));
    }
  }
  Object answer;
  if (!group.empty()) answer["group"] = group;
  answer["matches"] = matches;
  if (matches.empty()) assign(answer, closest_to(query, candidates, level));
  return answer;
}

}  // namespace

Object answer_docs(const ToolCall& call) {
  const std::string endpoint = trim(call.text("endpoint"));
  const std::string group = lower(trim(call.text("group")));
  const std::string query = trim(lower(call.text("query")), " ,");
  if (!endpoint.empty()) return describe_endpoint(endpoint, call.caller.level);
  return group.empty() && query.empty() ? overview(call.caller) : search(group, query, call.caller.level);
}

}  // namespace platen::panel
