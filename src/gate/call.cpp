#include "gate/call.h"

#include <fmt/format.h>

namespace platen::gate {

Call::Call(const Services& services, const Caller& caller, std::string slug, Cancelled cancelled)
    : services_(services),
      caller_(caller),
      slug_(std::move(slug)),
      cancelled_(std::move(cancelled)),
      reachable_(sites_reached_by(caller, services)) {}

sites::Connection& Call::site() {
  if (connection_) return *connection_;
  if (!has_site()) {
    throw Error(400,
                reachable_.empty() ? "No site is connected."
                                   : "The site argument is needed. " + sites::describe_choices(reachable_),
                reachable_.empty() ? sites::describe_choices(reachable_) : "Pass one of them as site.");
  }
  const sites::Site site = slug_.empty() ? reachable_.front() : sites::choose(reachable_, slug_);
  const auto credential = caller_.credential ? *caller_.credential : services_.sites.credential(site);
  connection_ = services_.connections.open(site, {credential, is_read_only(), cancelled_});
  return *connection_;
}

changes::Change& Call::change() {
  if (is_read_only()) {
    throw Refusal::no_permission(operation_,
                                 "This connection is Read only (level read), and writing needs level manage. "
                                 "Ask the site's owner for it.");
  }
  if (!change_) {
    options_.asks_first = caller_.asks_first;
    change_.emplace(site(), services_.journal, caller_.name, replace_all(operation_, "/", "-"), options_);
  }
  return *change_;
}

std::vector<sites::Site> sites_reached_by(const Caller& caller, const Services& services) {
  auto sites = services.sites.list();
  std::erase_if(sites, [&](const auto& site) { return !caller.reaches(site.id); });
  return sites;
}

Refusal Refusal::invalid_input(const std::string& operation, const std::string& reason) {
  return {400, fmt::format("Ability \"{}\" has invalid input. Reason: {}", operation, reason),
          "Correct it; blu-get-ability-schema gives the inputs."};
}

Refusal Refusal::no_permission(const std::string& operation, const std::string& hint) {
  return {403, fmt::format("Ability \"{}\" does not have necessary permission.", operation), hint};
}

}  // namespace platen::gate
