// What keys and connections have in common.
#pragma once

#include "panel/call.h"

namespace platen::panel {

/// The schemas of `access`, `sites` and `askFirst`, as members of a JSON object.
inline constexpr const char* rights_inputs = R"(
  "access": {"type": "string", "enum": ["read", "manage", "full"], "default": "read"},
  "sites": {"type": ["array", "null"], "items": {"type": "string"}, "minItems": 1, "description": "Null for all."},
  "askFirst": {"type": "boolean", "description": "Calls that destroy or grant access wait for a person's approval."})";

/// The key, with those of its rights that the body gives.
access::Key with_rights(const Call& call, access::Key key);
Object describe_key(const Call& call, const access::Key& key);

}  // namespace platen::panel
