#include "changes/kept_file.h"

#include <fmt/format.h>

#include "wordpress/file_type.h"

namespace platen::changes {

KeptFile keep_file(sites::Connection& site, const Json& media, std::size_t max_bytes) {
  std::string address = text_of(at(media, "source_url"));
  const auto name_start = address.rfind('/') + 1;
  // For a large or turned image, source_url is a copy that WordPress made.
  const std::string original = text_of(at(media, "media_details", "original_image"));
  if (!original.empty()) address = address.substr(0, name_start) + original;

  KeptFile kept{
      .file = {.name = http::percent_decode(address.substr(name_start, address.find('?') - name_start)),
               .mime_type = text_of(at(media, "mime_type"))}};
  const auto give_up = [&](const std::string& cause) {
    kept.why_not = "The file could not be kept, so this cannot be undone. " + cause;
    return kept;
  };
  const auto try_later = [](const std::string& cause) {
    return Error(502, "Not deleted, because the file could not be fetched for undo. " + cause, "Try again.");
  };
  http::Response response;
  try {
    response = site.rest().download(address, max_bytes);
  } catch (const Error& error) {
    if (error.status() >= 499) throw try_later(error.what());
    return give_up(error.what());
  }
  const std::string answered = fmt::format("Its address answers HTTP {}.", response.status);
  if (response.status >= 500 || response.status == 429) throw try_later(answered);
  if (response.status != 200) return give_up(answered);
  if (response.body.empty() || wordpress::is_page_in_place_of(kept.file.mime_type, response)) {
    return give_up("Its address does not give the file.");
  }
  kept.file.bytes = std::move(response.body);
  return kept;
}

}  // namespace platen::changes
