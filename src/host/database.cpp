#include "host/database.h"

#include <boost/algorithm/hex.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/pattern.h"
#include "base/secrets.h"
#include "host/actions.h"
#include "host/assets.h"
#include "host/sandbox.h"
#include "host/scratch.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

/// Names and passwords are Platen's own, and need no quoting in SQL.
std::string plain(const std::string& text) {
  static const Pattern word(R"([\w-]+)");
  if (!word.matches(text)) {
    throw Error(400, "The request to the host has a malformed database name or password.");
  }
  return text;
}

/// The clients take this option only as their first.
constexpr const char* as_client = "--defaults-file=/etc/platen/client.cnf";

/// Runs one of MariaDB's clients as the user whose client.cnf is in `etc`.
Command client(const Machine& machine, uid_t user, const Path& etc, const Strings& words) {
  return Sandbox(user)
      .show(etc, "/etc/platen")
      .show(database_socket(machine).parent_path(), "/run/mysqld")
      .command({words});
}

std::string as_name(const std::string& table) {
  return "`" + replace_all(table, "`", "``") + "`";
}

/// Runs SQL as the site's user, and gives a line for each row.
Strings ask(const Machine& machine, const SiteFolder& site, const std::string& name, const std::string& sql,
            const Cancelled& cancelled) {
  return split(output_of("read the database",
                         client(machine, site.user, site.etc(),
                                {"mariadb", as_client, "--skip-column-names", "--binary-mode",
                                 "--default-character-set=utf8mb4", plain(name)}),
                         {.input = source_of(sql), .cancelled = cancelled}),
               "\n");
}

void administer(const Machine& machine, const std::string& sql) {
  run_or_throw("change the database",
               client(machine, database_user, machine.home_of("mariadb") / "etc", {"mariadb", as_client}),
               {.input = source_of("SET lock_wait_timeout = 60; " + sql)});
}

void admit(const Machine& machine, const std::string& database, const std::string& user,
           const std::string& password) {
  administer(
      machine,
      fmt::format(
          "CREATE DATABASE IF NOT EXISTS `{0}`; CREATE USER IF NOT EXISTS {1}@localhost IDENTIFIED BY '{2}';"
          "ALTER USER {1}@localhost IDENTIFIED BY '{2}'; GRANT ALL ON `{0}`.* TO {1}@localhost;",
          plain(database), user, plain(password)));
}

void destroy(const Machine& machine, const std::string& database, const std::string& user) {
  administer(machine,
             fmt::format("DROP USER IF EXISTS {1}@localhost; KILL USER {1}; DROP DATABASE IF EXISTS `{0}`;",
                         plain(database), user));
}

void load(const Machine& machine, uid_t user, const Path& etc, const std::string& name,
          const Streams& streams) {
  run_or_throw("load the database",
               client(machine, user, etc,
                      {"bash", "-o", "pipefail", "-c", R"(LC_ALL=C sed -E "$0" | "$@")",
                       assets().at("dump-edits.sed"), "mariadb", as_client, "--binary-mode",
                       "--max-allowed-packet=1G", "--default-character-set=utf8mb4", plain(name)}),
               streams);
}

/// Takes {database}, which it makes if that is missing, and {password}, which it gives the site's user.
Json grant(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  admit(machine, text_of(at(arguments, "database")), database_user_of(SiteFolder(machine, arguments)),
        text_of(at(arguments, "password")));
  return nullptr;
}

/// Takes {database} away from the site's user; with {drop}, it also destroys it.
Json revoke(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const std::string name = plain(text_of(at(arguments, "database")));
  administer(machine,
             fmt::format("DELETE FROM mysql.db WHERE Db = '{0}'; FLUSH PRIVILEGES;", name) +
                 (is_true(at(arguments, "drop")) ? fmt::format("DROP DATABASE IF EXISTS `{}`;", name) : ""));
  return nullptr;
}

/// Destroys the site's user and its {database}.
Json remove(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  destroy(machine, text_of(at(arguments, "database")), database_user_of(SiteFolder(machine, arguments)));
  return nullptr;
}

Sandbox server_sandbox(const Path& home, const Path& data) {
  return Sandbox(database_user)
      .show(home / "etc", "/etc/platen")
      .share(data, "/data")
      .share(home / "tmp", "/tmp")
      .share(home / "run", "/run/mysqld");
}

}  // namespace

Service define_database(const Machine& machine, const Cancelled& cancelled) {
  const Path home = machine.home_of("mariadb");
  for (const char* name : {"run", "tmp"}) make_folder(home / name, database_user);
  write_file(home / "etc/server.cnf", assets().at("mariadb.cnf"));

  // Without root every site is the same user to the system, so the administrator too needs a password.
  create_private_file(home / "password", random_token());
  const std::string password = plain(read_file(home / "password", megabyte));
  write_file(home / "etc/client.cnf", client_config("root", password), 0600, database_user);
  write_file(
      home / "etc/start.sql",
      fmt::format(
          "DELETE FROM mysql.global_priv WHERE User IN ('root', '') AND (Host <> 'localhost' OR User = '');\n"
          "FLUSH PRIVILEGES;\nALTER USER root@localhost IDENTIFIED BY '{}';\n",
          password),
      0600, database_user);

  if (!fs::exists(home / "data")) {
    const Path draft = home / "data.new";
    remove_tree(draft);
    make_folder(draft, database_user);
    run_or_throw(
        "set up MariaDB",
        server_sandbox(home, draft)
            .command({{"mariadb-install-db", "--defaults-file=/etc/platen/server.cnf", "--skip-test-db",
                       "--skip-name-resolve", "--auth-root-authentication-method=normal"}}),
        {.cancelled = cancelled});
    fs::rename(draft, home / "data");
  }
  Service service(machine, "mariadb");
  service.define(server_sandbox(home, home / "data")
                     .command({{"mariadbd", "--defaults-file=/etc/platen/server.cnf",
                                "--init-file=/etc/platen/start.sql"}}),
                 "TERM");
  return service;
}

