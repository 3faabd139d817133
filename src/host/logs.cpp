#include "host/logs.h"

#include <algorithm>
#include <fstream>
#include <ranges>

#include "base/files.h"
#include "host/access_log.h"
#include "host/actions.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

constexpr std::streamoff bytes_read = 10 * megabyte;
constexpr std::size_t longest_line = 4000;

std::string access_line(const std::string& json) {
  const auto request = read_access_line(json);
  return request ? request->summary() : "";
}

/// Takes {kind: php or access, lines, search}, and gives the lines.
Json read_log(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  const bool is_access = at(arguments, "kind") == "access";
  const auto files = is_access ? std::vector{access_log(machine, site.slug)} : php_logs(machine, site);
  const std::string wanted = fold(text_of(at(arguments, "search")));
  return array_of(last_lines(files, static_cast<std::size_t>(integer_of(at(arguments, "lines")).value_or(0)),
                             [&](const std::string& line) {
                               const std::string text = is_access ? access_line(line) : valid_utf8(line);
                               return wanted.empty() || contains(fold(text), wanted)
                                          ? shorten(text, longest_line)
                                          : "";
                             }));
}

}  // namespace

Strings last_lines(const std::vector<Path>& files, std::size_t count,
                   const std::function<std::string(const std::string&)>& shown) {
  Strings found;
  for (auto path = files.rbegin(); path != files.rend() && found.size() < count; ++path) {
    std::ifstream file(*path, std::ios::ate);
    const std::streamoff size = file.tellg();
    file.seekg(std::max<std::streamoff>(0, size - bytes_read));
    Strings lines;
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    for (auto line = lines.rbegin(); line != lines.rend() && found.size() < count; ++line) {
      if (std::string text = shown ? shown(*line) : *line; !text.empty()) found.push_back(std::move(text));
    }
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<Path> php_logs(const Machine& machine, const SiteFolder& site) {
  std::vector<Path> files;
  std::error_code none;
  // svlogd names the older files @TIME.s, which sort before "current".
  for (const auto& entry :
       std::filesystem::directory_iterator(Service(machine, site.service()).log_folder(), none)) {
    files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

void add_log_actions(Actions& actions) {
  actions["site.log"] = read_log;
}

}  // namespace platen::host
