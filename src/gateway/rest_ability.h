// Abilities that are one REST call, and the pieces that the others are built from.
#pragma once

#include "gateway/ability.h"

namespace platen::gateway {

/// The handler of an ability that declares only its route.
Answer run_rest_ability(const Ability& ability, Call& call);

/// The ability's request: `id` in the path, and the other inputs renamed, with its defaults.
/// On a read, throws if the route does not take one of them.
wordpress::Request request_for(const Ability& ability, Call& call);

/// One page of a list, with `total`, `page` and `pages`. A page past the end is empty.
Answer read_page(Call& call, wordpress::Request request, const Strings& fields);
/// The whole of a list, unless the request names a page or there are too many.
Answer read_all_pages(Call& call, wordpress::Request request, const Strings& fields);

/// One item with its editable fields, or with `fields` if there are any, and its `version`.
Answer read_one(Call& call, const changes::Target& target, const Strings& fields);

/// Writes, and answers with `fields` of the item or else its list row.
Answer write_one(Call& call, changes::Write write, const Strings& fields);

}  // namespace platen::gateway
