#include "host/mail/log.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>

#include "base/clock.h"
#include "base/pattern.h"
#include "base/secrets.h"
#include "host/actions.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t events_at_once = 5000;

Millis time_of(const std::string& stamp, Millis present) {
  const std::time_t seconds = (present / 1000) + 86400;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  strptime(stamp.c_str(), "%b %d %T", &parts);
  if (std::tm trial = parts; timegm(&trial) > seconds) --parts.tm_year;
  return Millis{timegm(&parts)} * 1000;
}

/// Adds the events after `cursor`, which is {file, offset}, and gives the new cursor. svlogd renames a full
/// file, so that is known by its inode and its first line.
Json read_on(const Path& folder, const Json& cursor, Array& events) {
  std::vector<std::pair<Path, std::string>> files;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) {
    const std::string name = entry.path().filename();
    struct stat status{};
    if ((name != "current" && !name.starts_with('@')) || stat(entry.path().c_str(), &status) != 0 ||
        status.st_size == 0)
      continue;
    const std::string start = small_text(entry.path());
    files.emplace_back(entry.path(),
                       hash_of(std::to_string(status.st_ino) + start.substr(0, start.find('\n'))));
  }
  std::ranges::sort(files);
  const auto known =
      std::ranges::find(files, text_of(at(cursor, "file")), [](const auto& file) { return file.second; });
  Json reached = cursor;
  for (auto file = known == files.end() ? files.begin() : known;
       file != files.end() && events.size() < events_at_once; ++file) {
    std::int64_t offset = file == known ? integer_of(at(cursor, "offset")).value_or(0) : 0;
    std::ifstream lines(file->first);
    lines.seekg(offset);
    for (std::string line; std::getline(lines, line) && !lines.eof(); offset += std::ssize(line) + 1) {
      if (Json event = mail::event_in(valid_utf8(line), now()); !event.is_null())
        events.push_back(std::move(event));
    }
    reached = Object{{"file", file->second}, {"offset", offset}};
  }
  return reached;
}

/// Takes {cursors}. Gives {events, cursors, more, overLimit: the ids of the sites that have passed their
/// limit}.
Json read_log(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  Array events;
  Object cursors;
  for (const char* service : {"mail", "postfix"}) {
    cursors[service] =
        read_on(Service(machine, service).log_folder(), at(arguments, "cursors", service), events);
  }
  Array over_limit;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(machine.home_of("mail") / "state", missing)) {
    if (entry.path().extension() == ".over")
      over_limit.emplace_back(parse_integer(entry.path().stem().string()).value_or(0));
  }
  return Object{{"events", events},
                {"cursors", cursors},
                {"more", events.size() >= events_at_once},
                {"overLimit", over_limit}};
}

}  // namespace

Json mail::event_in(const std::string& line, Millis present) {
  static const Pattern handed_in(R"(mail (\d+) (\d+) ([\w-]+) (queued|sent|rejected) (\S+) (\S+) (.*))");
  static const Pattern attempted(
      R"((\w+ +\d+ [\d:]+) \S+ postfix/\w+\[\d+\]: (\w+): to=<(.*?)>, (?:orig_to=<(.*?)>, )?relay=.*?, status=(sent|deferred|bounced) \((.*)\))");
  static const Pattern expired(
      R"((\w+ +\d+ [\d:]+) \S+ postfix/qmgr\[\d+\]: (\w+): from=<\S*>, status=(?:force-)?expired, .*)");
  if (const auto parts = handed_in.groups(line)) {
    return Object{{"time", parse_integer(parts->at(0)).value_or(present)},
                  {"siteId", parse_integer(parts->at(1)).value_or(0)},
                  {"queueId", parts->at(2)},
                  {"status", lower(parts->at(3))},
                  {"sender", parts->at(4) == "-" ? "" : parts->at(4)},
                  {"recipient", lower(parts->at(5))},
                  {"detail", parts->at(6)}};
  }
  if (const auto parts = attempted.groups(line)) {
    return Object{{"time", time_of(parts->at(0), present)},
                  {"queueId", parts->at(1)},
                  {"recipient", lower(parts->at(parts->at(3).empty() ? 2 : 3))},
                  {"status", lower(parts->at(4))},
                  {"detail", shorten(parts->at(5), 500)}};
  }
  if (const auto parts = expired.groups(line)) {
    return Object{{"time", time_of(parts->at(0), present)}, {"queueId", parts->at(1)}, {"status", "expired"}};
  }
  return nullptr;
}

void add_mail_log_actions(Actions& actions) {
  actions["mail.read"] = read_log;
}

}  // namespace platen::host
