#pragma once

#include <optional>
#include <string>

#include "base/cancelled.h"
#include "base/json.h"

namespace platen::mcp {

/// What a tool has of the request that it answers.
struct Context {
  Cancelled cancelled;
  /// Tells the client how the work is going. Empty unless the client asked for that.
  std::function<void(const std::string& message)> progress;
};

/// What one caller is offered. It is called from several threads at once.
class Tools {
 public:
  virtual ~Tools() = default;

  virtual std::string instructions() const = 0;
  virtual Array list() const = 0;
  /// Whether the server also has prompts and resources, which are empty lists that some clients insist on.
  virtual bool has_empty_lists() const { return true; }
  /// The tool's result, or nothing if there is no such tool.
  virtual std::optional<Object> call(const std::string& name, Object arguments,
                                     const Context& context) const = 0;
};

// Clients show a model either the text or the structured content, so each of these is complete in both.
Object structured_result(Json value, std::string_view value_as_text, bool is_error);
Object text_result(const std::string& text);
Object error_result(const std::string& text);
Object image_result(const std::string& base64, const std::string& mime_type);

}  // namespace platen::mcp
