#include "store/migrations.h"

#include <array>

namespace platen::store {
namespace {

// Times are Unix milliseconds.
constexpr const char* format_1 = R"(
  -- A disconnected site keeps its row, without slug or password, so that its changes and keys are
  -- there when it is connected again, and never pass to another site that takes its slug.
  CREATE TABLE sites (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    slug TEXT UNIQUE,
    title TEXT NOT NULL,
    url TEXT NOT NULL,
    home TEXT NOT NULL,
    rest_root TEXT NOT NULL,
    user_agent TEXT NOT NULL,
    login TEXT NOT NULL,
    sealed_password TEXT NOT NULL
  );

  CREATE TABLE keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    level TEXT NOT NULL,
    site_ids TEXT NOT NULL,  -- A JSON array, or null for every site.
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    revoked_at INTEGER
  );

  CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    used_at INTEGER NOT NULL
  );
  CREATE INDEX sessions_by_owner ON sessions (owner);

  CREATE TABLE leases (
    name TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    expires_at INTEGER NOT NULL
  );

  -- One call that wrote. Its steps are its writes.
  CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id INTEGER NOT NULL REFERENCES sites,
    made_at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    user_id INTEGER NOT NULL,
    ability TEXT NOT NULL
  );
  CREATE INDEX changes_by_site ON changes (site_id, id);

  CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change_id INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    undoes INTEGER,
    outcome TEXT NOT NULL,
    action TEXT NOT NULL,
    kind TEXT NOT NULL,
    collection TEXT NOT NULL,
    item TEXT NOT NULL,
    title TEXT NOT NULL,
    no_undo TEXT NOT NULL,
    fields TEXT NOT NULL  -- JSON: before, after and context.
  );
  CREATE INDEX steps_by_change ON steps (change_id);
  CREATE INDEX steps_by_item ON steps (collection, item);
  CREATE INDEX steps_by_undoes ON steps (undoes) WHERE undoes IS NOT NULL;

  CREATE TABLE step_files (
    step_id INTEGER PRIMARY KEY REFERENCES steps ON DELETE CASCADE,
    content BLOB NOT NULL
  );

  -- Items that an undo brought back under a new id, which older steps still know by the old one.
  CREATE TABLE new_ids (
    step_id INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    site_id INTEGER NOT NULL,
    family TEXT NOT NULL,
    old_id INTEGER NOT NULL,
    new_id INTEGER NOT NULL
  );
  CREATE INDEX new_ids_by_old ON new_ids (site_id, family, old_id);
  CREATE INDEX new_ids_by_step ON new_ids (step_id);
)";

