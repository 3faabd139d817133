// What the gateway's two sets of tools have in common.
#pragma once

#include "gateway/catalog.h"
#include "mcp/tools.h"

namespace platen::gateway {

class CallerTools : public mcp::Tools {
 public:
  CallerTools(const gate::Services& services, gate::Caller caller)
      : services_(services), caller_(std::move(caller)) {}

  std::string instructions() const override;

 protected:
  const gate::Services& services() const { return services_; }
  const gate::Caller& caller() const { return caller_; }

  /// A tool as tools/list shows it, from an Ability::summary(). It gains `site` if there is a choice of
  /// sites.
  static Object describe(const Object& summary, Object schema, bool open_world, bool several_sites);

  /// Removes `site` from a tool's arguments, and returns it.
  static std::string take_site(Object& arguments);

  /// The refusal for a WordPress user who may use no tool, if this is one.
  static std::optional<Object> denial(Call& call, const std::string& tool);

 private:
  const gate::Services& services_;
  gate::Caller caller_;
};

std::unique_ptr<CallerTools> three_tools(const gate::Services& services, gate::Caller caller);
std::unique_ptr<CallerTools> legacy_tools(const gate::Services& services, gate::Caller caller);

}  // namespace platen::gateway
