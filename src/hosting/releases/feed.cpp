#include "hosting/releases/feed.h"

#include <fmt/format.h>

#include "base/files.h"
#include "base/pattern.h"
#include "base/version.h"
#include "hosting/outside.h"
#include "hosting/versions.h"

namespace platen::hosting {
namespace {

Object read_manifest(const Platform& platform, const Cancelled& cancelled) {
  static const Pattern version_number(R"(\d{1,6}(\.\d{1,6}){1,3}(-[a-z0-9.]{1,20})?)");
  static const Pattern checksum("[0-9a-f]{64}");
  const Settings& settings = platform.settings;
  const Json manifest =
      fetch_signed(platform, settings.release_feed, settings.release_key, "feeds.releases_key", cancelled)
          .document;
  const auto url = http::Url::parse(settings.release_feed).value().resolve(text_of(at(manifest, "url")));
  if (!version_number.matches(text_of(at(manifest, "version"))) ||
      !checksum.matches(text_of(at(manifest, "sha256"))) || !url) {
    throw Error(502, "it lacks a version, a url or a sha256");
  }
  return {{"version", at(manifest, "version")},
          {"url", url->text()},
          {"sha256", lower(text_of(at(manifest, "sha256")))},
          {"notes", or_null(shorten(text_of(at(manifest, "notes")), 4000))}};
}

}  // namespace

void look_for_release(const Platform& platform, const Cancelled& cancelled) {
  if (platform.settings.release_feed.empty()) return;
  Object known = known_release(platform);
  try {
    assign(known, {{"latest", read_manifest(platform, cancelled)}, {"error", nullptr}});
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    known["error"] = fmt::format("The feed of releases cannot be used: {}.", error.what());
  }
  assign(known, {{"checkedAt", now()},
                 {"source", platform.settings.release_feed + " " + platform.settings.release_key}});
  platform.preferences.set({{"release", known}});
}

Object known_release(const Platform& platform) {
  const Json stored = platform.preferences.get("release");
  // What another key has vouched for no longer counts.
  const bool holds =
      at(stored, "source") == Json(platform.settings.release_feed + " " + platform.settings.release_key);
  Object known;
  for (const char* name : {"latest", "checkedAt", "error"}) known[name] = holds ? at(stored, name) : Json();
  return known;
}

Json newer_release(const Platform& platform) {
  const Json latest = at(known_release(platform), "latest");
  return !latest.is_null() && compare_versions(text_of(at(latest, "version")), version()) > 0 ? latest
                                                                                              : Json();
}

std::string download_release(const Platform& platform, const Json& release, const Cancelled& cancelled) {
  const auto url = http::Url::parse(text_of(at(release, "url"))).value();
  http::Response response;
  try {
    response = platform.http.download({.url = url,
                                       .max_bytes = 256 * megabyte,
                                       .timeout = std::chrono::minutes(10),
                                       .cancelled = cancelled},
                                      http::Url::parse(platform.settings.release_feed).value().origin());
  } catch (const http::Failure& failure) {
    throw Error(502, fmt::format("The release cannot be downloaded: {}.", failure.what()));
  }
  if (response.status != 200)
    throw Error(502, fmt::format("The release cannot be downloaded: the answer is {}.", response.status));
  if (at(release, "sha256") != Json(sha256_of(response.body)))
    throw Error(502, "The download is not the release that was signed.");
  return std::move(response.body);
}

}  // namespace platen::hosting