constexpr const char* format_2 = R"(
  ALTER TABLE sites ADD COLUMN via TEXT NOT NULL DEFAULT '';  -- HOST:PORT of a hosted site's web server.
  ALTER TABLE sites ADD COLUMN created_at INTEGER;

  CREATE TABLE hosted_sites (
    site_id INTEGER PRIMARY KEY REFERENCES sites,
    status TEXT NOT NULL,
    own_domains TEXT NOT NULL,  -- A JSON array.
    dev_hostname TEXT NOT NULL,
    php_version TEXT NOT NULL,
    locale TEXT NOT NULL,
    admin_user TEXT NOT NULL,
    admin_email TEXT NOT NULL,
    database_name TEXT NOT NULL,
    sealed_database_password TEXT NOT NULL
  );

  CREATE TABLE site_health (
    site_id INTEGER PRIMARY KEY REFERENCES sites,
    up INTEGER,
    http_status INTEGER,
    checked_at INTEGER,
    disk_bytes INTEGER,
    scanned_at INTEGER,
    scan_error TEXT,
    scan_summary TEXT,  -- JSON, as is the inventory.
    inventory TEXT
  );

  CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    type TEXT NOT NULL,
    status TEXT NOT NULL,
    site_id INTEGER NOT NULL,  -- 0 for the panel's own.
    site_slug TEXT NOT NULL,
    summary TEXT NOT NULL,
    origin TEXT NOT NULL,
    created_by TEXT NOT NULL,
    needs_full INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    error_output TEXT,
    progress TEXT,  -- JSON, as are the next two inside their encryption.
    sealed_parameters TEXT,
    sealed_result TEXT
  );
  CREATE INDEX jobs_by_site ON jobs (site_id, id);
  CREATE INDEX jobs_active ON jobs (id) WHERE finished_at IS NULL;

  CREATE TABLE job_lines (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    made_at INTEGER NOT NULL,
    level TEXT NOT NULL,
    message TEXT NOT NULL,
    is_output INTEGER NOT NULL
  );
  CREATE INDEX job_lines_by_job ON job_lines (job_id, seq);

  CREATE TABLE schedules (
    key TEXT PRIMARY KEY,
    last_run_at INTEGER NOT NULL
  );

  -- Each is the snapshot tagged backup-ID in the restic repository of its site.
  CREATE TABLE backups (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id INTEGER NOT NULL REFERENCES sites,
    site_slug TEXT NOT NULL,
    type TEXT NOT NULL,
    status TEXT NOT NULL,
    note TEXT NOT NULL,
    url TEXT NOT NULL,
    php_version TEXT NOT NULL,
    job_id INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    wp_version TEXT,
    size_bytes INTEGER,
    marks TEXT  -- JSON: the highest id of the orders, users and comments in it.
  );
  CREATE INDEX backups_by_site ON backups (site_id, id);

  -- The plugins on offer for new sites. A zip is the file plugins/ID.zip in the data folder.
  CREATE TABLE catalog (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    slug TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    is_default INTEGER NOT NULL,
    created_at INTEGER NOT NULL
  );

  CREATE TABLE preferences (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL  -- JSON.
  );

  CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made_at INTEGER NOT NULL,
    key_id INTEGER,
    key_name TEXT NOT NULL,
    token_prefix TEXT NOT NULL,
    peer TEXT NOT NULL,
    via TEXT NOT NULL,
    method TEXT NOT NULL,
    path TEXT NOT NULL,
    status INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    duration INTEGER NOT NULL
  );
  CREATE INDEX audit_by_key ON audit (key_id, id);

  -- A change to a hosted site's files. What it displaced is in that site's folder undo/KEEP.
  CREATE TABLE file_changes (
    change_id INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
    undoes INTEGER,
    outcome TEXT NOT NULL,
    keep TEXT NOT NULL,
    what TEXT NOT NULL,
    steps TEXT NOT NULL,  -- JSON, as is the diff.
    diff TEXT NOT NULL
  );
  CREATE INDEX file_changes_by_undoes ON file_changes (undoes) WHERE undoes IS NOT NULL;

  -- The journal's share of the store, so that jobs and the audit never push changes out.
  CREATE TABLE journal_size (bytes INTEGER NOT NULL);
  INSERT INTO journal_size SELECT
    (SELECT coalesce(sum(length(CAST(fields AS BLOB)) + 400), 0) FROM steps) +
    (SELECT coalesce(sum(length(content)), 0) FROM step_files);
  CREATE TRIGGER step_added AFTER INSERT ON steps BEGIN
    UPDATE journal_size SET bytes = bytes + length(CAST(new.fields AS BLOB)) + 400;
  END;
  CREATE TRIGGER step_changed AFTER UPDATE OF fields ON steps BEGIN
    UPDATE journal_size SET bytes = bytes + length(CAST(new.fields AS BLOB))
                                          - length(CAST(old.fields AS BLOB));
  END;
  CREATE TRIGGER step_removed AFTER DELETE ON steps BEGIN
    UPDATE journal_size SET bytes = bytes - length(CAST(old.fields AS BLOB)) - 400;
  END;
  CREATE TRIGGER step_file_added AFTER INSERT ON step_files BEGIN
    UPDATE journal_size SET bytes = bytes + length(new.content);
  END;
  CREATE TRIGGER step_file_removed AFTER DELETE ON step_files BEGIN
    UPDATE journal_size SET bytes = bytes - length(old.content);
  END;
  CREATE TRIGGER file_change_added AFTER INSERT ON file_changes BEGIN
    UPDATE journal_size SET bytes = bytes + length(CAST(new.steps || new.diff AS BLOB)) + 400;
  END;
  CREATE TRIGGER file_change_removed AFTER DELETE ON file_changes BEGIN
    UPDATE journal_size SET bytes = bytes - length(CAST(old.steps || old.diff AS BLOB)) - 400;
  END;
)";

