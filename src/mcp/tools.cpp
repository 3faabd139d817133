#include "mcp/tools.h"

namespace platen::mcp {
namespace {

Object result_with(Object block) {
  Object result;
  result["content"].emplace_array().emplace_back(std::move(block));
  return result;
}

}  // namespace

Object structured_result(Json value, std::string_view value_as_text, bool is_error) {
  Object result = result_with({{"type", "text"}, {"text", value_as_text}});
  result["structuredContent"] = std::move(value);
  if (is_error) result["isError"] = true;
  return result;
}

Object text_result(const std::string& text) {
  return result_with({{"type", "text"}, {"text", text}});
}

Object error_result(const std::string& text) {
  Object result = text_result(text);
  result["isError"] = true;
  return result;
}

Object image_result(const std::string& base64, const std::string& mime_type) {
  return result_with({{"type", "image"}, {"data", base64}, {"mimeType", mime_type}});
}

}  // namespace platen::mcp
