// The journal and undo, for the person.
#include <fmt/format.h>

#include <sstream>

#include "changes/history.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "gateway/ability.h"

namespace platen::cli {
namespace {

struct Located {
  std::string site;
  changes::Entry entry;
};

/// The changes that the command's ids or filters select, newest first.
std::vector<Located> select_changes(App& app, const Arguments& arguments) {
  changes::Search search = changes::all_changes();
  search.actor = arguments.by;
  if (!arguments.since.empty()) search.since = parse_past(arguments.since);
  std::vector<Located> found;
  for (const auto& site :
       arguments.site.empty() ? app.sites.list() : std::vector{app.sites.get(arguments.site)}) {
    search.site_id = site.id;
    for (const auto& entry : app.journal.find(search)) {
      if (arguments.changes.empty() || std::ranges::count(arguments.changes, entry.id) > 0) {
        found.push_back({site.slug, entry});
      }
    }
  }
  std::ranges::sort(found, std::greater(), [](const Located& change) { return change.entry.id; });
  for (const auto id : arguments.changes) {
    if (std::ranges::none_of(found, [&](const Located& change) { return change.entry.id == id; })) {
      throw Error(
          404, fmt::format("There is no change {} on a connected site.", id),
          fmt::format("`platen changes` lists them. They are kept for {} days.", app.settings.journal_days));
    }
  }
  return found;
}

Object describe(App& app, const Located& change, bool with_diff) {
  const gate::Caller owner = app.local_caller("cli", access::Level::full, "");
  gate::Call call(app.services, owner, change.site);
  Object described = changes::describe_change(call.site(), app.journal, change.entry, with_diff);
  described["site"] = change.site;
  return described;
}

std::string state_of(const Object& change) {
  Strings parts;
  for (const char* key : {"outcome", "undone_by", "partly_undone_by"}) {
    if (change.contains(key)) {
      parts.push_back(replace_all(fmt::format("{} {}", key, text_of(at(change, key))), "_", " "));
    }
  }
  return parts.empty() ? "" : " [" + join(parts, ", ") + "]";
}

void print_diff(const Json& diff) {
  for (const Json& difference : items_of(diff)) {
    print("\n" + text_of(at(difference, "path")), Colour::yellow);
    if (!is_blank(at(difference, "from"))) print("- " + dump(at(difference, "from")), Colour::red);
    if (!is_blank(at(difference, "to"))) print("+ " + dump(at(difference, "to")), Colour::green);
    std::istringstream patch(text_of(at(difference, "patch")));
    for (std::string line; std::getline(patch, line);) {
      print(line, line.starts_with('-')   ? Colour::red
                  : line.starts_with('+') ? Colour::green
                  : line.starts_with('@') ? Colour::cyan
                                          : Colour::none);
    }
  }
}

void print_undo(const gate::Answer& answer) {
  const auto entries = [&](const char* key) {
    return items_of(at(answer.beside.contains(key) ? answer.beside : members_of(answer.message), key));
  };
  if (const Array undone = entries("undone"); !undone.empty()) {
    const std::string itself = text_of(at(answer.beside, "change_id"));
    print(fmt::format("Undid {}{}.", join(texts_of(undone), ", "),
                      itself.empty() ? ", which needed no write" : ", as change " + itself));
  }
  for (const Json& item : entries("restored")) {
    print(fmt::format("{} {} is back with the id {}.", text_of(at(item, "kind")), text_of(at(item, "old_id")),
                      text_of(at(item, "new_id"))));
  }
  for (const Json& change : entries("skipped")) {
    print(fmt::format("Skipped {}: {}", text_of(at(change, "change_id")), text_of(at(change, "reason"))),
          Colour::yellow);
  }
  for (const Json& field : entries("not_applied")) {
    print(fmt::format("{}: {}", text_of(at(field, "path")), text_of(at(field, "reason"))), Colour::yellow);
  }
  if (answer.beside.contains("no_undo")) print(text_of(at(answer.beside, "no_undo")), Colour::yellow);
  if (answer.beside.contains("diff")) {
    print("Nothing was written. Undoing would change:");
    print_diff(at(answer.beside, "diff"));
  }
}

void require_one_actor(const std::vector<Located>& changes) {
  Strings actors;
  for (const auto& change : changes) actors = united(actors, {change.entry.actor});
  if (actors.size() <= 1) return;
  throw Error(400, fmt::format("Those changes were made by {}.", join(actors, ", ")),
              "Name one of them with --by, or give the ids.");
}

}  // namespace

int list_changes(App& app, const Arguments& arguments) {
  const auto found = select_changes(app, arguments);
  Array described;
  std::vector<Strings> rows{{"ID", "TIME", "SITE", "BY", "WHAT"}};
  for (const auto& change : found) {
    if (std::ssize(described) == arguments.limit) break;
    const Object row = describe(app, change, false);
    rows.push_back({text_of(at(row, "id")), text_of(at(row, "time")), change.site, change.entry.actor,
                    text_of(at(row, "what")) + state_of(row)});
    described.emplace_back(row);
  }
  if (arguments.json) {
    print_json(described);
  } else if (found.empty()) {
    say("There are no such changes.");
  } else {
    print_table(rows);
  }
  if (described.size() < found.size()) {
    say(fmt::format("There are {} more; raise --limit to see them.", found.size() - described.size()));
  }
  return 0;
}

int show_change(App& app, const Arguments& arguments) {
  const Located found = select_changes(app, arguments).front();
  const Object change = describe(app, found, true);
  if (arguments.json) {
    print_json(change);
    return 0;
  }
  print(fmt::format("Change {} on {}, by {} with {} at {}{}", found.entry.id, found.site, found.entry.actor,
                    found.entry.ability, format_time(found.entry.made_at), state_of(change)));
  print(text_of(at(change, "what")));
  if (change.contains("no_undo")) print(text_of(at(change, "no_undo")), Colour::yellow);
  print_diff(at(change, "diff"));
  return 0;
}

int undo_changes(App& app, const Arguments& arguments) {
  if (arguments.changes.empty() && arguments.since.empty()) {
    throw Error(400, "Say which changes to undo.",
                "Give their ids, or --since. `platen changes` lists them.");
  }
  auto found = select_changes(app, arguments);
  if (arguments.changes.empty() && arguments.by.empty()) {
    // The person's own undos are not an assistant's doing.
    std::erase_if(found, [](const Located& change) {
      return change.entry.actor == "cli" && change.entry.ability == "platen-undo-change";
    });
  }
  if (found.empty()) throw Error(404, "There are no such changes.", "`platen changes` lists them.");
  if (arguments.changes.empty()) require_one_actor(found);
  std::map<std::string, Array> by_site;
  for (const auto& change : found) by_site[change.site].emplace_back(change.entry.id);

  gate::Caller owner = app.local_caller("cli", access::Level::full, "");
  owner.is_owner = true;
  const auto undo =
      std::ranges::find(gateway::built_in_abilities(), "platen/undo-change", &gateway::Ability::name);
  Array results;
  int exit_code = 0;
  for (const auto& [slug, ids] : by_site) {
    gate::Call call(app.services, owner, slug);
    gate::Answer answer =
        undo->run(call, {{"change_id", ids}, {"force", arguments.force}, {"dry_run", arguments.dry_run}});
    if (!arguments.json) print_undo(answer);
    if (answer.status >= 400) {
      exit_code = 1;
      say(fmt::format("platen: {}\n{}",
                      text_of(answer.message.is_object() ? at(answer.message, "message") : answer.message),
                      replace_all(text_of(at(answer.beside, "hint")), "force: true", "--force")));
    }
    assign(answer.beside, {{"site", slug}, {"statusCode", answer.status}, {"message", answer.message}});
    results.emplace_back(answer.beside);
  }
  if (arguments.json) print_json(results);
  return exit_code;
}

}  // namespace platen::cli