constexpr const char* format_3 = R"(
  ALTER TABLE sites ADD COLUMN visitor_password TEXT NOT NULL DEFAULT '';  -- Only a staging copy has one.

  ALTER TABLE hosted_sites ADD COLUMN next_domains TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE hosted_sites ADD COLUMN is_secure INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE hosted_sites ADD COLUMN keeps_dev_alias INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE hosted_sites ADD COLUMN backups_enabled INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE hosted_sites ADD COLUMN offsite_enabled INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE hosted_sites ADD COLUMN import_source TEXT;  -- JSON, as is the next.
  ALTER TABLE hosted_sites ADD COLUMN log_cursor TEXT;

  ALTER TABLE site_health ADD COLUMN http_ms INTEGER;
  ALTER TABLE site_health ADD COLUMN failed_checks INTEGER NOT NULL DEFAULT 0;

  ALTER TABLE jobs ADD COLUMN lane TEXT NOT NULL DEFAULT '';
  ALTER TABLE jobs ADD COLUMN batch_id INTEGER;
  ALTER TABLE jobs ADD COLUMN schedule_id INTEGER;
  CREATE INDEX jobs_by_batch ON jobs (batch_id) WHERE batch_id IS NOT NULL;

  CREATE TABLE batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at INTEGER NOT NULL,
    request TEXT NOT NULL  -- JSON: action, options, and the number of targets by site id.
  );

  ALTER TABLE schedules RENAME TO earlier_schedules;
  CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    last_run_at INTEGER NOT NULL,  -- What the next run is counted from.
    enabled INTEGER NOT NULL DEFAULT 1,
    sealed_definition TEXT,  -- Of a custom one: JSON.
    ran_at INTEGER,
    outcome TEXT,  -- NULL while it runs.
    result TEXT
  );
  INSERT INTO schedules (key, last_run_at) SELECT key, last_run_at FROM earlier_schedules;
  DROP TABLE earlier_schedules;

  -- The panel's own backups are those of site 0.
  ALTER TABLE backups ADD COLUMN files_present INTEGER NOT NULL DEFAULT 1;

  CREATE TABLE destinations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at INTEGER NOT NULL,
    sealed_definition TEXT NOT NULL,  -- JSON, as is the next.
    last_drill TEXT
  );

  -- A backup at a destination. One without a backup waits to be erased there.
  CREATE TABLE copies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    backup_id INTEGER REFERENCES backups ON DELETE SET NULL,
    destination_id INTEGER NOT NULL REFERENCES destinations ON DELETE CASCADE,
    status TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    snapshot TEXT,
    attempts INTEGER NOT NULL DEFAULT 0,
    next_attempt_at INTEGER,
    error TEXT,
    ended_at INTEGER,
    drilled_at INTEGER,
    UNIQUE (backup_id, destination_id)
  );

  -- What the feed last said of a plugin, a theme or a version of WordPress.
  CREATE TABLE advisories (
    subject TEXT PRIMARY KEY,  -- Such as plugin/akismet.
    answer TEXT,  -- JSON.
    answered_at INTEGER,
    error TEXT
  );

  CREATE TABLE recipes (
    id TEXT PRIMARY KEY,
    enabled INTEGER NOT NULL,
    definition TEXT,  -- JSON, of a local one. Any other follows the catalog.
    changed_at INTEGER NOT NULL
  );
  CREATE TABLE recipe_inputs (
    recipe_id TEXT NOT NULL REFERENCES recipes ON DELETE CASCADE,
    input TEXT NOT NULL,
    sealed_value TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (recipe_id, input)
  );
  CREATE TABLE recipe_runs (
    site_id INTEGER NOT NULL REFERENCES hosted_sites ON DELETE CASCADE,
    recipe_id TEXT NOT NULL REFERENCES recipes ON DELETE CASCADE,
    outcome TEXT NOT NULL,  -- JSON.
    PRIMARY KEY (site_id, recipe_id)
  );

  -- Hours and days are the time of their start, in UTC.
  CREATE TABLE traffic_hours (
    site_id INTEGER NOT NULL REFERENCES hosted_sites ON DELETE CASCADE,
    hour INTEGER NOT NULL,
    requests INTEGER NOT NULL,
    page_views INTEGER NOT NULL,
    bot_requests INTEGER NOT NULL,
    errors INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    microseconds INTEGER NOT NULL,
    visitors INTEGER NOT NULL,
    first_visits INTEGER NOT NULL,  -- Those of them who had not come earlier that day.
    PRIMARY KEY (site_id, hour)
  ) WITHOUT ROWID;
  CREATE TABLE traffic_tops (
    site_id INTEGER NOT NULL REFERENCES hosted_sites ON DELETE CASCADE,
    kind TEXT NOT NULL,
    day INTEGER NOT NULL,
    name TEXT NOT NULL,
    requests INTEGER NOT NULL,
    page_views INTEGER NOT NULL,
    bot_requests INTEGER NOT NULL,
    errors INTEGER NOT NULL,
    last_seen_at INTEGER NOT NULL,
    country TEXT NOT NULL,
    PRIMARY KEY (site_id, kind, day, name)
  ) WITHOUT ROWID;
  CREATE TABLE traffic_salts (day INTEGER PRIMARY KEY, salt TEXT NOT NULL);
  CREATE TABLE traffic_visitors (
    day INTEGER NOT NULL REFERENCES traffic_salts ON DELETE CASCADE,
    hash TEXT NOT NULL,
    last_hour INTEGER NOT NULL,
    PRIMARY KEY (day, hash)
  ) WITHOUT ROWID;

  CREATE TABLE server_samples (
    server_id INTEGER NOT NULL,
    made_at INTEGER NOT NULL,
    sample TEXT NOT NULL,  -- JSON, as is a site's.
    PRIMARY KEY (server_id, made_at)
  ) WITHOUT ROWID;
  CREATE TABLE site_samples (
    site_id INTEGER NOT NULL REFERENCES sites,
    made_at INTEGER NOT NULL,
    sample TEXT NOT NULL,
    PRIMARY KEY (site_id, made_at)
  ) WITHOUT ROWID;

  -- Those that have not been delivered yet.
  CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made_at INTEGER NOT NULL,
    body TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    next_attempt_at INTEGER NOT NULL
  );
)";