Path database_socket(const Machine& machine) {
  return machine.home_of("mariadb") / "run/mysqld.sock";
}

std::string database_user_of(const SiteFolder& site) {
  return fmt::format("site{}", site.user - first_user);
}

void dump_database(const Machine& machine, const SiteFolder& site, const std::string& name, const Path& file,
                   const Cancelled& cancelled) {
  const Descriptor dumped(file, O_WRONLY | O_CREAT | O_TRUNC);
  dump_database(machine, site, name, {},
                {.output = [&](std::string_view piece) { dumped.write_all(piece); }, .cancelled = cancelled});
}

void dump_database(const Machine& machine, const SiteFolder& site, const std::string& name,
                   const Strings& skipped, const Streams& streams) {
  // A transaction holds only InnoDB tables still. Any other kind needs a lock, which writers wait for.
  const bool all_innodb = ask(machine, site, name,
                              "SELECT count(*) FROM information_schema.tables WHERE table_schema = "
                              "database() AND engine <> 'InnoDB'",
                              streams.cancelled) == Strings{"0"};
  Strings words{"mariadb-dump",
                as_client,
                all_innodb ? "--single-transaction" : "--lock-tables",
                "--routines",
                "--events",
                "--hex-blob",
                "--skip-dump-date",
                "--default-character-set=utf8mb4",
                "--max-allowed-packet=1G",
                name};
  for (const auto& table : skipped) words.push_back(fmt::format("--ignore-table={}.{}", name, table));
  run_or_throw("dump the database", client(machine, site.user, site.etc(), words), streams);
}

Object fingerprint_tables(const Machine& machine, const SiteFolder& site, const std::string& name,
                          const Cancelled& cancelled) {
  Object fingerprints;
  Strings tables;
  std::string sql;
  for (const auto& row :
       ask(machine, site, name,
           "SELECT hex(table_name), table_type = 'BASE TABLE', (SELECT sum(crc32(concat(trigger_name, "
           "action_statement))) FROM information_schema.triggers WHERE trigger_schema = database() AND "
           "event_object_table = table_name) FROM information_schema.tables WHERE table_schema = database()",
           cancelled)) {
    const Strings fields = split(row, "\t");
    const std::string table = boost::algorithm::unhex(fields.at(0));
    fingerprints[table] = fields.at(1) == "1" ? fields.at(2) : random_uuid();
    if (fields.at(1) != "1") continue;
    tables.push_back(table);
    sql += fmt::format("CHECKSUM TABLE {0}; SHOW CREATE TABLE {0};", as_name(table));
  }
  const Strings lines = ask(machine, site, name, sql, cancelled);
  for (std::size_t index = 0; index < tables.size(); ++index) {
    Json& fingerprint = fingerprints[tables[index]];
    fingerprint = hash_of(text_of(fingerprint) + lines.at(2 * index) + lines.at((2 * index) + 1));
  }
  return fingerprints;
}

void drop_tables(const Machine& machine, const SiteFolder& site, const std::string& name,
                 const Strings& tables) {
  std::string sql = "SET foreign_key_checks = 0;";
  for (const auto& table : tables)
    sql += fmt::format("DROP TABLE IF EXISTS {0}; DROP VIEW IF EXISTS {0};", as_name(table));
  if (!tables.empty()) ask(machine, site, name, sql, {});
}

void load_database(const Machine& machine, const SiteFolder& site, const std::string& name,
                   const Streams& streams) {
  load(machine, site.user, site.etc(), name, streams);
}

Strings tables_of(const Machine& machine, const std::string& name) {
  return split(
      output_of("read the database",
                client(machine, database_user, machine.home_of("mariadb") / "etc",
                       {"mariadb", as_client, "--skip-column-names", "--execute=SHOW TABLES", plain(name)})),
      "\n");
}

Strings try_dump(const Machine& machine, const Path& file, const Cancelled& cancelled) {
  const std::string name = "drill";
  const std::string password = random_token();
  const Descriptor alone = lock_file(machine.folder / "drill.lock", LOCK_EX);
  const Scratch scratch(machine);
  write_file(scratch.path() / "client.cnf", client_config(name, password), 0600, drill_user);
  destroy(machine, name, name);  // What a drill that was killed has left.
  admit(machine, name, name, password);
  try {
    load(machine, drill_user, scratch.path(), name, {.input = file_source(file), .cancelled = cancelled});
  } catch (const Error&) {
    destroy(machine, name, name);
    throw;
  }
  Strings tables = tables_of(machine, name);
  destroy(machine, name, name);
  return tables;
}

std::int64_t database_bytes(const Machine& machine, const std::string& name) {
  return tree_bytes(machine.home_of("mariadb") / "data" / plain(name));
}

std::string client_config(const std::string& user, const std::string& password) {
  return fmt::format("[client]\nuser = {}\npassword = {}\n", user, password);
}

void add_database_actions(Actions& actions) {
  actions["database.grant"] = grant;
  actions["database.revoke"] = revoke;
  actions["database.remove"] = remove;
}

}  // namespace platen::host
