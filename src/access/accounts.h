#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/secrets.h"
#include "base/text.h"
#include "store/database.h"

namespace platen::access {

/// A person who may use the dashboard.
struct Account {
  std::int64_t id = 0;
  std::string username;
  bool is_owner = false;
  std::string email;
  std::string pending_email;
  std::string password_hash;  ///< Empty until a password is chosen.
  bool has_second_factor = false;
  Millis created_at = 0;
  std::optional<Millis> last_login_at;

  /// Takes as long for an account that has none.
  bool has_password(const std::string& password) const;
};

/// Throws a 400 Error for a password that is too short.
std::string checked_password_hash(const std::string& password);

/// What a random token lets its holder do. Each kind lasts a time of its own.
enum class Ticket : std::uint8_t { session, second_factor, reset, confirm_email };
std::chrono::seconds lifetime_of(Ticket ticket);

/// The accounts, and their tickets, of which only hashes are stored.
class Accounts {
 public:
  Accounts(store::Database& database, const SecretBox& secrets) : database_(database), secrets_(secrets) {}

  std::vector<Account> list();
  /// Throws a 404 Error.
  Account get(std::int64_t id);
  /// Whatever its case.
  std::optional<Account> named(const std::string& username);

  /// The first is the owner. Without a password, nobody can sign in to it until a reset.
  Account create(const std::string& username, const std::optional<std::string>& password);
  void remove(std::int64_t id);
  void rename(std::int64_t id, const std::string& username);
  /// Takes a checked_password_hash(), and ends all of the account's tickets but the session `spared`.
  void set_password(std::int64_t id, const std::string& hash, const std::string& spared = {});
  /// Ends the links that were sent to its earlier addresses.
  void set_email(std::int64_t id, const std::string& email, const std::string& pending_email);

  /// Of any kind but a session, it takes the place of the account's earlier one.
  std::string issue(Ticket ticket, std::int64_t id);
  std::optional<Account> holder_of(Ticket ticket, const std::string& token);
  /// Whether the account got one in the last five minutes.
  bool has_fresh(Ticket ticket, std::int64_t id);
  void end(const std::string& token);
  void end_sessions(std::int64_t id, const std::string& spared = {});

  /// Returns the secret, which counts once enable_second_factor() has had a code of it.
  std::string begin_second_factor(std::int64_t id);
  /// Returns the recovery codes. Throws a 400 Error for a wrong code.
  Strings enable_second_factor(std::int64_t id, const std::string& code);
  Strings replace_recovery_codes(std::int64_t id);
  void disable_second_factor(std::int64_t id);
  /// Whether this is a code of the app or a recovery code. Neither works twice. Throws a 429 Error after many
  /// that were not.
  bool use_code(std::int64_t id, const std::string& code);

 private:
  void require_free(const std::string& username, std::int64_t own_id);
  bool take_code(const store::Row& row, const std::string& typed);

  store::Database& database_;
  const SecretBox& secrets_;
};

}  // namespace platen::access
