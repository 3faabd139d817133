#include "base/secrets.h"

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace platen {
namespace {

std::mutex hashing_a_password;

void start_sodium() {
  static const int result = sodium_init();
  if (result < 0) throw std::runtime_error("libsodium did not start");
}

unsigned char* bytes_in(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string random_bytes(std::size_t count) {
  start_sodium();
  std::string bytes(count, '\0');
  randombytes_buf(bytes.data(), count);
  return bytes;
}

std::string encode(std::string_view bytes, int variant) {
  std::string text(sodium_base64_encoded_len(bytes.size(), variant), '\0');
  sodium_bin2base64(text.data(), text.size(), bytes_of(bytes), bytes.size(), variant);
  text.pop_back();
  return text;
}

}  // namespace

std::string random_token() {
  return encode(random_bytes(32), sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

std::string random_password() {
  constexpr std::string_view symbols = "abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789";
  std::string password(24, ' ');
  for (char& symbol : password) symbol = symbols[randombytes_uniform(symbols.size())];
  return password;
}

std::string random_uuid() {
  return boost::uuids::to_string(boost::uuids::random_generator()());
}

std::string hash_of(std::string_view bytes) {
  start_sodium();
  std::array<unsigned char, crypto_generichash_BYTES> hash{};
  crypto_generichash(hash.data(), hash.size(), bytes_of(bytes), bytes.size(), nullptr, 0);
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

std::string sha256_of(std::string_view bytes) {
  std::array<unsigned char, crypto_hash_sha256_BYTES> hash{};
  crypto_hash_sha256(hash.data(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

std::string hash_password(std::string_view password) {
  start_sodium();
  const std::scoped_lock lock(hashing_a_password);
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (crypto_pwhash_str_alg(hash.data(), password.data(), password.size(), crypto_pwhash_OPSLIMIT_MODERATE,
                            crypto_pwhash_MEMLIMIT_INTERACTIVE, crypto_pwhash_ALG_ARGON2ID13) != 0) {
    throw std::bad_alloc();
  }
  return hash.data();
}

bool is_password(std::string_view password, const std::string& hash) {
  start_sodium();
  const std::scoped_lock lock(hashing_a_password);
  return crypto_pwhash_str_verify(hash.c_str(), password.data(), password.size()) == 0;
}

std::string to_base64(std::string_view bytes) {
  return encode(bytes, sodium_base64_VARIANT_ORIGINAL);
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string digits = trim(text, "= \t\r\n");
  std::ranges::replace(digits, '-', '+');
  std::ranges::replace(digits, '_', '/');
  std::string bytes(digits.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(bytes_in(bytes), bytes.size(), digits.data(), digits.size(), " \t\r\n", &size,
                        nullptr, sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

bool is_signed(std::string_view bytes, std::string_view signature, std::string_view key) {
  start_sodium();
  return signature.size() == crypto_sign_BYTES && key.size() == crypto_sign_PUBLICKEYBYTES &&
         crypto_sign_verify_detached(bytes_of(signature), bytes_of(bytes), bytes.size(), bytes_of(key)) == 0;
}

std::string SecretBox::read_key() const {
  start_sodium();
  const auto key = from_base64(without_bom(read_file(key_file_, 1024)));
  if (!key || key->size() != crypto_secretbox_KEYBYTES) {
    throw Error(500, fmt::format("{} does not hold a key.", key_file_.string()),
                "Restore it from a backup, or delete it and connect each site again.");
  }
  return *key;
}

std::string SecretBox::seal(std::string_view secret) const {
  create_private_file(key_file_, to_base64(random_bytes(crypto_secretbox_KEYBYTES)) + "\n");
  const std::string nonce = random_bytes(crypto_secretbox_NONCEBYTES);
  std::string box(secret.size() + crypto_secretbox_MACBYTES, '\0');
  crypto_secretbox_easy(bytes_in(box), bytes_of(secret), secret.size(), bytes_of(nonce),
                        bytes_of(read_key()));
  return to_base64(nonce + box);
}

std::optional<std::string> SecretBox::open(std::string_view sealed) const {
  constexpr std::size_t overhead = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES;
  const auto bytes = from_base64(sealed);
  if (!std::filesystem::exists(key_file_) || !bytes || bytes->size() < overhead) return std::nullopt;
  const auto box = std::string_view(*bytes).substr(crypto_secretbox_NONCEBYTES);
  std::string secret(bytes->size() - overhead, '\0');
  if (crypto_secretbox_open_easy(bytes_in(secret), bytes_of(box), box.size(), bytes_of(*bytes),
                                 bytes_of(read_key())) != 0) {
    return std::nullopt;
  }
  return secret;
}

}  // namespace platen
