#include "hosting/links.h"

#include <fmt/format.h>

#include "hosting/site_code.h"

namespace platen::hosting {

void rewrite_links(const Platform& platform, jobs::Run& run, const Site& site, const std::string& old_url) {
  if (!http::Url::parse(old_url) || old_url == site.address.url) return;
  run.step(fmt::format("Rewriting links from {} to {}.", old_url, site.address.url));
  const Json outcome = run_task(
      platform, site, {"rewrite-links", {{"from", old_url}, {"to", site.address.url}}}, run.cancelled());
  platform.on(site).call("cache.empty", site.on_host());
  run.info(fmt::format("Values that changed: {}.", text_of(at(outcome, "changed"))));
  for (const auto& [column, count] : members_of(at(outcome, "refused"))) {
    run.warn(fmt::format("Values in {} that could not take the new address: {}.", shorten(column, 130),
                         text_of(count)));
  }
}

}  // namespace platen::hosting
