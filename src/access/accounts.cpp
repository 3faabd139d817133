#include "access/accounts.h"

#include <fmt/format.h>

#include <array>

#include "access/totp.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/pattern.h"
#include "base/secrets.h"
#include "base/text.h"

namespace platen::access {
namespace {

using namespace std::chrono_literals;
using store::number_in;
using store::text_in;

constexpr std::size_t shortest_password = 10;
constexpr std::size_t recovery_codes = 10;
constexpr std::int64_t free_guesses = 5;
constexpr auto pause_after_guesses = 15min;

const char* name_of(Ticket ticket) {
  return std::array{"session", "second-factor", "reset", "confirm-email"}.at(
      static_cast<std::size_t>(ticket));
}

Account account_from(const store::Row& row) {
  return {.id = number_in(row, "id"),
          .username = text_in(row, "username"),
          .is_owner = number_in(row, "is_owner") != 0,
          .email = text_in(row, "email"),
          .pending_email = text_in(row, "pending_email"),
          .password_hash = text_in(row, "password_hash"),
          .has_second_factor = !at(row, "recovery_hashes").is_null(),
          .created_at = number_in(row, "created_at"),
          .last_login_at = integer_of(at(row, "last_login_at"))};
}

std::optional<Account> first_of(const std::vector<store::Row>& rows) {
  return rows.empty() ? std::nullopt : std::optional(account_from(rows.front()));
}

/// Apps and printouts group a code's characters.
std::string bare(const std::string& code) {
  return lower(join(split(code, " -"), ""));
}

}  // namespace

std::string checked_password_hash(const std::string& password) {
  if (count_characters(password) < shortest_password) {
    throw Error(400, fmt::format("A password needs {} characters or more.", shortest_password));
  }
  return hash_password(password);
}

bool Account::has_password(const std::string& password) const {
  if (!password_hash.empty()) return is_password(password, password_hash);
  hash_password(password);
  return false;
}

std::chrono::seconds lifetime_of(Ticket ticket) {
  return std::array<std::chrono::seconds, 4>{14 * 24h, 5min, 30min, 24h}.at(static_cast<std::size_t>(ticket));
}

std::vector<Account> Accounts::list() {
  std::vector<Account> all;
  for (const auto& row : database_.run("SELECT * FROM accounts ORDER BY id")) {
    all.push_back(account_from(row));
  }
  return all;
}

Account Accounts::get(std::int64_t id) {
  if (auto found = first_of(database_.run("SELECT * FROM accounts WHERE id = $1", {id}))) return *found;
  throw Error(404, fmt::format("There is no account {}.", id), "GET /api/users lists them.");
}

std::optional<Account> Accounts::named(const std::string& username) {
  return first_of(
      database_.run("SELECT * FROM accounts WHERE lower(username) = lower($1)", {trim(username)}));
}

void Accounts::require_free(const std::string& username, std::int64_t own_id) {
  static const Pattern shape(R"((?-i)\w[\w.@+-]{1,63})");
  if (!shape.matches(username)) {
    throw Error(400,
                "A user name is 2 to 64 letters, digits and any of . @ + _ -, without spaces or accents.");
  }
  if (const auto other = named(username); other && other->id != own_id) {
    throw Error(409, fmt::format("There is already an account named {}.", other->username),
                "Choose another name.");
  }
}

Account Accounts::create(const std::string& username, const std::optional<std::string>& password) {
  const std::string hash = password ? checked_password_hash(*password) : "";
  Account account;
  database_.transaction([&] {
    require_free(trim(username), 0);
    account = *first_of(database_.run(
        "INSERT INTO accounts (username, password_hash, created_at, is_owner) "
        "VALUES ($1, $2, $3, CASE WHEN EXISTS (SELECT 1 FROM accounts) THEN 0 ELSE 1 END) RETURNING *",
        {trim(username), hash, now()}));
  });
  return account;
}

void Accounts::remove(std::int64_t id) {
  database_.transaction([&] { database_.run("DELETE FROM accounts WHERE id = $1", {id}); });
}

void Accounts::rename(std::int64_t id, const std::string& username) {
  database_.transaction([&] {
    require_free(trim(username), id);
    database_.run("UPDATE accounts SET username = $2 WHERE id = $1", {id, trim(username)});
  });
}

void Accounts::set_password(std::int64_t id, const std::string& hash, const std::string& spared) {
  database_.transaction([&] {
    database_.run("UPDATE accounts SET password_hash = $2, pending_email = '' WHERE id = $1", {id, hash});
    database_.run("DELETE FROM tickets WHERE account_id = $1 AND hash <> $2", {id, hash_of(spared)});
  });
}

void Accounts::set_email(std::int64_t id, const std::string& email, const std::string& pending_email) {
  database_.transaction([&] {
    database_.run("UPDATE accounts SET email = $2, pending_email = $3 WHERE id = $1",
                  {id, email, pending_email});
    database_.run("DELETE FROM tickets WHERE account_id = $1 AND kind IN ($2, $3)",
                  {id, name_of(Ticket::reset), name_of(Ticket::confirm_email)});
  });
}

std::string Accounts::issue(Ticket ticket, std::int64_t id) {
  std::string token = random_token();
  const bool is_session = ticket == Ticket::session;
  database_.transaction([&] {
    database_.run("DELETE FROM tickets WHERE expires_at <= $1 OR (account_id = $2 AND kind = $3)",
                  {now(), id, is_session ? "" : name_of(ticket)});
    database_.run("INSERT INTO tickets VALUES ($1, $2, $3, $4)",
                  {hash_of(token), name_of(ticket), id, now() + millis(lifetime_of(ticket))});
    if (is_session) database_.run("UPDATE accounts SET last_login_at = $2 WHERE id = $1", {id, now()});
  });
  return token;
}

std::optional<Account> Accounts::holder_of(Ticket ticket, const std::string& token) {
  return first_of(
      database_.run("SELECT accounts.* FROM tickets JOIN accounts ON id = account_id WHERE hash = $1 AND "
                    "kind = $2 AND expires_at > $3",
                    {hash_of(token), name_of(ticket), now()}));
}

bool Accounts::has_fresh(Ticket ticket, std::int64_t id) {
  return database_
      .number("SELECT 1 FROM tickets WHERE account_id = $1 AND kind = $2 AND expires_at > $3",
              {id, name_of(ticket), now() + millis(lifetime_of(ticket) - 5min)})
      .has_value();
}

void Accounts::end(const std::string& token) {
  database_.run("DELETE FROM tickets WHERE hash = $1", {hash_of(token)});
}

void Accounts::end_sessions(std::int64_t id, const std::string& spared) {
  database_.transaction([&] {
    database_.run("DELETE FROM tickets WHERE account_id = $1 AND kind IN ($2, $3) AND hash <> $4",
                  {id, name_of(Ticket::session), name_of(Ticket::second_factor), hash_of(spared)});
  });
}

std::string Accounts::begin_second_factor(std::int64_t id) {
  std::string secret = new_totp_secret();
  if (!database_.number("UPDATE accounts SET sealed_totp = $2, totp_step = 0 WHERE id = $1 AND "
                        "recovery_hashes IS NULL RETURNING 1",
                        {id, secrets_.seal(secret)})) {
    throw Error(409, "The account has a second factor already.", "Switch that off first.");
  }
  return secret;
}

Strings Accounts::enable_second_factor(std::int64_t id, const std::string& code) {
  Strings codes;
  database_.transaction([&] {
    const auto rows = database_.run(
        "SELECT * FROM accounts WHERE id = $1 AND sealed_totp <> '' AND recovery_hashes IS NULL", {id});
    if (rows.empty()) throw Error(409, "No second factor is being set up.", "Begin with totp/setup.");
    if (!take_code(rows.front(), code)) {
      throw Error(400, "That is not the app's code.",
                  "Type the one that it shows now, and check the phone's clock.");
    }
    codes = replace_recovery_codes(id);
  });
  return codes;
}

Strings Accounts::replace_recovery_codes(std::int64_t id) {
  Strings codes;
  Strings hashes;
  while (codes.size() < recovery_codes) {
    const std::string random = hash_of(random_token());
    codes.push_back(
        join({random.substr(0, 5), random.substr(5, 5), random.substr(10, 5), random.substr(15, 5)}, "-"));
    hashes.push_back(hash_of(bare(codes.back())));
  }
  database_.run("UPDATE accounts SET recovery_hashes = $2 WHERE id = $1", {id, dump(array_of(hashes))});
  return codes;
}

void Accounts::disable_second_factor(std::int64_t id) {
  database_.run("UPDATE accounts SET sealed_totp = '', recovery_hashes = NULL, wrong_codes = 0 WHERE id = $1",
                {id});
}

bool Accounts::take_code(const store::Row& row, const std::string& typed) {
  const std::int64_t id = number_in(row, "id");
  const auto secret = secrets_.open(text_in(row, "sealed_totp"));
  if (const auto step = secret ? totp_step(*secret, bare(typed), now()) : std::nullopt;
      step > number_in(row, "totp_step")) {
    database_.run("UPDATE accounts SET totp_step = $2 WHERE id = $1", {id, step});
    return true;
  }
  Strings hashes = texts_of(store::json_in(row, "recovery_hashes"));
  if (std::erase(hashes, hash_of(bare(typed))) == 0) return false;
  database_.run("UPDATE accounts SET recovery_hashes = $2 WHERE id = $1", {id, dump(array_of(hashes))});
  return true;
}

bool Accounts::use_code(std::int64_t id, const std::string& code) {
  bool is_right = false;
  database_.transaction([&] {
    const store::Row row = database_.run("SELECT * FROM accounts WHERE id = $1", {id}).at(0);
    if (number_in(row, "wrong_codes") >= free_guesses &&
        number_in(row, "code_tried_at") > now() - millis(pause_after_guesses)) {
      throw Error(429, "Too many codes for this account were wrong.",
                  "Wait 15 minutes, or use `platen account reset NAME --second-factor`.");
    }
    is_right = take_code(row, code);
    database_.run("UPDATE accounts SET wrong_codes = $2, code_tried_at = $3 WHERE id = $1",
                  {id, is_right ? 0 : number_in(row, "wrong_codes") + 1, now()});
  });
  return is_right;
}

}  // namespace platen::access
