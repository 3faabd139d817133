// The comments that open and close blocks.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "content/span.h"

namespace platen::content {

struct Delimiter {
  /// A malformed one begins like a delimiter, but WordPress reads it as HTML. Its span is that beginning.
  enum class Kind : std::uint8_t { opener, closer, void_block, malformed };

  Kind kind = Kind::malformed;
  Span span;
  /// As written, so usually without "core/".
  std::string_view name;
  /// The text of the attributes, if there are any.
  std::string_view json;

  std::string full_name() const;
};

/// Finds each delimiter in turn, in linear time over the whole content.
class Delimiters {
 public:
  explicit Delimiters(std::string_view content) : content_(content) {}

  std::optional<Delimiter> next();

 private:
  std::optional<Delimiter> read_at(std::size_t begin);
  std::optional<std::size_t> end_of_json(std::size_t begin);

  std::string_view content_;
  std::size_t offset_ = 0;
  /// Set once a search for the end of attributes has failed, since every later one would fail too.
  bool no_json_ends_ = false;
};

/// The name without "core/".
std::string_view short_name(std::string_view name);

/// A delimiter's attributes as an object, or null if the JSON is invalid.
Json read_attributes(std::string_view json);

/// An opening comment, written as WordPress writes it.
std::string write_opener(std::string_view name, const Object& attributes, bool is_void);

}  // namespace platen::content
