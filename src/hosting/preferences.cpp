#include "hosting/preferences.h"

#include "base/text.h"

namespace platen::hosting {
namespace {

bool is_secret(std::string_view name) {
  return contains({"smtp", "alertWebhook", "cloudflareToken", "sshIdentity"}, name);
}

}  // namespace

const Object& Preferences::schemas() {
  static const Object all = parse_json(R"json({
    "backupCron": {"type": "string", "default": "0 3 * * *", "maxLength": 100,
                   "description": "When every running site is backed up: five cron fields, in local time."},
    "backupRetention": {"type": "integer", "default": 10, "minimum": 1, "maximum": 1000,
                        "description": "Scheduled backups kept for each site."},
    "monitorUptimeIntervalSec": {"type": "integer", "default": 60, "minimum": 2, "maximum": 86400},
    "monitorDuIntervalMin": {"type": "integer", "default": 60, "minimum": 1, "maximum": 10080},
    "monitorStatsIntervalSec": {"type": "integer", "default": 60, "minimum": 2, "maximum": 86400},
    "monitorRetentionDays": {"type": "integer", "default": 7, "minimum": 1, "maximum": 365},
    "trafficRetentionDays": {"type": "integer", "default": 90, "minimum": 1, "maximum": 3650},
    "trafficIpRetentionDays": {"type": "integer", "default": 7, "minimum": 1, "maximum": 365},
    "trafficStoreIps": {"type": "boolean", "default": true, "description": "Off, the stored ones go too."},
    "alertWebhook": {"type": ["string", "null"], "maxLength": 2000,
                     "description": "A URL that alerts are posted to, or null. Only its host is shown."},
    "vulnerabilityFeed": {"type": "boolean", "default": true,
                          "description": "Whether the feed is asked about each plugin, theme and WordPress."},
    "wpScanIntervalHours": {"type": "integer", "default": 12, "minimum": 1, "maximum": 720},
    "jobsRetentionDays": {"type": "integer", "default": 90, "minimum": 1, "maximum": 3650},
    "apiActivityRetentionDays": {"type": "integer", "default": 30, "minimum": 1, "maximum": 3650},
    "siteCpuLimit": {"type": "number", "default": 2, "minimum": 0.1, "maximum": 256, "description": "Cores."},
    "siteMemoryLimitMb": {"type": "integer", "default": 1024, "minimum": 128, "maximum": 1048576},
    "sitePidsLimit": {"type": "integer", "default": 256, "minimum": 32, "maximum": 65536},
    "defaultPhpVersion": {"type": "string", "description": "Until it is set, the newest that is installed."},
    "defaultLocale": {"type": "string", "default": "en_US", "pattern": "^[a-z]{2,3}(_[A-Za-z0-9]{2,9}){0,2}$"},
    "defaultAdminEmail": {"type": "string", "default": "", "maxLength": 100,
                          "pattern": "^([\\w.+'-]+@[\\w-]+(\\.[\\w-]+)+)?$"},
    "defaultServerId": {"type": "integer", "default": 1, "minimum": 1, "description": "Where new sites go."},
    "mailHourlyLimit": {"type": "integer", "default": 500, "minimum": 1, "maximum": 1000000,
                        "description": "Recipients of one site through a relay. Past it, its mail is suspended."},
    "mcpEnabled": {"type": "boolean", "default": true, "description": "Off, /mcp and the paths of OAuth are 404."},
    "smtp": {"type": ["object", "null"], "required": ["host", "from"], "additionalProperties": false,
             "description": "The provider that sends the sites' mail, or null for the relays.", "properties": {
      "host": {"type": "string", "pattern": "^[A-Za-z0-9.:-]{1,253}$"},
      "port": {"type": "integer", "minimum": 1, "maximum": 65535, "description": "587, or 465 for tls."},
      "tls": {"type": "string", "enum": ["starttls", "tls", "none"]},
      "user": {"type": "string", "pattern": "^\\PC{0,200}$"},
      "password": {"type": "string", "pattern": "^\\PC{0,500}$",
                   "description": "Never shown. Left out, it stays as long as host and user do."},
      "passwordSet": {"type": "boolean", "description": "Ignored."},
      "from": {"type": "string", "pattern": "^[\\w.+'-]+@[\\w-]+(\\.[\\w-]+)+$"}}}
  })json")
                                .as_object();
  return all;
}

Json Preferences::get(const std::string& name) const {
  const auto rows = database_.run("SELECT value FROM preferences WHERE name = $1", {name});
  if (rows.empty()) return at(schemas(), name, "default");
  const Json stored = parse_json(store::text_in(rows.front(), "value"));
  return is_secret(name) ? parse_json(secrets_.open(text_of(stored)).value_or("null")) : stored;
}

void Preferences::set(const Object& values) {
  database_.transaction([&] {
    for (const auto& [name, value] : values) {
      database_.run("INSERT INTO preferences VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2",
                    {name, dump(is_secret(name) ? Json(secrets_.seal(dump(value))) : value)});
    }
  });
}

}  // namespace platen::hosting