constexpr const char* format_4 = R"(
  CREATE TABLE accounts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    username TEXT NOT NULL UNIQUE COLLATE NOCASE,
    is_owner INTEGER NOT NULL,
    password_hash TEXT NOT NULL,
    email TEXT NOT NULL DEFAULT '',
    pending_email TEXT NOT NULL DEFAULT '',
    sealed_totp TEXT NOT NULL DEFAULT '',
    totp_step INTEGER NOT NULL DEFAULT 0,  -- Of the last code that was taken.
    recovery_hashes TEXT,  -- A JSON array while the second factor is on.
    wrong_codes INTEGER NOT NULL DEFAULT 0,
    code_tried_at INTEGER,
    created_at INTEGER NOT NULL,
    last_login_at INTEGER
  );

  CREATE TABLE tickets (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
  );

  CREATE TABLE connect_window (id INTEGER PRIMARY KEY CHECK (id = 1), expires_at INTEGER NOT NULL, client TEXT);
  CREATE TABLE oauth_clients (id TEXT PRIMARY KEY, metadata TEXT NOT NULL);

  CREATE TABLE connections (
    key_id INTEGER PRIMARY KEY REFERENCES keys,
    client_id TEXT NOT NULL,
    redirect_uri TEXT NOT NULL,
    challenge TEXT NOT NULL,
    resource TEXT NOT NULL,
    approved_by TEXT NOT NULL
  );

  CREATE TABLE oauth_tokens (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    key_id INTEGER NOT NULL REFERENCES connections,
    expires_at INTEGER NOT NULL,
    used_at INTEGER
  );

  ALTER TABLE keys ADD COLUMN asks_first INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE keys ADD COLUMN used_at INTEGER;  -- At the gateway, whose calls the audit does not have.

  CREATE TABLE approvals (
    job_id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    key_id INTEGER NOT NULL REFERENCES keys,
    fingerprint TEXT NOT NULL,
    sealed_preview TEXT NOT NULL,
    verdict TEXT,
    decided_by TEXT,
    decided_at INTEGER
  );
)";

