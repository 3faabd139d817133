#pragma once

// The delivery log, which has a row for each recipient.

#include "hosting/platform.h"

namespace platen::hosting {

/// Reads what is new in a server's logs, and suspends the sites that have passed their limit. Returns how
/// many lines told of a message.
std::int64_t ingest_mail(const Platform& platform, std::int64_t server_id, const Cancelled& cancelled);

/// Stores {queueId, recipient, status, detail, time}, with {siteId, sender} if it tells of the message's
/// handing in.
void record_mail_event(const Platform& platform, std::int64_t server_id, const Json& event);

/// What is empty matches any.
struct MailSearch {
  std::optional<std::set<std::int64_t>> site_ids;
  std::string status;
  std::optional<std::int64_t> server_id;
  std::string text;
  Millis since = 0;
  std::int64_t limit = 100;
  std::int64_t offset = 0;
};

/// {items, total}, newest first.
Object find_mail(const Platform& platform, const MailSearch& search);

/// {totals, byHour, bySite}, each with a count for every status.
Object mail_stats(const Platform& platform, const MailSearch& search);

/// The messages that wait on a server, each with its site.
Array mail_queue(const Platform& platform, const Server& server);

void prune_mail(const Platform& platform);

const Strings& mail_statuses();

}  // namespace platen::hosting
