#include "host/page_cache.h"

#include "base/error.h"
#include "base/secrets.h"
#include "host/actions.h"

namespace platen::host {

void empty_page_cache(const SiteFolder& site) {
  // The rename takes it from the web server at once, and out of the site's reach while it is removed.
  const Path leaving = site.folder / ("cache-" + random_uuid());
  if (rename((site.cache() / "pages").c_str(), leaving.c_str()) == 0) {
    remove_tree(leaving);
  } else if (errno != ENOENT) {
    remove_tree(site.cache() / "pages");  // On a full disk, not even a name can be added.
  }
}

Json emptying_page_cache(const SiteFolder& site, const std::function<Json()>& work) {
  Json result;
  try {
    result = work();
  } catch (const Error&) {
    empty_page_cache(site);
    throw;
  }
  empty_page_cache(site);
  return result;
}

void add_cache_actions(Actions& actions) {
  actions["cache.empty"] = [](const Machine& machine, const Object& arguments, const Streams&) {
    empty_page_cache(SiteFolder(machine, arguments));
    return Json();
  };
}

}  // namespace platen::host
