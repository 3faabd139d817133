// Reading the access logs onward from where the last reading ended.
#include <GeoIP.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "base/secrets.h"
#include "host/access_log.h"
#include "host/actions.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

/// Debian's table of which country each address is in.
class Countries {
 public:
  explicit operator bool() const { return version_4_ != nullptr; }

  std::string of(const std::string& address) const {
    const bool is_6 = contains(address, ":");
    GeoIP* table = (is_6 ? version_6_ : version_4_).get();
    const char* code = table == nullptr ? nullptr
                                        : (is_6 ? GeoIP_country_code_by_addr_v6 : GeoIP_country_code_by_addr)(
                                              table, address.c_str());
    return code != nullptr ? code : "";
  }

 private:
  using Table = std::unique_ptr<GeoIP, decltype(&GeoIP_delete)>;
  Table version_4_{GeoIP_open_type(GEOIP_COUNTRY_EDITION, GEOIP_MMAP_CACHE | GEOIP_SILENCE), &GeoIP_delete};
  Table version_6_{GeoIP_open_type(GEOIP_COUNTRY_EDITION_V6, GEOIP_MMAP_CACHE | GEOIP_SILENCE),
                   &GeoIP_delete};
};

/// [time, address, country, method, path, status, bytes, microseconds, isHtml, referrer, agent], or null.
Json request_in(const std::string& line, const Countries& countries) {
  const auto request = read_access_line(line);
  if (!request || request->note.empty()) return nullptr;
  const std::string note = request->note + "  ";
  const auto first = note.find(' ');
  const auto second = note.find(' ', first + 1);
  return Array{request->time,
               request->address,
               countries.of(request->address),
               request->method,
               shorten(request->uri.substr(0, request->uri.find('?')), 200),
               request->status,
               request->bytes,
               request->microseconds,
               first > 0,
               shorten(lower(note.substr(first + 1, second - first - 1)), 100),
               shorten(trim(note.substr(second + 1)), 300)};
}

struct LogFile {
  std::string identity;  ///< A hash of its first line, which stays when Caddy renames it.
  std::ifstream stream;
};

/// Oldest first: Caddy names the earlier ones access-TIME.log.
std::vector<LogFile> open_logs(const Path& current) {
  std::error_code none;
  const auto names = [&] { return std::set<Path>(fs::directory_iterator(current.parent_path(), none), {}); };
  for (;;) {
    const std::set<Path> listed = names();
    std::vector<LogFile> files;
    for (const Path& path : listed) {
      std::ifstream stream(path);
      std::string first;
      if (path.extension() == ".log" && std::getline(stream, first) && !stream.eof()) {
        files.push_back({hash_of(first), std::move(stream)});
      }
    }
    // If Caddy began a new file meanwhile, the one before it may have been missed.
    if (names() == listed) return files;
  }
}

/// Takes {cursors}: by slug, the {file, offset} that it last gave. Reads up to {lines} in all, and gives
/// {sites, more}: for each slug with news, {cursor, requests}.
Json read(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const Countries countries;
  auto left = integer_of(at(arguments, "lines")).value();
  Object sites;
  for (const auto& [slug, given] : members_of(at(arguments, "cursors"))) {
    auto files = open_logs(access_log(machine, slug));
    auto file = std::ranges::find(files, text_of(at(given, "file")), &LogFile::identity);
    auto offset = file == files.end() ? 0 : integer_of(at(given, "offset")).value_or(0);
    Json cursor;
    Array requests;
    for (file = file == files.end() ? files.begin() : file; file != files.end() && left > 0;
         ++file, offset = 0) {
      const auto began = offset;
      file->stream.seekg(offset);
      // A line without its end is still being written.
      for (std::string line; left > 0 && std::getline(file->stream, line) && !file->stream.eof(); --left) {
        offset += std::ssize(line) + 1;
        if (Json request = request_in(line, countries); !request.is_null()) {
          requests.push_back(std::move(request));
        }
      }
      if (offset != began) cursor = Object{{"file", file->identity}, {"offset", offset}};
    }
    if (!cursor.is_null()) {
      Object& site = sites[slug].emplace_object();
      site["cursor"] = cursor;
      site["requests"] = std::move(requests);
    }
  }
  Object answer{{"more", left == 0}, {"hasCountries", static_cast<bool>(countries)}};
  answer["sites"] = std::move(sites);
  return answer;
}

}  // namespace

void add_traffic_actions(Actions& actions) {
  actions["traffic.read"] = read;
}

}  // namespace platen::host
