#include "hosting/updates/checkup.h"

#include <fmt/format.h>

#include "hosting/site_code.h"
#include "hosting/visit.h"

namespace platen::hosting {

std::string close_site(const Platform& platform, jobs::Run& run, const Site& site) {
  run.info("Showing visitors the maintenance page.");
  std::string token = random_token();
  platform.on(site).call("update.close", site.on_host({{"token", token}}), {.cancelled = run.cancelled()});
  return token;
}

bool is_closed(const Platform& platform, const Site& site) {
  return is_true(platform.on(site).call("update.is_closed", site.on_host()));
}

void open_site(const Platform& platform, jobs::Run& run, const Site& site) {
  platform.on(site).call("update.open", site.on_host());
  run.info("The site is open again.");
}

Checkup::Checkup(const Platform& platform, Site site, std::string token)
    : platform_(platform), site_(std::move(site)), token_(std::move(token)) {
  // The last is the only one that runs plugins' code for wp-admin without a user.
  before_.pages = {{"the home page", "/"},
                   {"the sign-in page", "/wp-login.php"},
                   {"the REST API", "/wp-json/wp/v2/posts?per_page=1"},
                   {"wp-admin", "/wp-admin/admin-ajax.php?action=heartbeat"}};
  try {
    const Json post =
        run_task(platform_, site_, {.name = "sample-post", .read_only = true}, after(request_time));
    if (text_of(post).starts_with('/')) {
      before_.pages.insert(before_.pages.begin() + 1, {"a post", text_of(post)});
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a broken site has no post to lose.
  }
  before_ = look();
}

std::optional<http::Response> Checkup::get(const std::string& path) const {
  const auto home = http::Url::parse(site_.address.url).value();
  http::Headers headers;
  headers.add("X-Platen-Check", token_);
  auto url = home.resolve(path);
  std::optional<http::Response> response;
  for (int hop = 0; url && url->origin() == home.origin() && hop <= http::max_redirects; ++hop) {
    response = visit(platform_, site_, *url, headers, {});
    url = response ? http::redirect_target(*url, *response) : std::nullopt;
  }
  return response;
}

Checkup::Round Checkup::look() const {
  const auto mark = [&] {
    std::string text = random_uuid();
    get("/index.php?platen_mark=" + text);
    return text;
  };
  Round round{before_.pages};
  const std::string first = mark();
  for (Page& page : round.pages) {
    const auto response = get(page.path);
    page.status = response ? std::optional(response->status) : std::nullopt;
    page.is_whole = response && (contains(lower(response->body), "</html>") ||
                                 try_parse_json(without_bom(response->body)));
  }
  round.fatal_errors = texts_of(
      platform_.on(site_).call("update.fatal_errors", site_.on_host({{"from", first}, {"to", mark()}})));
  return round;
}

std::optional<Error> Checkup::harm() {
  const Round round = look();
  Strings errors = round.fatal_errors;
  std::erase_if(errors, [&](const std::string& error) { return contains(before_.fatal_errors, error); });
  const auto finding = [&](const std::string& text) {
    return Error(502, text).with("output", Json(join(errors, "\n")));
  };

  for (std::size_t index = 0; index < round.pages.size(); ++index) {
    const Page& was = before_.pages[index];
    const Page& page = round.pages[index];
    if (was.status.value_or(500) >= 500) continue;
    if (!page.status) return finding(page.name + " does not answer");
    if (*page.status / 100 > *was.status / 100) {
      return finding(fmt::format("{} answers {}", page.name, *page.status));
    }
    if (was.is_whole && !page.is_whole && page.status == was.status) {
      return finding(page.name + " is cut short or garbled");
    }
  }
  // A site that had fatal errors may have the same ones on other lines.
  if (round.fatal_errors.size() > before_.fatal_errors.size()) return finding("PHP logs a fatal error");
  // What has been mended must stay so.
  before_ = round;
  return std::nullopt;
}

}  // namespace platen::hosting
