#pragma once

#include "cli/app.h"
#include "gateway/endpoint.h"
#include "panel/endpoint.h"

namespace platen::cli {

/// All that `platen serve` answers: the gateway, the panel, OAuth and the dashboard.
class FrontDoor {
 public:
  explicit FrontDoor(App& app) : app_(app) {}

  http::Response handle(http::Request request);

 private:
  http::Response route(const http::Request& request);

  App& app_;
  gate::Authenticator authenticator_{app_.services};
  gateway::Endpoint gateway_{app_.services, authenticator_, app_.database};
  panel::Api api_{app_.panel};
  panel::Endpoint panel_{api_, authenticator_};
};

}  // namespace platen::cli
