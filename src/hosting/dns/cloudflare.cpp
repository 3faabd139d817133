#include "hosting/dns/cloudflare.h"

#include <fmt/format.h>

#include <map>
#include <thread>

#include "base/files.h"
#include "hosting/outside.h"

namespace platen::hosting {
namespace {

constexpr const char* our_comment = "Made by Platen";
constexpr int most_attempts = 3;
constexpr std::int64_t longest_pause = 10;
constexpr std::int64_t most_pages = 200;
constexpr std::size_t longest_string = 255;

/// A TXT record's content may come bare, or as strings in quotes.
std::string unquoted(const std::string& content) {
  if (!content.starts_with('"')) return content;
  return replace_all(trim(replace_all(content, "\" \"", ""), "\""), "\\\"", "\"");
}

std::string content_of(const DnsRecord& record) {
  if (record.type != "TXT") return record.content;
  Strings strings;
  for (std::size_t start = 0; start < record.content.size(); start += longest_string) {
    strings.push_back('"' + replace_all(record.content.substr(start, longest_string), "\"", "\\\"") + '"');
  }
  return join(strings, " ");
}

Error failure_in(const http::Response& response, const Json& answer) {
  const Json& first = items_of(at(answer, "errors")).empty() ? answer : at(answer, "errors").at(0);
  const std::string said = trim(shorten(text_of(at(first, "message")), 300), ".");
  if (response.status == 429)
    return {429, "Cloudflare takes no more requests just now.", "Try again in five minutes."};
  // 6003 is a token that is not even of the right form.
  if (response.status == 401 || response.status == 403 || at(first, "code") == 6003) {
    return {400, fmt::format("Cloudflare refuses the token: {}.", said),
            "It needs the permissions Zone: Read and DNS: Edit."};
  }
  return {502, fmt::format("Cloudflare answers {}{}.", response.status, said.empty() ? "" : ": " + said)};
}

}  // namespace

Cloudflare::Cloudflare(const Platform& platform)
    : Cloudflare(platform, text_of(platform.preferences.get("cloudflareToken"))) {
  if (!token_.empty()) return;
  throw Error(409, "Platen has no DNS provider to write records with.",
              "Store a Cloudflare token on the dashboard's DNS page, or make the records yourself.");
}

Json Cloudflare::ask(const std::string& method, const std::string& path, const Json& body) {
  const std::string address = trim(platform_.settings.cloudflare, "/") + path;
  if (!may_reach(platform_.settings, address))
    throw Error(409, "Platen is offline, so Cloudflare is not asked.");
  const std::string text = body.is_null() ? "" : dump(body);
  http::Outgoing request{.method = method,
                         .url = http::Url::parse(address).value(),
                         .body = text,
                         .max_bytes = 8 * megabyte,
                         .timeout = std::chrono::seconds(20)};
  request.headers.add("Authorization", "Bearer " + token_);
  if (!text.empty()) request.headers.add("Content-Type", "application/json");
  for (int attempt = 1;; ++attempt) {
    http::Response response;
    try {
      response = platform_.http.send(request);
    } catch (const http::Failure& failure) {
      throw Error(502, "Cloudflare does not answer.",
                  failure.sent && method != "GET" ? "It may have made the change: repeat the call to be sure."
                                                  : "Try again later.");
    }
    Json answer = try_parse_json(response.body).value_or(nullptr);
    if (response.status == 200 && !at(answer, "result").is_null()) return answer;
    const auto pause = parse_integer(response.headers.get("Retry-After")).value_or(longest_pause + 1);
    if (response.status != 429 || pause > longest_pause || attempt == most_attempts)
      throw failure_in(response, answer);
    std::this_thread::sleep_for(std::chrono::seconds(pause));
  }
}

Array Cloudflare::all_pages(const std::string& path_and_query) {
  Array all;
  for (std::int64_t page = 1, pages = 1; page <= pages; ++page) {
    const Json answer = ask("GET", fmt::format("{}&page={}", path_and_query, page));
    for (const Json& item : items_of(at(answer, "result"))) all.push_back(item);
    pages = integer_of(at(answer, "result_info", "total_pages")).value_or(1);
    if (pages > most_pages)
      throw Error(502, "Cloudflare's list is too long to read.", "Give the token fewer zones.");
  }
  return all;
}

const std::map<std::string, std::string>& Cloudflare::zones() {
  if (!zones_) {
    std::map<std::string, std::string> found;
    for (const Json& zone : all_pages("/zones?per_page=50")) {
      // One name can be a zone of several accounts, and only the active one is asked.
      const std::string name = text_of(at(zone, "name"));
      if (at(zone, "status") == "active" || !found.contains(name)) found[name] = text_of(at(zone, "id"));
    }
    zones_ = std::move(found);
  }
  return *zones_;
}

std::string Cloudflare::zone_of(const std::string& name) {
  for (std::string rest = name; contains(rest, "."); rest.erase(0, rest.find('.') + 1)) {
    if (zones().contains(rest)) return rest;
  }
  return "";
}

std::string Cloudflare::records_path(const std::string& name) {
  const std::string zone = zone_of(name);
  if (zone.empty()) {
    throw Error(409, fmt::format("The Cloudflare token reaches no zone that holds {}.", name),
                "Add that zone to the token, or make the record yourself.");
  }
  return fmt::format("/zones/{}/dns_records", http::percent_encode(zones().at(zone)));
}

std::vector<DnsRecord> Cloudflare::records_at(const std::string& name) {
  std::vector<DnsRecord> records;
  for (const Json& one :
       all_pages(records_path(name) + "?per_page=100&name.exact=" + http::percent_encode(name))) {
    // What is found here may be replaced, so the filter is not taken on trust.
    if (lower(text_of(at(one, "name"))) != name) continue;
    records.push_back({text_of(at(one, "type")), name, unquoted(text_of(at(one, "content"))),
                       text_of(at(one, "id")), at(one, "comment") == our_comment});
  }
  return records;
}

DnsRecord Cloudflare::write(DnsRecord record) {
  const Object body{{"type", record.type}, {"name", record.name}, {"content", content_of(record)},
                    {"ttl", 300},          {"proxied", false},    {"comment", our_comment}};
  const std::string path = records_path(record.name);
  record.id = text_of(at(record.id.empty() ? ask("POST", path, body)
                                           : ask("PUT", path + "/" + http::percent_encode(record.id), body),
                         "result", "id"));
  return record;
}

void Cloudflare::amend(const DnsRecord& record) {
  ask("PATCH", records_path(record.name) + "/" + http::percent_encode(record.id),
      Object{{"content", content_of(record)}});
}

void Cloudflare::remove(const DnsRecord& record) {
  ask("DELETE", records_path(record.name) + "/" + http::percent_encode(record.id));
}

bool has_dns_token(const Platform& platform) {
  return !is_blank(platform.preferences.get("cloudflareToken"));
}

}  // namespace platen::hosting
