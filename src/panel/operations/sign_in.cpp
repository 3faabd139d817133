// Signing in and out, and the links that get a person back in.
#include "panel/operations/sign_in.h"

#include <fmt/format.h>

#include "access/rate_limit.h"
#include "gate/cookies.h"
#include "hosting/addresses.h"
#include "hosting/letters.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using access::Account;
using access::Ticket;

Reply with_cookie(const Call& call, Reply reply, Ticket ticket, const std::string& token) {
  reply.headers.add("Set-Cookie",
                    gate::cookie_for(call.request().headers, call.platform().settings, ticket, token));
  return reply;
}

Reply sign_in(Call& call) {
  const Account account = accounts_of(call).named(call.text("username")).value_or(Account());
  require_password(call, call.text("username"), account, 401);
  const Ticket ticket = account.has_second_factor ? Ticket::second_factor : Ticket::session;
  return with_cookie(call, {.body = Object{{"ok", true}, {"totpRequired", account.has_second_factor}}},
                     ticket, accounts_of(call).issue(ticket, account.id));
}

Reply give_second_factor(Call& call) {
  access::Accounts& accounts = accounts_of(call);
  const std::string token =
      gate::read_cookie(call.request().headers, call.platform().settings, Ticket::second_factor);
  const auto account = accounts.holder_of(Ticket::second_factor, token);
  if (!account) {
    throw Error(401, "No sign-in is waiting for a code.",
                "Give the password again: it counts for five minutes.");
  }
  if (!accounts.use_code(account->id, call.text("code"))) {
    throw Error(401, "That code is wrong, or has been used.", "Type the app's next one, or a recovery code.");
  }
  accounts.end(token);
  return with_cookie(call,
                     with_cookie(call, {.body = Object{{"ok", true}}}, Ticket::session,
                                 accounts.issue(Ticket::session, account->id)),
                     Ticket::second_factor, "");
}

Reply sign_out(Call& call) {
  accounts_of(call).end(session_token(call));
  return with_cookie(call, {}, Ticket::session, "");
}

Reply sign_out_everywhere(Call& call) {
  accounts_of(call).end_sessions(call.caller().account_id.value());
  return with_cookie(call, {}, Ticket::session, "");
}

Reply forget_password(Call& call) {
  const std::string login = lower(trim(call.text("login")));
  for (const Account& account : accounts_of(call).list()) {
    if (account.email.empty() || (login != lower(account.username) && login != lower(account.email))) {
      continue;
    }
    // A stranger must not be able to fill a mailbox, or to keep replacing the link that its owner is about to
    // open.
    if (accounts_of(call).has_fresh(Ticket::reset, account.id)) continue;
    hosting::send_letter(
        call.platform(), account.email, "Choose a new password for Platen",
        fmt::format("Someone asked for a new password for the account {}. If that was you, open this link "
                    "within 30 minutes:\n\n"
                    "{}/choose-password#{}\n\nIf not, do nothing. The password stays as it is.",
                    account.username, hosting::dashboard_url(call.platform()),
                    accounts_of(call).issue(Ticket::reset, account.id)));
  }
  return {.body = Object{{"ok", true}}};
}

Account holder_of_link(const Call& call, Ticket ticket) {
  if (auto account = accounts_of(call).holder_of(ticket, trim(call.text("token")))) {
    return std::move(*account);
  }
  throw Error(400, "This link has been used or has expired.", "Ask for a new one.");
}

Reply reset_password(Call& call) {
  const Account account = holder_of_link(call, Ticket::reset);
  const std::string hash = access::checked_password_hash(call.text("newPassword"));
  call.platform().database.transaction(
      [&] { accounts_of(call).set_password(holder_of_link(call, Ticket::reset).id, hash); });
  return {.body = Object{{"ok", true}, {"username", account.username}}};
}

Reply confirm_email(Call& call) {
  Account account;
  call.platform().database.transaction([&] {
    account = holder_of_link(call, Ticket::confirm_email);
    accounts_of(call).set_email(account.id, account.pending_email, "");
  });
  return {.body = Object{{"username", account.username}, {"email", account.pending_email}}};
}

Reply show_caller(Call& call) {
  const auto id = call.caller().account_id;
  return {.body = Object{{"user", id ? Json(describe_account(call, accounts_of(call).get(*id))) : Json()},
                         {"authVia", id ? "session" : "apiKey"}}};
}

}  // namespace

