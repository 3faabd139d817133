#include "base/pattern.h"

#include <re2/re2.h>

namespace platen {

Pattern::Pattern(std::string_view expression) {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(false);
  options.set_dot_nl(true);
  compiled_ = std::make_shared<const RE2>(expression, options);
}

std::string Pattern::quoted(std::string_view text) {
  return re2::RE2::QuoteMeta(text);
}

bool Pattern::valid() const {
  return compiled_->ok();
}

bool Pattern::matches(std::string_view text) const {
  return RE2::FullMatch(text, *compiled_);
}

bool Pattern::occurs_in(std::string_view text) const {
  return RE2::PartialMatch(text, *compiled_);
}

std::optional<Strings> Pattern::groups(std::string_view text) const {
  if (!valid()) return std::nullopt;
  const int count = compiled_->NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> found(static_cast<std::size_t>(count));
  if (!compiled_->Match(text, 0, text.size(), RE2::ANCHOR_BOTH, found.data(), count)) return std::nullopt;
  return Strings(found.begin() + 1, found.end());
}

std::optional<std::string> Pattern::find(std::string_view text) const {
  std::string group;
  if (!RE2::PartialMatch(text, *compiled_, &group)) return std::nullopt;
  return group;
}

}  // namespace platen
