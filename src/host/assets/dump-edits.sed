# Makes a dump loadable by a user who has one database, whichever server and user it was taken from.
1 s/^\xEF\xBB\xBF//
# Rows pass untouched.
/^(INSERT |REPLACE |\()/ b
/^(\/\*!|CREATE )/ s/DEFINER ?= ?`[^`]*`@`[^`]*`/DEFINER=CURRENT_USER/
s/^ALTER DATABASE `[^`]*`/ALTER DATABASE/
/^(\/\*![0-9]+ )?(CREATE|DROP) (DATABASE|SCHEMA) .*;\s*$/ d
/^USE `?[^ ]+`?;\s*$/ d
# MySQL 8's collations, and what it says of replication.
s/(COLLATE[ =]+|collation_connection += +)utf8mb4_(\w+_)?0900_bin/\1utf8mb4_bin/g
s/(COLLATE[ =]+|collation_connection += +)utf8mb4_(\w+_)?0900_\w+/\1utf8mb4_unicode_520_ci/g
s/ ?\/\*!80016 DEFAULT ENCRYPTION='N' \*\///
/^SET .*@@SESSION\.SQL_LOG_BIN/ d
/^SET @@GLOBAL\.GTID_PURGED/ {
  :more
  /;\s*$/! {
    N
    b more
  }
  d
}
