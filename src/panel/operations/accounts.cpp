// The people who may use the dashboard. Any of them may look after the others, but not after the owner.
#include <fmt/format.h>

#include "access/totp.h"
#include "base/pattern.h"
#include "hosting/addresses.h"
#include "hosting/letters.h"
#include "hosting/mail/delivery.h"
#include "panel/operations/all.h"
#include "panel/operations/sign_in.h"

namespace platen::panel {
namespace {

using access::Account;

Account account_of(const Call& call) {
  return accounts_of(call).get(call.number("id").value());
}

enum class Whose : std::uint8_t { own, any };

/// The account of the path, once the caller has given their own password, if the endpoint takes that.
Account to_change(const Call& call, Whose whose) {
  Account account = account_of(call);
  const Account caller = accounts_of(call).get(call.caller().account_id.value());
  if (account.id != caller.id && (account.is_owner || whose == Whose::own)) {
    throw Error(403, fmt::format("Only {} can change that.", account.username));
  }
  if (call.body().contains("password")) require_password(call, caller.username, caller, 403);
  return account;
}

Reply list_accounts(Call& call) {
  return {.body = Object{{"items", array_from(accounts_of(call).list(), [&](const Account& one) {
                            return describe_account(call, one);
                          })}}};
}

Reply create_account(Call& call) {
  if (accounts_of(call).list().empty()) {
    throw Error(409, "There is no owner yet.", "Make that account first, with `platen account create NAME`.");
  }
  return {.body =
              describe_account(call, accounts_of(call).create(call.text("username"), call.text("password")))};
}

Reply remove_account(Call& call) {
  const Account account = account_of(call);
  if (account.is_owner) throw Error(403, "The owner's account cannot be removed.");
  if (account.id == call.caller().account_id) {
    throw Error(403, "You cannot remove your own account.", "Ask another administrator.");
  }
  accounts_of(call).remove(account.id);
  return {};
}

Reply rename(Call& call) {
  accounts_of(call).rename(to_change(call, Whose::any).id, call.text("username"));
  return {};
}

Reply propose_email(Call& call) {
  static const Pattern shape(R"((?-i)\w[\w.+'=-]*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+)");
  const Account account = to_change(call, Whose::any);
  const std::string email = trim(call.text("email"));
  if (!shape.matches(email)) throw Error(400, "email is not an address such as ana@example.com.");
  if (!hosting::can_send_mail(call.platform(), hosting::first_server)) {
    throw Error(409, "The address cannot be confirmed, as the panel has no way to send mail.",
                "Set a mail provider in the settings first.");
  }
  accounts_of(call).set_email(account.id, account.email, email);
  hosting::send_letter(call.platform(), email, "Confirm your address for Platen",
                       fmt::format("To get password resets for the account {} at this address, open this "
                                   "link within 24 hours:\n\n{}/confirm-email#{}",
                                   account.username, hosting::dashboard_url(call.platform()),
                                   accounts_of(call).issue(access::Ticket::confirm_email, account.id)));
  return {};
}

Reply clear_email(Call& call) {
  accounts_of(call).set_email(to_change(call, Whose::any).id, "", "");
  return {};
}

Reply change_password(Call& call) {
  const Account account = to_change(call, Whose::any);
  accounts_of(call).set_password(account.id, access::checked_password_hash(call.text("newPassword")),
                                 session_token(call));
  return {};
}

Reply begin_second_factor(Call& call) {
  const Account account = to_change(call, Whose::own);
  const std::string secret = accounts_of(call).begin_second_factor(account.id);
  const std::string url = access::otpauth_url(secret, account.username);
  return {.body = Object{{"secret", secret}, {"otpauthUrl", url}, {"qrDataUrl", access::qr_image(url)}}};
}

Reply enable_second_factor(Call& call) {
  const Account account = to_change(call, Whose::own);
  const Strings codes = accounts_of(call).enable_second_factor(account.id, call.text("code"));
  accounts_of(call).end_sessions(account.id, session_token(call));
  return {.body = Object{{"recoveryCodes", array_of(codes)}}};
}

Reply replace_recovery_codes(Call& call) {
  const Account account = to_change(call, Whose::own);
  if (!account.has_second_factor) throw Error(409, "The account has no second factor.", "Set one up first.");
  return {.body = Object{{"recoveryCodes", array_of(accounts_of(call).replace_recovery_codes(account.id))}}};
}

Reply disable_second_factor(Call& call) {
  accounts_of(call).disable_second_factor(to_change(call, Whose::any).id);
  return {};
}

/// An endpoint that takes a session, the caller's own password, and maybe one more field.
Declaration guarded(const char* endpoint, const char* summary, Reply (*handler)(Call&),
                    const std::string& field = "", const std::string& returns = "") {
  Object inputs{{"password", Object{{"type", "string"}, {"maxLength", 1000}, {"description", "Your own."}}}};
  if (!field.empty()) {
    inputs[field] = Object{{"type", "string"}, {"maxLength", field == "email" ? 254 : 1000}};
  }
  return {.endpoint = endpoint,
          .summary = summary,
          .level = Level::full,
          .tool = Tool::none,
          .body = dump(inputs),
          .required = keys_of(inputs),
          .returns = returns.empty() ? "Nothing" : returns,
          .status = returns.empty() ? 204 : 200,
          .session_only = true,
          .handler = handler};
}

}  // namespace

Declarations account_operations() {
  return {
      {.endpoint = "GET /api/users",
       .summary = "List the accounts of the dashboard.",
       .level = Level::read,
       .tool = Tool::none,
       .returns = "{items, total}",
       .list = "items",
       .whole_panel = true,
       .handler = list_accounts},
      {.endpoint = "POST /api/users",
       .summary = "Make an account. Each has the level Full.",
       .level = Level::full,
       .tool = Tool::none,
       .body = R"({"username": {"type": "string"},
                   "password": {"type": "string", "maxLength": 1000, "description": "Of 10 characters or more."}})",
       .required = {"username", "password"},
       .returns = "The account",
       .status = 201,
       .whole_panel = true,
       .asks = true,
       .handler = create_account},
      {.endpoint = "GET /api/users/:id",
       .summary = "Show an account.",
       .level = Level::read,
       .tool = Tool::none,
       .returns = "{id, username, isOwner, email, pendingEmail, twoFactor, createdAt, lastLoginAt}",
       .whole_panel = true,
       .handler = [](Call& call) { return Reply{.body = describe_account(call, account_of(call))}; }},
      {.endpoint = "DELETE /api/users/:id",
       .summary = "Remove an account, but not the owner's or your own. Its keys and connections stay.",
       .level = Level::full,
       .tool = Tool::none,
       .returns = "Nothing",
       .status = 204,
       .whole_panel = true,
       .asks = true,
       .handler = remove_account},
      guarded("PUT /api/users/:id/username", "Change a user name.", rename, "username"),
      guarded("PUT /api/users/:id/email", "Propose a recovery address, which gets a link to confirm it.",
              propose_email, "email"),
      guarded("DELETE /api/users/:id/email", "Clear the recovery address.", clear_email),
      guarded("PUT /api/users/:id/password", "Change a password, and close the account's other sessions.",
              change_password, "newPassword"),
      guarded("POST /api/users/:id/totp/setup", "Begin to give your account a second factor.",
              begin_second_factor, "", "{secret, otpauthUrl, qrDataUrl}"),
      {.endpoint = "POST /api/users/:id/totp/enable",
       .summary = "Switch your second factor on with a code of the app, and close your other sessions.",
       .level = Level::full,
       .tool = Tool::none,
       .body = R"({"code": {"type": "string", "maxLength": 100}})",
       .required = {"code"},
       .returns = "{recoveryCodes}",
       .session_only = true,
       .handler = enable_second_factor},
      guarded("POST /api/users/:id/totp/recovery-codes", "Replace your ten recovery codes.",
              replace_recovery_codes, "", "{recoveryCodes}"),
      guarded("DELETE /api/users/:id/totp", "Switch a second factor off.", disable_second_factor),
  };
}

}  // namespace platen::panel
