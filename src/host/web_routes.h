// What Caddy does with a request to a site, in its JSON.
#pragma once

#include "base/json.h"

namespace platen::host {

/// A list of one, which braces around a JSON value do not always make.
inline Array one(const Json& value) {
  return Array(1, value);
}

inline Object route(const Json& matchers, const Array& handlers) {
  return {{"match", matchers}, {"handle", handlers}};
}

inline Object plain_answer(int status, const char* text) {
  return {{"handler", "static_response"}, {"status_code", status}, {"body", text}};
}

/// To a Platen on this machine, or else to its public address.
Object gateway_proxy(const Object& wanted);

/// Once a site has moved, each request goes on as it came, over HTTP or HTTPS. The token vouches for its
/// address.
Object forwarding(const Json& forward);

/// Those of the site that the variable `site` names. `gateway` is what gateway_proxy() gave.
Array site_routes(const Object& gateway);

/// The visitors of a staging copy give its password as the user "staging", and programs may give it in a
/// header. WordPress sees no password, which it would take for one of its own. The gateway checks its callers
/// itself.
Object password_gate(const std::string& password, bool has_gateway);

}  // namespace platen::host
