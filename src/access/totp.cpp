#include "access/totp.h"

#include <fmt/format.h>
#include <liboath/oath.h>
#include <qrencode.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "base/secrets.h"
#include "http/url.h"

namespace platen::access {
namespace {

constexpr std::size_t secret_bytes = 20;
constexpr std::size_t digits = 6;

std::string recoded(int (*recode)(const char*, std::size_t, char**, std::size_t*), const std::string& text) {
  static const int started = oath_init();
  char* result = nullptr;
  std::size_t size = 0;
  if (started != OATH_OK || recode(text.data(), text.size(), &result, &size) != OATH_OK) {
    throw std::runtime_error("liboath failed");
  }
  const std::unique_ptr<char, void (*)(void*)> owned(result, std::free);
  return {result, size};
}

}  // namespace

std::string new_totp_secret() {
  return recoded(oath_base32_encode, from_base64(random_token()).value().substr(0, secret_bytes));
}

std::optional<std::int64_t> totp_step(const std::string& secret, const std::string& code, Millis time) {
  const std::string key = recoded(oath_base32_decode, secret);
  std::uint64_t step = 0;
  if (code.size() != digits ||
      oath_totp_validate4(key.data(), key.size(), time / 1000, OATH_TOTP_DEFAULT_TIME_STEP_SIZE, 0, 1,
                          nullptr, &step, 0, code.c_str()) < 0) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(step);
}

std::string otpauth_url(const std::string& secret, const std::string& username) {
  return fmt::format("otpauth://totp/Platen:{}?secret={}&issuer=Platen", http::percent_encode(username),
                     secret);
}

std::string qr_image(const std::string& text) {
  const std::unique_ptr<QRcode, void (*)(QRcode*)> code(
      QRcode_encodeString8bit(text.c_str(), 0, QR_ECLEVEL_M), QRcode_free);
  if (!code) throw std::runtime_error("libqrencode failed");
  const int width = code->width;
  std::string squares;
  for (int index = 0; index < width * width; ++index) {
    if ((code->data[index] & 1) != 0) squares += fmt::format("M{} {}h1v1h-1z", index % width, index / width);
  }
  return "data:image/svg+xml;base64," +
         to_base64(fmt::format(
             R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="-4 -4 {0} {0}" shape-rendering="crispEdges">)"
             R"(<path fill="#fff" d="M-4-4h{0}v{0}H-4z"/><path d="{1}"/></svg>)",
             width + 8, squares));
}

}  // namespace platen::access