Object describe_account(const Call& call, const Account& account) {
  const auto address = [&](const std::string& email) {
    return or_null(email.empty() || call.has(Level::manage) ? email : "•••");
  };
  return {{"id", account.id},
          {"username", account.username},
          {"isOwner", account.is_owner},
          {"email", address(account.email)},
          {"pendingEmail", address(account.pending_email)},
          {"twoFactor", account.has_second_factor},
          {"createdAt", account.created_at},
          {"lastLoginAt", or_null(account.last_login_at)}};
}

std::string session_token(const Call& call) {
  return call.caller().account_id
             ? gate::read_cookie(call.request().headers, call.platform().settings, Ticket::session)
             : "";
}

void require_password(const Call& call, const std::string& username, const Account& account, int status) {
  // One address alone cannot lock an account's owner out. A guess is counted first, so that many at once gain
  // nothing.
  static access::RateLimit by_caller(10);
  static access::RateLimit by_name(30);
  const std::string name = lower(trim(username));
  if (!by_caller.take(call.caller().id) || !by_name.take(name)) {
    throw Error(429, "Too many passwords were wrong.", "Wait a minute.");
  }
  if (!account.has_password(call.text("password"))) {
    throw Error(status,
                status == 401 ? "The user name or the password is wrong." : "Your own password is wrong.");
  }
  by_caller.refund(call.caller().id);
  by_name.refund(name);
}

Declarations sign_in_operations() {
  return {
      {.endpoint = "POST /api/auth/login",
       .summary = "Open a session, as a cookie. With totpRequired, a code must follow.",
       .level = Level::read,
       .tool = Tool::none,
       .body =
           R"({"username": {"type": "string", "maxLength": 200}, "password": {"type": "string", "maxLength": 1000}})",
       .required = {"username", "password"},
       .returns = "{ok, totpRequired}",
       .is_public = true,
       .masked = false,
       .handler = sign_in},
      {.endpoint = "POST /api/auth/login/totp",
       .summary = "Give the app's code or a recovery code, within five minutes of the password.",
       .level = Level::read,
       .tool = Tool::none,
       .body = R"({"code": {"type": "string", "maxLength": 100}})",
       .required = {"code"},
       .returns = "{ok}",
       .is_public = true,
       .handler = give_second_factor},
      {.endpoint = "POST /api/auth/logout",
       .summary = "Close this session.",
       .level = Level::full,
       .tool = Tool::none,
       .returns = "Nothing",
       .status = 204,
       .handler = sign_out},
      {.endpoint = "POST /api/auth/logout-all",
       .summary = "Close all of your own sessions.",
       .level = Level::full,
       .tool = Tool::none,
       .returns = "Nothing",
       .status = 204,
       .session_only = true,
       .handler = sign_out_everywhere},
      {.endpoint = "POST /api/auth/forgot-password",
       .summary = "Mail a link that sets a new password, if an account has this name or address. It lasts 30 "
                  "minutes.",
       .level = Level::read,
       .tool = Tool::none,
       .body = R"({"login": {"type": "string", "maxLength": 254}})",
       .required = {"login"},
       .returns = "{ok}",
       .is_public = true,
       .per_minute = 10,
       .handler = forget_password},
      {.endpoint = "POST /api/auth/reset-password",
       .summary = "Set a password with the token of a link, and close the account's sessions. A second "
                  "factor stays.",
       .level = Level::read,
       .tool = Tool::none,
       .body =
           R"({"token": {"type": "string", "maxLength": 200}, "newPassword": {"type": "string", "maxLength": 1000}})",
       .required = {"token", "newPassword"},
       .returns = "{ok, username}",
       .is_public = true,
       .per_minute = 30,
       .handler = reset_password},
      {.endpoint = "POST /api/auth/confirm-email",
       .summary = "Confirm a recovery address with the token of its link, within 24 hours.",
       .level = Level::read,
       .tool = Tool::none,
       .body = R"({"token": {"type": "string", "maxLength": 200}})",
       .required = {"token"},
       .returns = "{username, email}",
       .is_public = true,
       .per_minute = 30,
       .handler = confirm_email},
      {.endpoint = "GET /api/auth/me",
       .summary = "Tell who is calling. For a key, user is null.",
       .level = Level::read,
       .tool = Tool::none,
       .returns = "{user, authVia: session or apiKey}",
       .handler = show_caller},
  };
}

}  // namespace platen::panel
