#pragma once

#include <functional>

#include "gate/audit.h"
#include "gate/caller.h"
#include "gate/services.h"
#include "hosting/platform.h"
#include "panel/operation.h"

namespace platen::panel {

/// The long-lived parts that endpoints use.
struct Services {
  const gate::Services& gate;
  const hosting::Platform& platform;
  const jobs::Types& job_types;
  gate::Audit& audit;
  access::OauthClients& clients;
};

using BodyReader = std::function<std::string(std::size_t max_bytes)>;

/// Reads a body that is at hand, and must outlive it. Throws a 413 Error past the limit.
BodyReader body_from(std::string_view body);

/// A call to the API, from REST, a tool or the command line.
struct Request {
  std::string method;
  std::string path;  ///< Percent-encoded.
  Object query;
  /// The body, of at most so many bytes. It is asked for only once the caller may make the call.
  BodyReader read_body;
  http::Headers headers;
  std::string origin = "api";  ///< api, mcp, or user for the command line and the dashboard.
  std::optional<Tool> tool;    ///< The tool that it came through.
  /// Sends the head of a long answer, and gives the way to send the rest. Tools have none.
  std::function<Sink(const http::Response& head)> begin_stream;
  Cancelled cancelled;
};

/// A request that has passed the checks, as its handler sees it.
class Call {
 public:
  Call(const Services& services, const gate::Caller& caller, const Request& request,
       const Operation& operation)
      : services_(services), caller_(caller), request_(request), operation_(operation) {}

  const Services& services() const { return services_; }
  const hosting::Platform& platform() const { return services_.platform; }
  const gate::Caller& caller() const { return caller_; }
  const Operation& operation() const { return operation_; }
  const Request& request() const { return request_; }

  /// A value of the path, the query or the body, by name; its schema's default if it was left out; or null.
  const Json& input(std::string_view name) const { return at(inputs_, name); }
  std::string text(std::string_view name) const { return text_of(input(name)); }
  std::optional<std::int64_t> number(std::string_view name) const { return integer_of(input(name)); }
  bool flag(std::string_view name) const { return is_true(input(name)); }
  /// The checked JSON body, with its defaults.
  const Object& body() const { return body_; }

  /// The site of the path's ":slug", which the caller reaches and which is as the endpoint needs it.
  const hosting::Site& site() const { return site_.value(); }
  bool reaches(std::int64_t site_id) const { return caller_.reaches(site_id); }
  /// Throws a 404 Error for a site that is not there for this caller.
  hosting::Site site_named(const std::string& slug) const;
  bool has(access::Level level) const { return caller_.level >= level; }
  /// Throws a 403 Error that names both levels. `action` begins its sentence.
  void require(access::Level level, const std::string& action) const;

  /// For an endpoint whose path names the site by something of its own, such as a backup.
  void turn_to(hosting::Site site, Needs needs);

  /// A job of this caller's, for site() if there is one.
  jobs::Order order(std::string type, std::string summary, Object parameters = {}) const;
  Array describe(const std::vector<jobs::Job>& jobs) const;
  /// 202 {job}.
  Reply accepted(const jobs::Job& job) const;
  /// Queues order(), and answers accepted().
  Reply start_job(std::string type, std::string summary, Object parameters = {}) const;
  /// Streams what `send` gives its sink as a file of this name. Throws a 429 Error past the limit on
  /// downloads from one server.
  Reply download(std::int64_t server_id, const std::string& name,
                 const std::function<void(const Streams&)>& send) const;

 private:
  friend class Api;

  const Services& services_;
  const gate::Caller& caller_;
  const Request& request_;
  const Operation& operation_;
  Object inputs_;
  Object body_;
  std::optional<hosting::Site> site_;
};

/// A sentence on what the level reaches in the panel.
std::string describe_reach(access::Level level);

/// Throws a 409 Error unless the site is as needed.
void require_state(const hosting::Platform& platform, const hosting::Site& site, Needs needs);

/// Throws job_conflict if it has any job but a backup.
void require_no_job(const hosting::Platform& platform, const hosting::Site& site);

}  // namespace platen::panel
