#include "content/faults.h"

#include <fmt/format.h>

#include <vector>

#include "base/text.h"
#include "content/blocks.h"
#include "content/delimiters.h"

namespace platen::content {
namespace {

class Checker {
 public:
  explicit Checker(std::string_view markup) : markup_(markup) {}

  Faults check() && {
    using enum Delimiter::Kind;
    Delimiters delimiters(markup_);
    while (const auto delimiter = delimiters.next()) {
      if (delimiter->kind == malformed) {
        note(*delimiter, "is not a well-formed block comment",
             R"(Write it as <!-- wp:name {"key":"value"} -->, with those spaces and a lower-case name.)");
      } else if (delimiter->kind == closer) {
        close(*delimiter);
      } else {
        open(*delimiter);
      }
    }
    for (const Delimiter& left : open_) {
      note(left, "is never closed", "Add its closing comment, or end it with /--> if it has no content.");
    }
    return std::move(faults_);
  }

 private:
  void open(const Delimiter& delimiter) {
    if (read_attributes(delimiter.json).is_null()) {
      note(delimiter, "has attributes that are not valid JSON",
           "Correct the JSON, and leave a space between it and the end of the comment.");
    }
    if (open_.size() == max_block_depth) note(delimiter, "is nested too deeply", "Use fewer levels.");
    if (delimiter.kind == Delimiter::Kind::opener) open_.push_back(delimiter);
  }

  void close(const Delimiter& closer) {
    if (open_.empty()) {
      note(closer, "closes a block that is not open", "Remove it, or add the opening comment.");
      return;
    }
    if (short_name(open_.back().name) != short_name(closer.name)) {
      note(open_.back(), fmt::format("is closed by /wp:{}", shorten(closer.name, quoted_bytes)),
           "Close each block with its own name, the innermost first.");
    }
    open_.pop_back();
  }

  void note(const Delimiter& delimiter, std::string_view cause, std::string_view remedy) {
    if (faults_.count++ > 0) return;
    std::string_view comment = markup_.substr(delimiter.span.begin);
    if (const auto end = comment.find("-->"); end != std::string_view::npos)
      comment = comment.substr(0, end + 3);
    faults_.cause = fmt::format("{} {}", shorten(comment, quoted_bytes), cause);
    faults_.remedy = remedy;
  }

  static constexpr std::size_t quoted_bytes = 80;

  std::string_view markup_;
  std::vector<Delimiter> open_;
  Faults faults_;
};

}  // namespace

Faults find_faults(std::string_view markup) {
  return Checker(markup).check();
}

}  // namespace platen::content
