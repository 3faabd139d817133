// A site's PHP fills its page cache, and empties it when WordPress changes content. This is for every other
// change.
#pragma once

#include <functional>

#include "host/machine.h"

namespace platen::host {

void empty_page_cache(const SiteFolder& site);
/// Does `work`, and then empties the cache, however that ends.
Json emptying_page_cache(const SiteFolder& site, const std::function<Json()>& work);

}  // namespace platen::host
