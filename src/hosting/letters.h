// Mail from the panel itself.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Queues a plain-text mail of ASCII, so that the caller's answer does not tell whether one was sent.
void send_letter(const Platform& platform, const std::string& to, const std::string& subject,
                 const std::string& text);

}  // namespace platen::hosting
