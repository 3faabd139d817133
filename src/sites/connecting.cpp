#include "sites/connecting.h"

#include <fmt/format.h>

#include "base/pattern.h"

namespace platen::sites {
namespace {

constexpr std::size_t longest_stem = 28;  ///< Leaves room for a number.

bool is_slug(const std::string& text) {
  static const Pattern slug("[a-z0-9][a-z0-9-]{1,30}[a-z0-9]");
  return slug.matches(text);
}

bool same_place(const std::string& one, const http::Url& other) {
  const auto url = http::Url::parse(one + "/").value();
  return wordpress::same_host(url, other) && url.path == other.path;
}

/// The stored site that is being connected again, if any.
std::optional<Site> known_site(const Sites& sites, const std::string& slug, const http::Url& url) {
  if (!slug.empty()) return sites.find(slug);
  for (const auto& site : sites.list()) {
    if (same_place(site.address.url, url)) return site;
  }
  return std::nullopt;
}

/// "shop-example" for www.shop.example.com, and "example-blog" for example.com/blog.
std::string new_slug(const Sites& sites, const http::Url& url) {
  static const Pattern name(R"((?:www\.)?(.+?)(?:\.(?:co|com|org))?\.[a-z]+)");
  const auto parts = name.groups(url.host);
  std::string stem =
      trim(slugify((parts ? parts->front() : url.host) + url.path).substr(0, longest_stem), "-");
  if (!is_slug(stem)) stem = slugify("site " + stem);
  std::string slug = stem;
  for (int number = 2; sites.find(slug); ++number) slug = fmt::format("{}-{}", stem, number);
  return slug;
}

/// People copy the password with its spaces, and mail programs turn those into other kinds of space.
std::string without_spaces(std::string password) {
  for (const char* space : {" ", "\t", "\r", "\n", "\u00A0", "\u202F", "\u200B", "\uFEFF"}) {
    password = replace_all(password, space, "");
  }
  return password;
}

}  // namespace

Connected connect(Sites& sites, http::Client& http, const ConnectOptions& options,
                  const std::function<wordpress::Credential(const wordpress::Discovery&)>& ask) {
  const std::string slug = lower(trim(options.slug));
  if (!slug.empty() && !is_slug(slug)) {
    throw Error(400, fmt::format("\"{}\" cannot name a site.", options.slug),
                "Use 3 to 32 letters (a to z), digits and inner dashes, such as my-shop.");
  }
  const http::Url typed = wordpress::read_typed_address(options.address);
  Site site = known_site(sites, slug, typed).value_or(Site{});
  const bool was_plain =
      site.id != 0 && site.address.url.starts_with(typed.origin()) && typed.scheme == "http";
  const auto found = wordpress::discover(http, typed, options.user_agent.value_or(site.address.user_agent),
                                         options.allow_http || was_plain);

  const auto url = http::Url::parse(found.address.url + "/").value();
  site = known_site(sites, slug, url).value_or(Site{.slug = slug.empty() ? new_slug(sites, url) : slug});
  if (site.is_hosted()) {
    throw Error(409, fmt::format("{} is hosted here, and so is connected already.", site.slug),
                "For another site, choose another name.");
  }
  if (site.id != 0 && !same_place(site.address.url, url) &&
      !wordpress::has_moved(http, site.address, found.address)) {
    throw Error(
        409, fmt::format("The name {} belongs to {}.", site.slug, site.address.url),
        fmt::format("Choose another with --name, or run `platen site disconnect {}` first.", site.slug));
  }

  wordpress::Credential credential = ask(found);
  credential = {trim(credential.login), without_spaces(credential.password)};
  if (credential.login.empty() || credential.password.empty()) {
    throw Error(400, "No user name or no Application Password was given.",
                "Create one in wp-admin under Users > Profile > Application Passwords, and give it at the "
                "prompt or on standard input.");
  }
  auto account = wordpress::sign_in(wordpress::Client(http, found.address, credential));
  require_editor(account);

  site.title = found.title;
  site.address = found.address;
  site.login = credential.login;
  return {sites.save(site, credential.password), std::move(account)};
}

void require_editor(const wordpress::Account& account) {
  if (account.can("edit_posts")) return;
  throw Error(403,
              fmt::format("{} ({}) lacks the edit_posts capability, so every tool would be refused.",
                          account.login, account.roles.empty() ? "no role" : join(account.roles, ", ")),
              "Connect as a contributor, author, editor or administrator.");
}

}  // namespace platen::sites
