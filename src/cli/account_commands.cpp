// Accounts of the dashboard. No password is typed here: each command prints a link at which one is chosen.
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "hosting/addresses.h"

namespace platen::cli {
namespace {

int print_link(App& app, const Arguments& arguments, const access::Account& account) {
  const std::string link = fmt::format("{}/choose-password#{}", hosting::dashboard_url(app.platform),
                                       app.accounts.issue(access::Ticket::reset, account.id));
  if (arguments.json) {
    print_json(Object{{"username", account.username}, {"isOwner", account.is_owner}, {"url", link}});
  } else {
    print(link);
    say(
        fmt::format("With `platen serve` running, open this link to choose a password for {}. It works once, "
                    "for 30 minutes.",
                    account.username));
  }
  return 0;
}

}  // namespace

int create_account(App& app, const Arguments& arguments) {
  return print_link(app, arguments, app.accounts.create(arguments.name, std::nullopt));
}

int reset_account(App& app, const Arguments& arguments) {
  const auto account = app.accounts.named(arguments.name);
  if (!account) {
    throw Error(404, fmt::format("There is no account \"{}\".", shorten(arguments.name, 64)),
                "`platen account list` shows the names.");
  }
  if (arguments.second_factor) app.accounts.disable_second_factor(account->id);
  return print_link(app, arguments, *account);
}

int list_accounts(App& app, const Arguments& arguments) {
  Array described;
  std::vector<Strings> rows{{"NAME", "ROLE", "SECOND FACTOR", "LAST SIGN-IN"}};
  for (const auto& account : app.accounts.list()) {
    described.emplace_back(Object{{"username", account.username},
                                  {"isOwner", account.is_owner},
                                  {"twoFactor", account.has_second_factor}});
    rows.push_back({account.username, account.is_owner ? "owner" : "administrator",
                    account.has_second_factor ? "on" : "off",
                    account.last_login_at ? format_time(*account.last_login_at) : "never"});
  }
  if (arguments.json) {
    print_json(described);
  } else if (described.empty()) {
    say("There are no accounts. Make the owner's with `platen account create NAME`.");
  } else {
    print_table(rows);
  }
  return 0;
}

}  // namespace platen::cli
