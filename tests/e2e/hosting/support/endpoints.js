// The panel's endpoints as its clients rely on them, kept apart from what the program says of itself.

// Method, path, level and tool. "files" is the two file tools, "job" marks those that always answer 202,
// "public" those that need no key, and "session" those that take none.
const table = `
GET    /api/sites                                       read   get
POST   /api/sites                                       manage change    job
GET    /api/sites/:slug                                 read   get
DELETE /api/sites/:slug                                 full   dangerous job
POST   /api/sites/:slug/start                           manage change    job
POST   /api/sites/:slug/stop                            manage dangerous job
POST   /api/sites/:slug/restart                         manage change    job
POST   /api/sites/:slug/reconcile                       manage change    job
POST   /api/sites/reconcile-all                         manage change    job
POST   /api/sites/connect                               full   none
GET    /api/sites/:slug/logs                            manage get
GET    /api/sites/:slug/wp/status                       read   get
POST   /api/sites/:slug/wp/scan                         manage change
GET    /api/sites/:slug/wp/plugins                      read   get
POST   /api/sites/:slug/wp/plugins                      manage change    job
POST   /api/sites/:slug/wp/plugins/:name/activate       manage change    job
POST   /api/sites/:slug/wp/plugins/:name/deactivate     manage change    job
DELETE /api/sites/:slug/wp/plugins/:name                manage dangerous job
POST   /api/sites/:slug/wp/themes/:name/activate        manage change    job
DELETE /api/sites/:slug/wp/themes/:name                 manage dangerous job
GET    /api/sites/:slug/wp/version                      read   get
POST   /api/sites/:slug/wp/users/reset-password         manage dangerous
POST   /api/sites/:slug/wp/admin-login                  manage change
GET    /api/sites/:slug/wp/maintenance                  read   get
PUT    /api/sites/:slug/wp/maintenance                  manage change
POST   /api/sites/:slug/wp/cli                          manage dangerous
GET    /api/sites/:slug/wp/cli/help                     read   get
GET    /api/sites/:slug/godmode/chats                   manage get
GET    /api/sites/:slug/godmode/agents                  manage get
GET    /api/sites/:slug/godmode/chats/:chatId           manage get
POST   /api/sites/:slug/shell                           manage dangerous job
POST   /api/sites/:slug/wp/rest                         manage dangerous
POST   /api/sites/:slug/wp/themes                       manage change    job
GET    /api/sites/:slug/files                           read   get
GET    /api/sites/:slug/files/content                   manage files
PUT    /api/sites/:slug/files/content                   manage files
GET    /api/sites/:slug/files/download                  manage none
GET    /api/sites/:slug/files/search                    manage get
PUT    /api/sites/:slug/files/uploads/:id               manage none
DELETE /api/sites/:slug/files/uploads/:id               manage none
POST   /api/sites/:slug/files/mkdir                     manage change
POST   /api/sites/:slug/files/move                      manage dangerous
POST   /api/sites/:slug/files/copy                      manage change
POST   /api/sites/:slug/files/delete                    manage dangerous
POST   /api/sites/:slug/files/chmod                     manage change
POST   /api/sites/:slug/files/fix-ownership             manage change
POST   /api/sites/:slug/files/extract                   manage dangerous job
POST   /api/sites/:slug/files/compress                  manage dangerous job
GET    /api/backups                                     read   get
GET    /api/sites/:slug/backups                         read   get
POST   /api/sites/:slug/backups                         manage change    job
POST   /api/backups/:id/restore                         manage dangerous job
GET    /api/backups/:id/download                        manage none
DELETE /api/backups/:id                                 full   dangerous
GET    /api/backups/ids                                 read   get
POST   /api/backups/bulk-delete                         full   dangerous job
GET    /api/plugins                                     read   get
POST   /api/plugins                                     full   change
POST   /api/plugins/upload                              full   none
PUT    /api/plugins/:id                                 full   change
DELETE /api/plugins/:id                                 full   dangerous
GET    /api/jobs                                        read   get
GET    /api/jobs/types                                  read   get
GET    /api/jobs/:id                                    read   get
POST   /api/jobs/:id/cancel                             manage dangerous
GET    /api/health                                      read   none      public
GET    /api/meta                                        read   get
GET    /api/settings                                    read   get
PUT    /api/settings                                    full   dangerous
GET    /api/api-keys                                    read   none
POST   /api/api-keys                                    full   none
DELETE /api/api-keys/:id                                full   none
GET    /api/api-keys/activity                           read   none
DELETE /api/api-keys/activity                           full   none
GET    /api/openapi.json                                read   none
GET    /api/changes                                     read   get
GET    /api/changes/:id                                 manage get
POST   /api/changes/:id/undo                            manage dangerous
PUT    /api/sites/:slug/php                             manage change    job
POST   /api/sites/:slug/go-live                         manage dangerous job
PUT    /api/sites/:slug/domains                         manage dangerous job
PUT    /api/sites/:slug/backups-enabled                 full   dangerous
PUT    /api/sites/:slug/offsite-enabled                 full   dangerous
GET    /api/sites/:slug/traffic                         read   get
POST   /api/sites/:slug/clone                           manage change    job
PUT    /api/uploads/:id                                 manage none
POST   /api/sites/import                                manage change    job
DELETE /api/sites/:slug/cache                           manage change
POST   /api/sites/:slug/wp/bulk                         manage dangerous job
POST   /api/sites/:slug/wp/plugins/:name/update         manage change    job
POST   /api/sites/:slug/wp/themes/:name/update          manage change    job
POST   /api/sites/:slug/wp/core-update                  manage change    job
GET    /api/sites/:slug/wp/recipes                      read   get
POST   /api/sites/:slug/wp/recipes/apply                manage dangerous job
GET    /api/wp/inventory                                read   get
POST   /api/wp/bulk                                     manage dangerous job
GET    /api/wp/batches                                  read   get
GET    /api/wp/batches/:id                              read   get
POST   /api/wp/scan                                     manage change    job
POST   /api/backups/:id/offsite                         manage change    job
POST   /api/backups/:id/fetch                           manage change    job
GET    /api/backups/overview                            read   get
GET    /api/backup-destinations                         read   get
POST   /api/backup-destinations                         full   change
POST   /api/backup-destinations/test                    full   change
POST   /api/backup-destinations/:id/test                manage change
PATCH  /api/backup-destinations/:id                     full   dangerous
POST   /api/backup-destinations/:id/passphrase          full   dangerous
GET    /api/backup-destinations/:id/copies              read   get
DELETE /api/backup-destinations/:id                     full   dangerous
GET    /api/monitor/overview                            read   get
GET    /api/monitor/servers/:id/history                 read   get
GET    /api/monitor/sites/:slug/history                 read   get
GET    /api/plugins/search                              read   get
GET    /api/recipes                                     read   get
POST   /api/recipes/local                               full   dangerous
GET    /api/recipes/:id/definition                      read   get
POST   /api/recipes/:id/install                         full   change
DELETE /api/recipes/:id/install                         full   dangerous
PUT    /api/recipes/:id/enabled                         full   change
PUT    /api/recipes/:id/inputs/:input                   full   dangerous
DELETE /api/recipes/:id/inputs/:input                   full   dangerous
GET    /api/catalog                                     read   get
POST   /api/catalog/refresh                             manage change
GET    /api/schedules                                   read   get
GET    /api/schedules/actions                           read   get
GET    /api/schedules/:id                               read   get
POST   /api/schedules                                   manage dangerous
PATCH  /api/schedules/:id                               manage dangerous
DELETE /api/schedules/:id                               manage dangerous
POST   /api/schedules/:id/run                           manage dangerous job
GET    /api/mcp                                        read   none
POST   /api/mcp/connect-window                         full   none      session
DELETE /api/mcp/connect-window                         full   none      session
DELETE /api/mcp/connect-window/registration            full   none      session
PATCH  /api/mcp/connections/:id                        full   none
DELETE /api/mcp/connections/:id                        full   none
POST   /api/oauth/authorize/check                      full   none      session
POST   /api/oauth/authorize/decision                   full   none      session
POST   /api/auth/login                                 read   none      public
POST   /api/auth/login/totp                            read   none      public
POST   /api/auth/logout                                full   none
POST   /api/auth/forgot-password                       read   none      public
POST   /api/auth/reset-password                        read   none      public
POST   /api/auth/confirm-email                         read   none      public
POST   /api/auth/logout-all                            full   none      session
GET    /api/auth/me                                    read   none
GET    /api/users                                      read   none
POST   /api/users                                      full   none
GET    /api/users/:id                                  read   none
DELETE /api/users/:id                                  full   none
PUT    /api/users/:id/username                         full   none      session
PUT    /api/users/:id/email                            full   none      session
DELETE /api/users/:id/email                            full   none      session
PUT    /api/users/:id/password                         full   none      session
POST   /api/users/:id/totp/setup                       full   none      session
POST   /api/users/:id/totp/enable                      full   none      session
POST   /api/users/:id/totp/recovery-codes              full   none      session
DELETE /api/users/:id/totp                             full   none      session
GET    /api/approvals                                  full   none      session
POST   /api/approvals/:id/decision                     full   none      session
POST   /api/sites/:slug/move                            full   change    job
POST   /api/sites/:slug/move/finalize                   full   dangerous job
PUT    /api/sites/:slug/mail-suspension                 full   dangerous
POST   /api/sites/:slug/wp/test-email                   manage change
GET    /api/sites/:slug/ftp                             read   get
POST   /api/sites/:slug/ftp/users                       manage change
PATCH  /api/sites/:slug/ftp/users/:id                   manage change
POST   /api/sites/:slug/ftp/users/:id/password          manage dangerous
DELETE /api/sites/:slug/ftp/users/:id                   manage dangerous
GET    /api/servers/:id/ftp                             read   get
GET    /api/servers                                     read   get
POST   /api/servers                                     full   dangerous
GET    /api/servers/ssh-public-key                      read   get
GET    /api/servers/:id                                 read   get
GET    /api/servers/:id/info                            read   get
PATCH  /api/servers/:id                                 full   dangerous
POST   /api/servers/:id/test                            manage change
POST   /api/servers/:id/update                          full   dangerous job
GET    /api/servers/:id/storage                         read   get
POST   /api/servers/:id/backups/relocate                full   dangerous job
DELETE /api/servers/:id                                 full   dangerous
GET    /api/dns                                         read   get
POST   /api/dns/check                                   full   none
PUT    /api/dns/token                                   full   none
DELETE /api/dns/token                                   full   none
PUT    /api/dns/servers/:id/wildcard                    full   dangerous
GET    /api/mail/status                                 read   get
GET    /api/mail/messages                               read   get
GET    /api/mail/stats                                  read   get
POST   /api/mail/ingest                                 manage change
GET    /api/mail/queue                                  read   get
POST   /api/mail/queue/:serverId/flush                  manage change
DELETE /api/mail/queue/:serverId/:queueId               full   dangerous
POST   /api/mail/test                                   full   change
GET    /api/mail/setup                                  read   get
GET    /api/mail/domains                                read   get
POST   /api/mail/domains/:domain/publish                full   dangerous
POST   /api/mail/domains/:domain/check                  manage change
PUT    /api/mail/servers/:serverId/hostname             full   change
DELETE /api/mail/servers/:serverId/hostname             full   change
POST   /api/mail/servers/:serverId/publish-hostname     full   dangerous
GET    /api/mail/dkim                                   read   get
POST   /api/mail/dkim                                   full   dangerous
POST   /api/mail/dkim/sync                              manage change
DELETE /api/mail/dkim/:domain                           full   dangerous
GET    /api/system/version                              read   get
GET    /api/system/about                                read   get
POST   /api/system/update/check                         manage change
POST   /api/system/update                               full   dangerous job
GET    /api/system/update/status                        read   get
POST   /api/system/update/post-update                   full   change    job
`;

