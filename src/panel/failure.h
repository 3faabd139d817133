// Failures as the API shows them.
#pragma once

#include "base/error.h"
#include "panel/operation.h"

namespace platen::panel {

struct FailureKind {
  int status;
  std::string code;
  std::string hint;  ///< What an assistant should do next.
};

const std::vector<FailureKind>& failure_kinds();

/// The Reply for a failure. Its details are shown, but for what a command printed if `level` is Read only.
Reply reply_for(const Error& error, access::Level level = access::Level::read);
/// The same for the exception being handled. One that is no Error is logged, and its cause kept back.
Reply reply_for_failure(access::Level level);

}  // namespace platen::panel
