// Legacy mode: each ability is a tool of its own.
#include <future>

#include "base/log.h"
#include "gateway/caller_tools.h"
#include "gateway/portable_schema.h"
#include "gateway/result.h"

namespace platen::gateway {
namespace {

/// Clients refuse a whole list that has a longer name in it.
constexpr std::size_t max_name_length = 64;

class LegacyTools : public CallerTools {
 public:
  using CallerTools::CallerTools;

  Array list() const override {
    const auto sites = gate::sites_reached_by(caller(), services());
    std::vector<std::future<Array>> lists;
    lists.push_back(std::async(std::launch::deferred, [&] { return tools_of("", sites.size() > 1); }));
    for (const auto& site : sites) {
      lists.push_back(std::async(std::launch::async, [&] { return tools_of(site.slug, sites.size() > 1); }));
    }

    Array tools;
    Strings names;
    for (auto& list : lists) {
      for (Json& tool : list.get()) {
        if (contains(names, text_of(at(tool, "name")))) continue;
        names.push_back(text_of(at(tool, "name")));
        tools.push_back(std::move(tool));
      }
    }
    return tools;
  }

  std::optional<Object> call(const std::string& name, Object arguments,
                             const mcp::Context& context) const override {
    Call call(services(), caller(), take_site(arguments), context.cancelled);
    Answer answer;
    try {
      const SharedAbility ability = Catalog(call).get(name);
      if (auto denied = denial(call, name)) return denied;
      answer = ability->run(call, std::move(arguments));
    } catch (...) {
      answer = gate::answer_for_failure();
      if (answer.beside.contains("did_you_mean")) return std::nullopt;
    }
    if (answer.form != Answer::Form::refusal) return tool_result(std::move(answer), call);
    return mcp::error_result(answer.status == 403 ? "Access denied for tool: " + name
                                                  : text_of(answer.message));
  }

 private:
  /// With no slug, the tools that every site has.
  Array tools_of(const std::string& slug, bool several_sites) const {
    Array tools;
    try {
      Call call(services(), caller(), slug);
      const Catalog catalog(call);
      for (const auto& ability : slug.empty() ? catalog.common() : catalog.all(sites::Age::recent)) {
        if (ability->hyphen_name().size() > max_name_length) continue;
        tools.emplace_back(
            describe(ability->summary(), portable_schema(ability->input_schema(&call)), true, several_sites));
      }
    } catch (const Error& error) {
      log_warning("The tools of " + slug + "'s plugins are not listed: " + error.what());
    }
    return tools;
  }
};

}  // namespace

std::unique_ptr<CallerTools> legacy_tools(const gate::Services& services, gate::Caller caller) {
  return std::make_unique<LegacyTools>(services, std::move(caller));
}

}  // namespace platen::gateway
