#pragma once

// Giving a server the configuration that the records ask for. What fails is noted, and tried again until it
// works.

#include "hosting/platform.h"

namespace platen::hosting {

/// Does `work` for one `part` (web, mail or ftp) of a server, alone among all who do: the last must have read
/// the newest records.
void applying(const Platform& platform, std::int64_t server_id, const std::string& part,
              const std::function<void()>& work);

void mark_pending(const Platform& platform, std::int64_t server_id, const std::string& part);
bool is_pending(const Platform& platform, std::int64_t server_id, const std::string& part);

/// A note that Platen keeps of a server, or null.
Json note_of(const Platform& platform, std::int64_t server_id, const std::string& name);
void set_note(const Platform& platform, std::int64_t server_id, const std::string& name, const Json& value);

/// Does `work` for each server that is set up, side by side. Gives for each {serverId, serverName} with what
/// `work` gave, or with {error}.
Array on_each_server(const Platform& platform, const std::function<Object(const Server&)>& work);

}  // namespace platen::hosting
