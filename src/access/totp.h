// One-time codes from an authenticator app (RFC 6238).
#pragma once

#include <optional>
#include <string>

#include "base/clock.h"

namespace platen::access {

/// 160 random bits in base32.
std::string new_totp_secret();
/// The number of the half minute that the code is for, if that is the one of `time` or next to it.
std::optional<std::int64_t> totp_step(const std::string& secret, const std::string& code, Millis time);
std::string otpauth_url(const std::string& secret, const std::string& username);
/// A QR code as a data: address.
std::string qr_image(const std::string& text);

}  // namespace platen::access
