#pragma once

#include "access/accounts.h"
#include "access/keys.h"
#include "access/oauth_grants.h"
#include "changes/journal.h"
#include "gate/approvals.h"
#include "sites/connection.h"

namespace platen::gate {

/// The long-lived parts that calls use. All are safe to share between threads.
struct Services {
  const Settings& settings;
  http::Client& http;
  access::Keys& keys;
  sites::Sites& sites;
  sites::Connections& connections;
  changes::Journal& journal;
  access::Accounts& accounts;
  access::OauthGrants& grants;
  Approvals& approvals;
};

}  // namespace platen::gate
