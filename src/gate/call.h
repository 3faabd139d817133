#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "changes/change.h"
#include "gate/caller.h"
#include "gate/services.h"

namespace platen::gate {

/// One call by one caller. Whatever runs it reaches a site, and writes, only through here.
class Call {
 public:
  /// `slug` is the site that the caller named, or "".
  Call(const Services& services, const Caller& caller, std::string slug, Cancelled cancelled = {});

  const Services& services() const { return services_; }
  const Caller& caller() const { return caller_; }
  const Cancelled& cancelled() const { return cancelled_; }
  bool is_read_only() const { return caller_.level == access::Level::read; }

  /// The sites that the caller reaches. No others exist for them.
  const std::vector<sites::Site>& reachable() const { return reachable_; }
  /// Whether the caller named a site or reaches just one.
  bool has_site() const { return !slug_.empty() || reachable_.size() == 1; }
  /// Throws an Error with the choices if it is not clear which.
  sites::Connection& site();
  /// The slug of the site, once site() has been used.
  std::string used_site() const { return connection_ ? connection_->site().slug : ""; }

  /// The operation's checked input, without the options of a write.
  Object& input() { return input_; }
  /// The way to write. Throws a 403 Error for a Read only caller.
  changes::Change& change();
  bool has_change() const { return change_.has_value(); }

 private:
  friend class Gate;

  const Services& services_;
  const Caller& caller_;
  std::string slug_;
  Cancelled cancelled_;
  std::vector<sites::Site> reachable_;
  std::unique_ptr<sites::Connection> connection_;
  std::string operation_;
  Object input_;
  changes::Options options_;
  std::optional<changes::Change> change_;
};

std::vector<sites::Site> sites_reached_by(const Caller& caller, const Services& services);

/// An operation's input or permission was refused before it ran.
class Refusal : public Error {
 public:
  static Refusal invalid_input(const std::string& operation, const std::string& reason);
  static Refusal no_permission(const std::string& operation, const std::string& hint);

 private:
  using Error::Error;
};

}  // namespace platen::gate