constexpr const char* format_5 = R"(
  -- The first is the machine whose data folder has the sites that were there before any other.
  CREATE TABLE servers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    ssh_host TEXT NOT NULL DEFAULT '',
    ssh_port INTEGER NOT NULL DEFAULT 22,
    ssh_user TEXT NOT NULL DEFAULT 'root',
    host_key TEXT NOT NULL DEFAULT '',
    folder TEXT NOT NULL DEFAULT '',
    public_ip TEXT NOT NULL DEFAULT '',
    dev_domain TEXT NOT NULL DEFAULT '',
    dns_provider TEXT NOT NULL DEFAULT '',
    acme_email TEXT NOT NULL DEFAULT '',
    mail_hostname TEXT NOT NULL DEFAULT '',
    wants_wildcard INTEGER NOT NULL DEFAULT 0,
    sealed_wildcard TEXT NOT NULL DEFAULT '',  -- JSON: domain, certificate, key and expiresAt.
    status TEXT NOT NULL DEFAULT 'ok',
    last_error TEXT NOT NULL DEFAULT '',
    last_seen_at INTEGER,
    failed_at INTEGER,
    created_at INTEGER
  );
  INSERT INTO servers (name) VALUES ('local');

  ALTER TABLE hosted_sites ADD COLUMN server_id INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE hosted_sites ADD COLUMN mail_suspension TEXT NOT NULL DEFAULT '';  -- Its reason.
  CREATE INDEX hosted_sites_by_server ON hosted_sites (server_id);
  ALTER TABLE backups ADD COLUMN server_id INTEGER NOT NULL DEFAULT 1;

  -- A site that is on two servers. The one that is not its own holds a draft, or what it has left behind.
  CREATE TABLE moves (
    site_id INTEGER PRIMARY KEY REFERENCES hosted_sites ON DELETE CASCADE,
    source_id INTEGER NOT NULL REFERENCES servers,
    target_id INTEGER NOT NULL REFERENCES servers,
    database_name TEXT NOT NULL,
    certificates TEXT NOT NULL DEFAULT '',  -- Those that the site took along, in PEM.
    switched_at INTEGER
  );

  ALTER TABLE jobs ADD COLUMN server_id INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE jobs ADD COLUMN runner TEXT NOT NULL DEFAULT '';
  CREATE TABLE runners (
    id TEXT PRIMARY KEY,
    is_server INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    seen_at INTEGER NOT NULL
  );

  -- So that a list of all jobs need not count them.
  CREATE TABLE job_counts (status TEXT PRIMARY KEY, number INTEGER NOT NULL);
  INSERT INTO job_counts VALUES ('queued', 0), ('running', 0), ('succeeded', 0), ('failed', 0), ('canceled', 0);
  UPDATE job_counts SET number = (SELECT count(*) FROM jobs WHERE jobs.status = job_counts.status);
  CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN
    UPDATE job_counts SET number = number + 1 WHERE status = new.status;
  END;
  CREATE TRIGGER job_changed AFTER UPDATE OF status ON jobs BEGIN
    UPDATE job_counts SET number = number - 1 WHERE status = old.status;
    UPDATE job_counts SET number = number + 1 WHERE status = new.status;
  END;
  CREATE TRIGGER job_removed AFTER DELETE ON jobs BEGIN
    UPDATE job_counts SET number = number - 1 WHERE status = old.status;
  END;

  CREATE UNIQUE INDEX accounts_by_name ON accounts (lower(username));
  ALTER TABLE sessions ADD COLUMN place INTEGER NOT NULL DEFAULT 0;  -- Among its owner's, for those of one moment.

  CREATE TABLE catalog_zips (
    plugin_id INTEGER PRIMARY KEY REFERENCES catalog ON DELETE CASCADE,
    content BLOB NOT NULL
  );

  CREATE TABLE ftp_users (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id INTEGER NOT NULL REFERENCES hosted_sites ON DELETE CASCADE,
    username TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    folder TEXT NOT NULL,
    expires_at INTEGER,
    created_at INTEGER NOT NULL,
    created_by TEXT NOT NULL
  );

  -- The key before a rotation goes on signing until DNS has the new one.
  CREATE TABLE dkim_keys (
    domain TEXT PRIMARY KEY,
    selector TEXT NOT NULL,
    public_key TEXT NOT NULL,
    sealed_key TEXT NOT NULL,
    earlier_selector TEXT NOT NULL DEFAULT '',
    sealed_earlier_key TEXT NOT NULL DEFAULT '',
    created_at INTEGER NOT NULL
  );

  -- One for each recipient. Until the site's own line has been read, its site is NULL.
  CREATE TABLE mail_messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    server_id INTEGER NOT NULL,
    queue_id TEXT NOT NULL,
    recipient TEXT NOT NULL,
    site_id INTEGER,
    sender TEXT NOT NULL DEFAULT '',
    status TEXT NOT NULL,
    detail TEXT NOT NULL,
    made_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (server_id, queue_id, recipient)
  );
  CREATE INDEX mail_messages_by_time ON mail_messages (made_at);

  CREATE TABLE mail_checks (domain TEXT PRIMARY KEY, verdicts TEXT NOT NULL);
)";

constexpr const char* format_6 = R"(
  -- Sites::seal_visitor_passwords() moves visitor_password here, as that takes the key.
  ALTER TABLE sites ADD COLUMN sealed_visitor_password TEXT NOT NULL DEFAULT '';
)";

}  // namespace

std::span<const char* const> migrations() {
  static constexpr std::array all{format_1, format_2, format_3, format_4, format_5, format_6};
  return all;
}

}  // namespace platen::store