export const levels = ['read', 'manage', 'full'];
export const levelNames = { read: 'Read only', manage: 'Manage', full: 'Full' };

export const endpoints = table
  .trim()
  .split('\n')
  .map((line) => {
    const [method, path, level, tool, mark] = line.split(/ +/);
    return {
      name: `${method} ${path}`,
      method,
      path,
      level,
      tool,
      isJob: mark === 'job',
      isPublic: mark === 'public',
      needsSession: mark === 'session',
    };
  });

/** Whether a key of this level may call the endpoint. */
export const allows = (level, endpoint) => levels.indexOf(level) >= levels.indexOf(endpoint.level);

/** The tools that take a path, by their word in the table. */
export const pathTools = { get: 'wpl7_api_get', change: 'wpl7_api_change', dangerous: 'wpl7_api_dangerous' };

export const readingTools = ['wpl7_api_docs', 'wpl7_api_get', 'wpl7_wait_for_job'];
export const allTools = [
  ...readingTools,
  'wpl7_api_change',
  'wpl7_api_dangerous',
  'wpl7_read_site_file',
  'wpl7_write_site_file',
];

export const absent = { slug: 'no-such-site', id: 987654 };

/**
 * A real path for the endpoint. It names things that do not exist, but for those given: `slug`, `name`, and the
 * ids `jobs`, `backups` and `changes`.
 */
export function pathOf({ path }, { slug = absent.slug, name = 'no-such-thing', ...ids } = {}) {
  return path
    .replace(':slug', slug)
    .replace(':name', name)
    .replace(':input', name)
    .replace(':domain', `${absent.slug}.test`)
    .replace(':serverId', absent.id)
    .replace(':queueId', 'NoSuchMessage')
    .replace(':chatId', '00000000-0000-4000-8000-000000000000')
    .replace('uploads/:id', 'uploads/no-such-upload-0000')
    .replace(':id', ids[path.split('/')[2]] ?? absent.id);
}

/** The endpoint that a real path, or a pattern, belongs to. */
export function endpointAt(method, path) {
  const fits = (endpoint) => new RegExp(`^${endpoint.path.replace(/:\w+/g, '[^/]+')}$`).test(path);
  const candidates = endpoints.filter((endpoint) => endpoint.method === method && fits(endpoint));
  return candidates.find((endpoint) => endpoint.path === path) ?? candidates[0];
}
