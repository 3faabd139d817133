#pragma once

#include <map>

#include "access/rate_limit.h"
#include "panel/call.h"

namespace platen::panel {

inline constexpr std::size_t max_json_bytes = 4 * megabyte;

/// The one way to an endpoint, for REST, the tools and the command line alike.
class Api {
 public:
  explicit Api(const Services& services);

  /// Finds the endpoint; checks tool, level, site, rate and input; runs it; masks the answer; and audits the
  /// call if the caller has a key. Every failure comes back as a Reply too.
  Reply call(const gate::Caller& caller, const Request& request);

  const Services& services() const { return services_; }

 private:
  Reply run(Call& call, const Object& parameters);
  static void check_permission(const Call& call);
  static void read_inputs(Call& call);

  const Services& services_;
  std::map<std::string, access::RateLimit> rates_;  ///< By endpoint.
};

}  // namespace platen::panel
