#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "base/json.h"

namespace platen {

/// A failure that the user is meant to read: an HTTP status, the cause, and the next step.
/// Any other exception is a fault of ours, which is logged and answered without details.
class Error : public std::runtime_error {
 public:
  Error(int status, const std::string& message, std::string hint = {})
      : std::runtime_error(message), status_(status), hint_(std::move(hint)) {}

  /// Adds a key that an answer shows beside the message. The key "message" replaces it.
  Error with(std::string_view key, Json value) const {
    Error error = *this;
    error.details_[key] = std::move(value);
    return error;
  }

  Error with(const Object& details) const {
    Error error = *this;
    assign(error.details_, details);
    return error;
  }

  int status() const { return status_; }
  const std::string& hint() const { return hint_; }
  const Object& details() const { return details_; }
  /// The cause and the next step as one text.
  std::string sentences() const { return hint_.empty() ? what() : what() + (" " + hint_); }

 private:
  int status_;
  std::string hint_;
  Object details_;
};

}  // namespace platen
