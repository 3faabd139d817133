#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Stores a new site's record together with the job that makes it, which `order` says who asks for. `wishes`
/// fit the schema of POST /api/sites. Throws an Error, 400 or 409, having stored nothing.
jobs::Job order_site(const Platform& platform, const Object& wishes, jobs::Order order);

/// The same for a staging copy, whose job fills in the rest of `site`: it needs a slug, a title and a PHP.
jobs::Job order_staging_copy(const Platform& platform, Site site, const jobs::Order& order);

/// Throws a 400 Error that names `field` and the versions there are, unless this one is installed.
void require_php_version(const Platform& platform, std::int64_t server_id, const std::string& version,
                         const char* field);

}  // namespace platen::hosting
