#include "dashboard/pages.h"

#include <algorithm>

#include "base/text.h"
#include "dashboard/files.h"

namespace platen::dashboard {
namespace {

constexpr const char* policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const char* type_of(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::optional<http::Response> serve(const http::Request& request) {
  if (request.method != "GET" && request.method != "HEAD") return std::nullopt;
  const bool is_asset = request.path.starts_with("/assets/");
  if (!is_asset && request.path != "/" && !contains(request.headers.get("Accept"), "text/html")) {
    return std::nullopt;
  }
  const auto file = std::ranges::find(files(), is_asset ? request.path : "/index.html", &File::path);
  if (file == files().end()) return std::nullopt;

  const bool packs = contains(request.headers.get("Accept-Encoding"), "gzip");
  http::Response response{
      .headers = {{{"Content-Type", type_of(file->path)},
                   {"Cache-Control", is_asset ? "max-age=31536000, immutable" : "no-cache"},
                   {"Vary", "Accept, Accept-Encoding"},
                   {"Content-Security-Policy", policy},
                   {"Referrer-Policy", "same-origin"}}},
      .body = std::string(packs ? file->gzipped : file->bytes)};
  if (packs) response.headers.add("Content-Encoding", "gzip");
  return response;
}

}  // namespace platen::dashboard
