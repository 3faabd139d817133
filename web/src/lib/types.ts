// The parts of the API's answers that several pages use.

export interface List<Item> {
  items: Item[];
  total: number;
}

export interface Site {
  slug: string;
  title: string;
  external: boolean;
  primaryDomain: string;
  domains: string[];
  devHostname: string | null;
  isLive: boolean;
  phpVersion: string | null;
  status: string;
  up: boolean | null;
  lastCheckedAt: number | null;
  diskBytes: number | null;
  recentTraffic: { visitors: number | null };
  wp: { updates: number | null; vulnerable: number | null };
}

export interface SiteDetail extends Site {
  url: string;
  isStaging: boolean;
  visitorPassword: string | null;
  serverId: number | null;
  serverName: string | null;
  pendingMoveCleanup: { finalizesAt: number } | null;
}

export interface Meta {
  phpVersions: string[];
  servers: { id: number; name: string }[];
  defaultServerId: number;
}

export interface Server {
  id: number;
  name: string;
  kind: 'local' | 'ssh';
  sshHost: string | null;
  sshPort: number | null;
  sshUser: string | null;
  hostKeySha256: string | null;
  publicIp: string | null;
  devDomain: string;
  status: string;
  lastSeenAt: number | null;
  lastError: string | null;
  sitesCount: number;
}

export interface Job {
  id: number;
  type: string;
  status: string;
  siteSlug: string | null;
  summary: string | null;
  createdBy: string;
  error: string | null;
  result: Record<string, unknown> | null;
  createdAt: number;
  finishedAt: number | null;
}

export interface Difference {
  path: string;
  from?: unknown;
  to?: unknown;
  patch?: string;
}

export interface Account {
  id: number;
  username: string;
  isOwner: boolean;
  email: string | null;
  pendingEmail: string | null;
  twoFactor: boolean;
  lastLoginAt: number | null;
}

export type Level = 'read' | 'manage' | 'full';

/** A key, or an app's connection. */
export interface Key {
  id: number;
  name: string;
  access: Level;
  sites: string[] | null;
  askFirst: boolean;
  state: string;
  expiresAt: number | null;
  lastUsedAt: number | null;
}

export interface McpState {
  enabled: boolean;
  unavailable: string | null;
  url: string;
  gatewayUrl: string;
  window: { expiresAt: number; registration: { name: string; redirectHosts: string[] } | null } | null;
  connections: (Key & { redirectHost: string; resource: string })[];
}

export interface Destination {
  id: number;
  name: string;
  providerLabel: string;
  enabled: boolean;
  passphraseStored: boolean;
  stats: { complete: number; pending: number; failed: number; bytes: number };
  lastSuccessAt: number | null;
  lastError: string | null;
  lastDrill: { at: number; ok: boolean } | null;
}
