#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/text.h"

namespace re2 {
class RE2;
}

namespace platen {

/// A regular expression that ignores case, as WordPress's routes do, and runs in linear time.
class Pattern {
 public:
  /// An expression that RE2 cannot read matches nothing; see valid().
  explicit Pattern(std::string_view expression);

  /// The expression for exactly this text.
  static std::string quoted(std::string_view text);

  bool valid() const;
  /// Whether the whole text matches.
  bool matches(std::string_view text) const;
  bool occurs_in(std::string_view text) const;
  /// The capture groups, if the whole text matches.
  std::optional<Strings> groups(std::string_view text) const;
  /// The first capture group of the first occurrence.
  std::optional<std::string> find(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace platen
