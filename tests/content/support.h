#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace platen::content {

inline std::string paragraph(std::string_view text) {
  return fmt::format("<!-- wp:paragraph --><p>{}</p><!-- /wp:paragraph -->", text);
}

inline std::string group(std::string_view inner) {
  return fmt::format("<!-- wp:group --><div>{}</div><!-- /wp:group -->", inner);
}

/// Blocks with the blank line between them that the editor writes.
template <class... Blocks>
std::string page(const Blocks&... blocks) {
  return join({blocks...}, "\n\n");
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

template <class Action>
Error error_from(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "No Error was thrown.";
  return Error(0, "");
}

}  // namespace platen::content
