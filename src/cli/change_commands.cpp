// The journal and undo, for the person.
#include <fmt/format.h>

#include <sstream>

#include "changes/history.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "gateway/ability.h"
#include "hosting/file_changes.h"

namespace platen::cli {
namespace {

struct Located {
  std::string site;
  changes::Entry entry;
};

/// The changes that the command's ids or filters select, newest first.
std::vector<Located> select_changes(App& app, const Arguments& arguments) {
  changes::Listing listing{.actor = arguments.by, .limit = std::numeric_limits<std::int64_t>::max()};
  if (!arguments.since.empty()) listing.since = parse_past(arguments.since);
  std::map<std::int64_t, std::string> slugs;
  for (const auto& site :
       arguments.site.empty() ? app.sites.list() : std::vector{app.sites.get(arguments.site)}) {
    listing.site_ids.push_back(site.id);
    slugs[site.id] = site.slug;
  }
  std::vector<Located> found;
  for (const auto& entry : app.journal.list(listing)) {
    if (arguments.changes.empty() || std::ranges::count(arguments.changes, entry.id) > 0) {
      found.push_back({slugs.at(entry.site_id), entry});
    }
  }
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
  const auto files = hosting::find_file_change(app.platform, change.entry.id);
  Object described = files ? hosting::describe_file_change(change.entry, *files, with_diff)
                           : changes::describe_change(call.site(), app.journal, change.entry, with_diff);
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

gate::Answer undo_content(App& app, const std::string& slug, const Array& ids, const Arguments& arguments) {
  gate::Caller owner = app.local_caller("cli", access::Level::full, "");
  owner.is_owner = true;
  gate::Call call(app.services, owner, slug);
  return std::ranges::find(gateway::built_in_abilities(), "platen/undo-change", &gateway::Ability::name)
      ->run(call, {{"change_id", ids}, {"force", arguments.force}, {"dry_run", arguments.dry_run}});
}

/// In the form of the gateway's undo. Among several changes, one that has been undone already is skipped.
gate::Answer undo_files(App& app, const changes::Entry& entry, const Arguments& arguments) {
  try {
    const hosting::FileChange change = hosting::find_file_change(app.platform, entry.id).value();
    if (change.undone_by && arguments.changes.size() != 1) {
      return {.beside = {{"skipped", Array(1, Object{{"change_id", entry.id},
                                                     {"reason", "It has been undone already."}})}}};
    }
    if (arguments.dry_run) {
      return {.beside = {{"dry_run", true}, {"diff", Array(1, Object{{"path", "undo: " + change.what}})}}};
    }
    const hosting::Site site = app.records.get(entry.site_id);
    panel::require_state(app.platform, site, panel::Needs::idle);
    const auto id = hosting::undo_file_change(app.platform, site, entry.id, "cli", arguments.force);
    return {.message = Object{{"undone", Array(1, entry.id)}}, .beside = {{"change_id", id}}};
  } catch (const Error&) {
    return gate::answer_for_failure();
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
      return change.entry.actor == "cli" &&
             contains({"platen-undo-change", "files.undo"}, change.entry.ability);
    });
  }
  if (found.empty()) throw Error(404, "There are no such changes.", "`platen changes` lists them.");
  if (arguments.changes.empty()) require_one_actor(found);

  Array results;
  int exit_code = 0;
  const auto report = [&](const std::string& slug, gate::Answer answer) {
    if (!arguments.json) print_undo(answer);
    if (answer.status >= 400) {
      exit_code = 1;
      say(fmt::format("platen: {}\n{}",
                      text_of(answer.message.is_object() ? at(answer.message, "message") : answer.message),
                      replace_all(text_of(at(answer.beside, "hint")), "force: true", "--force")));
    }
    assign(answer.beside, {{"site", slug}, {"statusCode", answer.status}, {"message", answer.message}});
    results.emplace_back(answer.beside);
  };
  std::map<std::string, Array> content_by_site;
  for (const auto& change : found) {
    if (!hosting::find_file_change(app.platform, change.entry.id)) {
      content_by_site[change.site].emplace_back(change.entry.id);
    } else if (exit_code == 0) {  // An older change may rest on the one that failed.
      report(change.site, undo_files(app, change.entry, arguments));
    }
  }
  for (const auto& [slug, ids] : content_by_site) report(slug, undo_content(app, slug, ids, arguments));
  if (arguments.json) print_json(results);
  return exit_code;
}

}  // namespace platen::cli
