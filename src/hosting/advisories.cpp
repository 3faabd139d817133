#include "hosting/advisories.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "content/markup.h"
#include "hosting/outside.h"
#include "hosting/versions.h"

namespace platen::hosting {
namespace {

constexpr std::chrono::hours asked_again_after{6};
constexpr std::chrono::days stale_after{2};
/// After this many failures in a row, the feed is taken to be down.
constexpr int most_failures = 3;

const Strings severities{"unknown", "low", "medium", "high", "critical"};

bool is_set(const Json& flag) {
  return is_true(flag) || integer_of(flag).value_or(0) != 0;
}

/// An advisory of the feed as the API shows it, with its `range`.
Object advisory_from(const Json& given) {
  const Json& scoring =
      at(given, "impact", "cvss3").is_object() ? at(given, "impact", "cvss3") : at(given, "impact", "cvss");
  const Json score = try_parse_json(text_of(at(scoring, "score"))).value_or(nullptr);
  const std::string grade = lower(text_of(at(scoring, "severity"))).substr(0, 1);
  const auto severity =
      std::ranges::find_if(severities, [&](const std::string& name) { return name.substr(0, 1) == grade; });
  const Json& range = at(given, "operator");
  const Array& sources = items_of(at(given, "source"));
  Strings cves;
  for (const Json& source : sources) {
    if (text_of(at(source, "id")).starts_with("CVE-")) cves = united(cves, {text_of(at(source, "id"))});
  }
  const Json first = sources.empty() ? Json() : sources.front();
  return {{"id", at(given, "uuid")},
          {"title", shorten(content::decode_entities(text_of(at(given, "name"))), 200)},
          {"severity", severity == severities.end() ? "unknown" : *severity},
          {"cvss", score.is_number() ? score : Json()},
          {"fixedIn", at(range, "max_operator") == "lt" && !is_set(at(range, "unfixed"))
                          ? at(range, "max_version")
                          : Json()},
          {"unfixed", is_set(at(range, "unfixed"))},
          {"cves", array_of(cves)},
          {"link", at(first, "link")},
          {"publishedAt", or_null(parse_date(text_of(at(first, "date"))))},
          {"range", range}};
}

/// {known, closed, closedReason, advisories}. Throws an Error whose message is the cause.
Object ask_feed(const Platform& platform, const std::string& subject, const Cancelled& cancelled) {
  const auto slash = subject.find('/');
  const auto response =
      ask_outside(platform,
                  fmt::format("{}/{}/{}/", trim(platform.settings.vulnerability_feed, "/"),
                              subject.substr(0, slash), http::percent_encode(subject.substr(slash + 1))),
                  cancelled);
  const Json answer = try_parse_json(response.body).value_or(nullptr);
  if (response.status != 200 && response.status != 404) {
    throw Error(502, fmt::format("it answers {}", response.status));
  }
  if (!members_of(answer).contains("error")) throw Error(502, "its answer is not one of WPVulnerability's");

  // It answers for any slug, and has a name only for one that it knows.
  const Json& data = at(answer, "data");
  const bool is_known =
      !is_set(at(answer, "error")) &&
      (!is_blank(at(data, "name")) || !is_blank(at(data, "vulnerability")) || !is_blank(at(data, "core")));
  return {{"known", is_known},
          {"closed", is_set(at(data, "closed"))},
          {"closedReason", at(data, "closed_reason")},
          {"advisories", array_from(items_of(at(data, "vulnerability")), advisory_from)}};
}

/// Whether the version is within one end of a range, or nothing if that cannot be told.
std::optional<bool> is_within(const std::string& version, const Json& range, const std::string& end) {
  const std::string bound = text_of(at(range, end + "_version"));
  const std::string relation = text_of(at(range, end + "_operator"));
  if (bound.empty() || bound == "*") return true;
  if (version.empty() || !contains({"lt", "le", "eq", "ge", "gt"}, relation)) return std::nullopt;
  const int order = compare_versions(version, bound);
  return order == 0 ? contains({"le", "eq", "ge"}, relation) : relation.front() == (order < 0 ? 'l' : 'g');
}

}  // namespace

bool feed_is_on(const Platform& platform) {
  return is_true(platform.preferences.get("vulnerabilityFeed")) &&
         may_reach(platform.settings, platform.settings.vulnerability_feed);
}

bool refresh_advisories(const Platform& platform, const std::set<std::string>& subjects,
                        const Cancelled& cancelled) {
  if (!feed_is_on(platform)) return false;
  bool changed = false;
  int failures = 0;
  std::string cause;
  for (const auto& subject : subjects) {
    const auto rows = platform.database.run("SELECT * FROM advisories WHERE subject = $1", {subject});
    const store::Row row = rows.empty() ? store::Row() : rows.front();
    if (integer_of(at(row, "answered_at")) > now() - millis(asked_again_after)) continue;
    try {
      if (failures >= most_failures) throw Error(502, cause);
      const std::string answer = dump(ask_feed(platform, subject, cancelled));
      platform.database.run(
          "INSERT INTO advisories VALUES ($1, $2, $3, NULL) ON CONFLICT (subject) DO UPDATE SET answer = $2, "
          "answered_at = $3, error = NULL",
          {subject, answer, now()});
      changed = changed || text_of(at(row, "answer")) != answer;
      failures = 0;
    } catch (const Interrupted&) {
      break;  // The rest stay pending.
    } catch (const Error& error) {
      ++failures;
      cause = error.what();
      platform.database.run(
          "INSERT INTO advisories (subject, error) VALUES ($1, $2) ON CONFLICT (subject) DO UPDATE SET error "
          "= $2",
          {subject, cause});
    }
  }
  platform.preferences.set(
      {{"feedError", or_null(cause.empty() ? "" : fmt::format("The feed cannot be asked: {}.", cause))}});
  return changed;
}

Json worse_of(const Json& one, const Json& other) {
  if (one.is_null() || other.is_null()) return one.is_null() ? other : one;
  return std::ranges::find(severities, text_of(one)) < std::ranges::find(severities, text_of(other)) ? other
                                                                                                     : one;
}

const Object& Advisories::of(const std::string& subject, const std::string& version) {
  const auto [entry, is_new] = known_.try_emplace({subject, version});
  if (is_new) entry->second = look_up(subject, version);
  return entry->second;
}

Object Advisories::look_up(const std::string& subject, const std::string& version) const {
  Object found{{"vulnerabilities", nullptr},
               {"worstSeverity", nullptr},
               {"feedCoverage", is_on_ ? "pending" : "unknown"},
               {"closedOnWporg", nullptr},
               {"closedReason", nullptr}};
  const auto rows = is_on_ ? platform_.database.run("SELECT * FROM advisories WHERE subject = $1", {subject})
                           : std::vector<store::Row>();
  if (rows.empty()) return found;

  const Json answer = store::json_in(rows.front(), "answer");
  const bool is_known = is_true(at(answer, "known"));
  const bool is_stale = integer_of(at(rows.front(), "answered_at")) < now() - millis(stale_after);
  found["feedCoverage"] = !at(rows.front(), "error").is_null() ? "error"
                          : !is_known                          ? "unknown"
                          : is_stale                           ? "stale"
                                                               : "known";
  if (!is_known) return found;

  Array matching;
  for (const Json& stored : items_of(at(answer, "advisories"))) {
    Object advisory = stored.as_object();
    const auto above = is_within(version, advisory["range"], "min");
    // What was never fixed is in the releases after the last that was tried, too.
    const auto below = is_true(advisory["unfixed"]) ? true : is_within(version, advisory["range"], "max");
    if (above == false || below == false) continue;
    advisory.erase("range");
    advisory["versionMatch"] = above && below ? "match" : "unknown";
    found["worstSeverity"] = worse_of(found["worstSeverity"], advisory["severity"]);
    matching.emplace_back(std::move(advisory));
  }
  assign(found, {{"vulnerabilities", matching},
                 {"closedOnWporg", at(answer, "closed")},
                 {"closedReason", at(answer, "closedReason")}});
  return found;
}

Object Advisories::state() const {
  if (!is_on_) return {{"enabled", false}, {"refreshedAt", nullptr}};
  Object state{
      {"enabled", true},
      {"refreshedAt", or_null(platform_.database.number("SELECT max(answered_at) FROM advisories"))}};
  if (const Json error = platform_.preferences.get("feedError"); !error.is_null()) state["error"] = error;
  return state;
}

}  // namespace platen::hosting
