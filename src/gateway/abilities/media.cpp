// The media library.
#include <fmt/format.h>

#include "base/secrets.h"
#include "gateway/abilities/all.h"
#include "gateway/fields.h"
#include "gateway/rest_ability.h"
#include "gateway/upload_source.h"
#include "wordpress/file_type.h"

namespace platen::gateway {
namespace {

/// As base64 these stay under the megabyte that clients take for an image, and the cap on an answer's text.
constexpr std::size_t max_image_bytes = 750'000;
constexpr std::size_t max_file_bytes = 28'000;

constexpr const char* text_properties = R"({
  "title": {"type": "string"}, "caption": {"type": "string"},
  "description": {"type": "string"}, "alt_text": {"type": "string"}
})";

struct Rendition {
  std::string size;
  std::string url;
  std::string mime_type;
  std::int64_t width = 0;
  std::int64_t bytes = 0;  ///< 0 if not known.
};

/// The size asked for, and then the smaller ones, largest first.
std::vector<Rendition> renditions_of(const Json& item, const std::string& wanted) {
  const auto rendition = [&](std::string_view size, const Json& file, const Json& details) {
    return Rendition{std::string(size), text_of(at(file, "source_url")),
                     text_of(at(at(file, "mime_type").is_string() ? file : item, "mime_type")),
                     integer_of(at(details, "width")).value_or(0),
                     integer_of(at(details, "filesize")).value_or(0)};
  };
  const Json& sizes = at(item, "media_details", "sizes");
  const bool is_listed = wanted != "full" && at(sizes, wanted).is_object();
  std::vector renditions{is_listed ? rendition(wanted, at(sizes, wanted), at(sizes, wanted))
                                   : rendition("full", item, at(item, "media_details"))};
  for (const auto& [size, file] : members_of(sizes)) {
    if (auto smaller = rendition(size, file, file); smaller.width < renditions.front().width) {
      renditions.push_back(smaller);
    }
  }
  std::ranges::stable_sort(renditions, std::greater(), &Rendition::width);
  return renditions;
}

/// Nothing if it is over the limit.
std::optional<std::string> fetch(Call& call, const Rendition& file, std::size_t limit) {
  if (file.bytes > static_cast<std::int64_t>(limit)) return std::nullopt;
  http::Response response{.status = 404};
  try {
    if (!file.url.empty()) response = call.site().rest().download(file.url, std::max(limit, max_image_bytes));
  } catch (const Error& error) {
    if (error.status() == 413) return std::nullopt;
    throw;
  }
  if (response.status >= 500) {
    throw Error(502, fmt::format("The site answered HTTP {} for the file.", response.status), "Try again.");
  }
  if (response.status != 200 || wordpress::is_page_in_place_of(file.mime_type, response)) {
    throw Error(404, file.size == "full" ? "File not found" : "Requested size not found",
                fmt::format("The library lists it, but {} does not give it.", file.url));
  }
  if (response.body.size() > limit) return std::nullopt;
  return std::move(response.body);
}

Answer get_file(const Ability& /*ability*/, Call& call) {
  const Json item = call.site()
                        .send({.route = "/wp/v2/media/" + text_of(at(call.input(), "id")),
                               .query = {{"_fields", "source_url,mime_type,media_details"}}})
                        .value();
  const auto renditions = renditions_of(item, text_of(at(call.input(), "size")));
  for (const Rendition& file : renditions) {
    const bool is_image = file.mime_type.starts_with("image/");
    const auto bytes = fetch(call, file, is_image ? max_image_bytes : max_file_bytes);
    if (!bytes) continue;
    if (!is_image) {
      return {.message =
                  Object{{"results", to_base64(*bytes)}, {"type", "file"}, {"mimeType", file.mime_type}}};
    }
    Answer answer{.message = Object{{"data", to_base64(*bytes)}, {"mimeType", file.mime_type}},
                  .form = Answer::Form::image};
    if (&file != &renditions.front()) {
      answer.beside["note"] = fmt::format("That size is too large to send; this is the size {}.", file.size);
    }
    return answer;
  }
  return {
      .message = Object{{"source_url", renditions.front().url}, {"mimeType", renditions.front().mime_type}},
      .beside = {{"note", "The file is too large to send. It is at source_url."}}};
}

Answer upload(const Ability& ability, Call& call) {
  wordpress::File file = take_upload(call, ability.name);
  auto request = request_for(ability, call);
  request.file = std::move(file);
  Answer answer = write_one(call, {.request = std::move(request)}, take_fields(call.input()));
  if (!at(answer.message, "id").is_null()) answer.message.get_object()["ID"] = Json(at(answer.message, "id"));
  return answer;
}

}  // namespace

void add_media_abilities(Abilities& abilities) {
  abilities.push_back({
      .name = "blu/list-media",
      .group = "blu-media",
      .label = "List Media",
      .description = "List the media library, newest first.",
      .effect = Effect::read,
      .capability = "upload_files",
      .properties = paging_properties,
      .rest = "GET /wp/v2/media",
  });
  abilities.push_back({
      .name = "blu/get-media",
      .group = "blu-media",
      .label = "Get Media",
      .description = "Read a media item's details.",
      .effect = Effect::read,
      .capability = "upload_files",
      .properties = id_property,
      .required = {"id"},
      .rest = "GET /wp/v2/media/{id}",
  });
  abilities.push_back({
      .name = "blu/get-media-file",
      .group = "blu-media",
      .label = "Get Media File",
      .description = "See an image, or get a small file's bytes.",
      .effect = Effect::read,
      .capability = "upload_files",
      .properties = properties_of({id_property,
                                   R"({
        "size": {"type": "string", "default": "full", "description": "thumbnail, medium, large or full."}
      })"}),
      .required = {"id"},
      .closed = true,
      .handler = get_file,
  });
  abilities.push_back({
      .name = "blu/upload-media",
      .group = "blu-media",
      .label = "Upload Media",
      .description = "Upload an image or other file, from one of file, url or path.",
      .effect = Effect::create,
      .capability = "upload_files",
      .properties = properties_of({R"({
        "file": {"type": "string", "description": "Base64."},
        "url": {"type": "string", "description": "A public address."},
        "path": {"type": "string", "description": "A local file in an allowed folder; stdio only."},
        "filename": {"type": "string"}
      })",
                                   text_properties}),
      .rest = "POST /wp/v2/media",
      .handler = upload,
  });
  abilities.push_back({
      .name = "blu/update-media",
      .group = "blu-media",
      .label = "Update Media",
      .description = "Change a media item's title, caption, description or alt text.",
      .effect = Effect::update,
      .capability = "upload_files",
      .properties = properties_of({id_property, text_properties}),
      .required = {"id"},
      .rest = "POST /wp/v2/media/{id}",
  });
  abilities.push_back({
      .name = "blu/delete-media",
      .group = "blu-media",
      .label = "Delete Media",
      .description = "Delete a media item and its file permanently.",
      .effect = Effect::remove,
      .capability = "delete_posts",
      .properties = id_property,
      .required = {"id"},
      .rest = "DELETE /wp/v2/media/{id}",
      .forced = {{"force", true}},
  });
  abilities.push_back({
      .name = "blu/search-media",
      .group = "blu-media",
      .label = "Search Media",
      .description = "Find media by text or type.",
      .effect = Effect::read,
      .capability = "upload_files",
      .properties = properties_of({search_property, R"({
        "media_type": {"type": "string", "description": "image, video, audio, text or application."},
        "mime_type": {"type": "string"}
      })",
                                   paging_properties}),
      .rest = "GET /wp/v2/media",
  });
}

}  // namespace platen::gateway
