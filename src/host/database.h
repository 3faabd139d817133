// MariaDB: one server, reached only by its socket, with a user and a database for each site.
#pragma once

#include "host/supervisor.h"

namespace platen::host {

/// Makes the server's files the first time.
Service define_database(const Machine& machine, const Cancelled& cancelled);
Path database_socket(const Machine& machine);

/// The name of a site's user in MariaDB.
std::string database_user_of(const SiteFolder& site);

/// Writes the site's database as SQL, as it was at one moment.
void dump_database(const Machine& machine, const SiteFolder& site, const std::string& name, const Path& file,
                   const Cancelled& cancelled);
/// The same as output, without the tables `skipped`.
void dump_database(const Machine& machine, const SiteFolder& site, const std::string& name,
                   const Strings& skipped, const Streams& streams);

/// For each table, a text that changes when its rows or its definition do. That of a view is new each time.
Object fingerprint_tables(const Machine& machine, const SiteFolder& site, const std::string& name,
                          const Cancelled& cancelled);
void drop_tables(const Machine& machine, const SiteFolder& site, const std::string& name,
                 const Strings& tables);

/// Runs SQL with the rights of the site's user, so that it reaches nothing else.
void load_database(const Machine& machine, const SiteFolder& site, const std::string& name,
                   const Streams& streams);

/// Loads a dump into a database of its own, which it then destroys. Returns the names of the tables.
Strings try_dump(const Machine& machine, const Path& file, const Cancelled& cancelled);
std::int64_t database_bytes(const Machine& machine, const std::string& name);

Strings tables_of(const Machine& machine, const std::string& name);
/// The text of a client.cnf.
std::string client_config(const std::string& user, const std::string& password);

}  // namespace platen::host
