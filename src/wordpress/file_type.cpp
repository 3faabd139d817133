#include "wordpress/file_type.h"

#include <magic.h>

#include <map>
#include <memory>

#include "base/pattern.h"

namespace platen::wordpress {
namespace {

std::string ask_magic(int flags, const std::string& bytes) {
  const std::unique_ptr<magic_set, decltype(&magic_close)> magic(magic_open(flags), &magic_close);
  const char* answer = magic && magic_load(magic.get(), nullptr) == 0
                           ? magic_buffer(magic.get(), bytes.data(), bytes.size())
                           : nullptr;
  if (answer == nullptr) throw std::runtime_error("libmagic could not examine a file");
  return answer;
}

std::string extension_of(const std::string& mime_type, const std::string& bytes) {
  // Types for which libmagic names no extension, or another than the usual one.
  static const std::map<std::string, std::string> usual{
      {"image/jpeg", "jpg"},  {"image/svg+xml", "svg"},
      {"text/plain", "txt"},  {"audio/mpeg", "mp3"},
      {"audio/x-wav", "wav"}, {"video/quicktime", "mov"},
      {"audio/x-m4a", "m4a"}, {"application/octet-stream", "bin"}};
  if (usual.contains(mime_type)) return usual.at(mime_type);
  const std::string named = split(ask_magic(MAGIC_EXTENSION, bytes) + "/???", "/").front();
  return named != "???" ? named : mime_type.substr(mime_type.find('/') + 1);
}

}  // namespace

File file_to_upload(std::string bytes, std::string name) {
  static const Pattern has_extension(R"(.+\.[a-z0-9]{0,2}[a-z][a-z0-9]{0,2})");
  // For these the bytes tell more than the name, in which ".com" or ".v2" is no extension.
  static const Pattern media_type("(image|audio|video)/.*|application/pdf");
  static const Pattern media_name(R"(.+\.(jpe?g|png|gif|webp|avif|hei[cf]|svg|bmp|tiff?|ico|psd|pdf|)"
                                  R"(mp[34]|m4[av]|mov|webm|mkv|og[agv]|wav|flac|aac|avi))");
  const std::string mime_type = ask_magic(MAGIC_MIME_TYPE, bytes);
  if (!(media_type.matches(mime_type) ? media_name : has_extension).matches(name)) {
    name += "." + extension_of(mime_type, bytes);
  }
  return {std::move(name), mime_type, std::move(bytes)};
}

bool is_page_in_place_of(const std::string& mime_type, const http::Response& response) {
  return mime_type != "text/html" && lower(response.headers.get("Content-Type")).starts_with("text/html");
}

}  // namespace platen::wordpress
