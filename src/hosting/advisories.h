// Known vulnerabilities, from a feed. A subject is "plugin/SLUG", "theme/SLUG" or "core/VERSION".
#pragma once

#include <map>
#include <set>

#include "hosting/platform.h"

namespace platen::hosting {

bool feed_is_on(const Platform& platform);

/// Asks the feed about the subjects whose answers are missing or old. Returns whether any answer changed.
bool refresh_advisories(const Platform& platform, const std::set<std::string>& subjects,
                        const Cancelled& cancelled);

/// The worse of two severities, either of which may be null.
Json worse_of(const Json& one, const Json& other);

/// The stored answers, for the length of one request.
class Advisories {
 public:
  explicit Advisories(const Platform& platform) : platform_(platform), is_on_(feed_is_on(platform)) {}

  /// {vulnerabilities, worstSeverity, feedCoverage, closedOnWporg, closedReason}. Where the feed knows
  /// nothing, the list is null and not empty.
  const Object& of(const std::string& subject, const std::string& version);
  /// {enabled, refreshedAt, error?}
  Object state() const;

 private:
  Object look_up(const std::string& subject, const std::string& version) const;

  const Platform& platform_;
  bool is_on_;
  std::map<std::pair<std::string, std::string>, Object> known_;
};

}  // namespace platen::hosting
