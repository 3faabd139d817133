#pragma once

#include "mcp/message.h"
#include "mcp/tools.h"

namespace platen::mcp {

/// Throws RpcError unless the request has the `_meta` that the stateless revision asks for.
void require_stateless_meta(const Message& request);

/// The result of one request, by the rules of its revision. Throws RpcError.
Object answer(Message request, const Tools& tools, const Context& context);

}  // namespace platen::mcp
