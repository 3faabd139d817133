// The ways in which real sites fail, told apart, each with its fix.
#pragma once

#include <string>

#include "base/error.h"
#include "http/client.h"
#include "wordpress/reply.h"

namespace platen::wordpress {

/// For a request that got no reply: 504 for a timeout, else 502.
Error explain(const http::Failure& failure, const http::Url& asked);

/// For a response that holds no REST reply: 502.
Error explain(const http::Response& response, const http::Url& asked);

Error redirect_loop(const http::Url& asked);

/// What to do about an error that WordPress itself gave.
std::string next_step(const Reply& failure);

/// Why WordPress did not sign a user in: 401. `index` is the site's REST index, if it could be read.
Error explain_sign_in(const Reply& refusal, const Json& index, const std::string& password);

}  // namespace platen::wordpress
