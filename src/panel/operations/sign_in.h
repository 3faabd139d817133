#pragma once

#include "panel/call.h"

namespace platen::panel {

inline access::Accounts& accounts_of(const Call& call) {
  return call.services().gate.accounts;
}

Object describe_account(const Call& call, const access::Account& account);
/// The token of the caller's session, or "".
std::string session_token(const Call& call);
/// Throws an Error with this status for a wrong password, and a 429 one after many.
void require_password(const Call& call, const std::string& username, const access::Account& account,
                      int status);

}  // namespace platen::panel
