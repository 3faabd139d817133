// Requests to a site. A hosted one is reached on its machine, whatever DNS says of its name.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

struct Verdict {
  bool up = false;
  std::optional<std::int64_t> http_status;

  /// Such as "answers 500".
  std::string words() const;
};

/// A GET of an address of the site, past the page cache. Nothing if there is no reply.
std::optional<http::Response> visit(const Platform& platform, const Site& site, const http::Url& url,
                                    const http::Headers& headers, const Cancelled& cancelled);

/// Asks for the home page, and stores the verdict. A site in maintenance is judged by its sign-in page, and
/// one that is closed for an update keeps its verdict.
Verdict probe(const Platform& platform, const Site& site, const Cancelled& cancelled = {});

/// Has WordPress run the events that are due. It does so after it has answered.
void run_cron(const Platform& platform, const Site& site, const Cancelled& cancelled);

/// Checks the {method, route, body, auth} of a REST call. Throws a 400 Error.
void check_rest_call(const Object& call);
/// Makes such a call, and gives {status, statusText, contentType, headers, body, truncated, sizeBytes,
/// durationMs, error}. Throws an Error if there is no reply.
Object relay_rest(const Platform& platform, const Site& site, const Object& call,
                  std::chrono::seconds timeout, const Cancelled& cancelled);

}  // namespace platen::hosting
