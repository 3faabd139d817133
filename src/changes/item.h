// Reading one item.
#pragma once

#include "changes/kinds.h"

namespace platen::changes {

/// The fields that make up an item's state: those of its kind, and those that the site's plugins add.
/// Empty for settings, where all count.
Strings editable_fields(sites::Connection& site, const Target& target);

/// Parameters that steer a request, and are not fields of an item.
bool is_steering(std::string_view parameter);

/// The value of `_fields` that gives an item's state and these fields too, or null for all fields.
/// Unless `rendered`, WordPress is spared rendering a post's content.
Json fields_parameter(const Target& target, const Strings& editable, const Strings& more, bool rendered);

/// Reads an item in edit context. `rendered` asks for what builder_of() needs.
wordpress::Reply read_item(sites::Connection& site, const Target& target, const Strings& editable,
                           const Strings& more = {}, bool rendered = false);

/// Whether a reply to read_item() says that there is no such item.
bool is_missing(const wordpress::Reply& reply);

/// The name of the page builder that draws this post from data of its own, or "".
std::string builder_of(const Json& post);

}  // namespace platen::changes
