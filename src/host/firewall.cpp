#include "host/firewall.h"

#include <fmt/format.h>

#include "base/process.h"

namespace platen::host {
namespace {

/// The end of the range that the sites' user numbers are from.
constexpr uid_t last_user = 1'999'999'999;

bool nft(const std::string& script) {
  return is_root() && is_installed("nft") && run_command({{"nft", script}}, {}) == 0;
}

/// Each installation has its own, so that one can stop while another runs.
std::string table_of(const Machine& machine) {
  return "table inet " + machine.name();
}

}  // namespace

bool close_mail_port(const Machine& machine) {
  return nft("list " + table_of(machine)) ||
         nft(fmt::format("add {} {{ chain sites {{ type filter hook output priority filter; "
                         "meta skuid {}-{} tcp dport 25 reject with tcp reset; }}; }}",
                         table_of(machine), first_user + 1, last_user));
}

void open_mail_port(const Machine& machine) {
  nft("delete " + table_of(machine));
}

}  // namespace platen::host
