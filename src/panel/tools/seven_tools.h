#pragma once

#include "mcp/tools.h"
#include "panel/api.h"

namespace platen::panel {

/// The panel's tools, as far as one caller's level has them.
class SevenTools : public mcp::Tools {
 public:
  /// `address` is where the instructions say that the panel is.
  SevenTools(Api& api, gate::Caller caller, std::string address)
      : api_(api), caller_(std::move(caller)), address_(std::move(address)) {}

  std::string instructions() const override;
  Array list() const override;
  bool has_empty_lists() const override { return false; }
  std::optional<Object> call(const std::string& name, Object arguments,
                             const mcp::Context& context) const override;

 private:
  Api& api_;
  gate::Caller caller_;
  std::string address_;
};

}  // namespace platen::panel
