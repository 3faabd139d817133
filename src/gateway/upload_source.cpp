#include "gateway/upload_source.h"

#include <fmt/format.h>

#include "base/files.h"
#include "base/secrets.h"
#include "wordpress/diagnosis.h"
#include "wordpress/file_type.h"

namespace platen::gateway {
namespace {

namespace fs = std::filesystem;

struct Source {
  std::string bytes;
  std::string name;
};

Source from_text(std::string_view text) {
  constexpr std::string_view marker = "base64,";
  if (text.starts_with("data:") && contains(text, marker)) {
    text.remove_prefix(text.find(marker) + marker.size());
  }
  auto bytes = from_base64(text);
  if (!bytes) throw Error(400, "Invalid base64 data", "Give the file's bytes as base64, or use url or path.");
  return {.bytes = std::move(*bytes)};
}

Source from_address(gate::Call& call, const std::string& address, std::size_t limit) {
  const auto url = http::Url::parse(trim(address));
  if (!url || url->has_login) {
    throw Error(400, "url is not a plain http or https address.", "Give the file's public address.");
  }
  try {
    auto response =
        call.services().http.download({.url = *url, .max_bytes = limit, .cancelled = call.cancelled()});
    if (response.status != 200) {
      throw Error(502, fmt::format("{} answered HTTP {}.", url->host, response.status), "Check the address.");
    }
    return {std::move(response.body), http::percent_decode(url->path.substr(url->path.rfind('/') + 1))};
  } catch (const http::Failure& failure) {
    throw wordpress::explain(failure, *url);
  }
}

/// With links followed, so that one inside a folder cannot lead out of it.
fs::path real_path(const std::string& typed, const fs::path& base) {
  const char* home = std::getenv("HOME");
  const bool from_home = typed.starts_with("~/") && home != nullptr;
  std::error_code error;
  return fs::weakly_canonical(base / (from_home ? home + typed.substr(1) : typed), error);
}

Source from_disk(gate::Call& call, const std::string& typed, std::size_t limit) {
  const auto& folders = call.caller().upload_folders;
  if (!folders) {
    throw Error(403, "path works only over stdio.", "Send the file as base64 in file, or give its url.");
  }
  std::optional<fs::path> found;
  for (const auto& name : *folders) {
    const fs::path folder = real_path(name, fs::current_path());
    const fs::path file = real_path(typed, folder);
    const fs::path within = file.lexically_relative(folder);
    if (folder.empty() || within.empty() || *within.begin() == ".." ||
        contains(typed, std::string_view("\0", 1))) {
      continue;
    }
    if (!found || !fs::exists(*found)) found = file;
  }
  if (!found) {
    throw Error(403, "That path is outside the folders that uploads may come from.",
                fmt::format("Allowed: {}. The user can add one with --allow-folder or uploads.folders.",
                            folders->empty() ? "none" : join(*folders, ", ")));
  }
  return {read_file(*found, limit), found->filename()};
}

}  // namespace

wordpress::File take_upload(gate::Call& call, const std::string& ability) {
  Object given = pick(call.input(), {"file", "url", "path"});
  for (const auto& name : keys_of(given)) {
    call.input().erase(name);
    if (given[name] == "") given.erase(name);
  }
  if (given.size() != 1) {
    throw gate::Refusal::invalid_input(ability, "give exactly one of file, url and path.");
  }

  const auto megabytes = call.services().settings.upload_megabytes;
  const auto limit = static_cast<std::size_t>(megabytes) * megabyte;
  const std::string value = text_of(given.begin()->value());
  Source source = given.contains("file")  ? from_text(value)
                  : given.contains("url") ? from_address(call, value, limit)
                                          : from_disk(call, value, limit);
  if (source.bytes.empty()) throw Error(400, "The file is empty.", "Give one with content.");
  if (source.bytes.size() > limit) {
    throw Error(413, fmt::format("The file is over {} MB.", megabytes),
                "Use a smaller one, or raise uploads.megabytes.");
  }

  // WordPress cleans the name further, by its own rules.
  std::string name = "upload";
  for (const auto& candidate :
       {text_of(at(call.input(), "title")), source.name, text_of(at(call.input(), "filename"))}) {
    const std::string clean = trim(join(split(candidate, "/\\"), "-"), ". -");
    if (!clean.empty()) name = clean.substr(0, byte_offset(clean, clean == source.name ? 200 : 60));
  }
  call.input().erase("filename");
  return wordpress::file_to_upload(std::move(source.bytes), name);
}

}  // namespace platen::gateway
