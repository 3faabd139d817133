// Random values, hashes, base64 and encryption, from libsodium.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace platen {

/// 43 characters that are safe in a URL, holding 256 random bits.
std::string random_token();
std::string random_uuid();
/// 24 letters and digits, for a person to copy.
std::string random_password();
/// A 256-bit BLAKE2b hash in hexadecimal.
std::string hash_of(std::string_view bytes);
/// SHA-256 in hexadecimal, for hashes that others must be able to compute.
std::string sha256_of(std::string_view bytes);

/// Argon2id, with its salt and costs. Only one is worked out at a time, as each takes 64 MB.
std::string hash_password(std::string_view password);
bool is_password(std::string_view password, const std::string& hash);

std::string to_base64(std::string_view bytes);
/// Allows line breaks, missing padding and the URL alphabet.
std::optional<std::string> from_base64(std::string_view text);

/// Whether `signature` is that of `bytes` under an Ed25519 public key of 32 bytes.
bool is_signed(std::string_view bytes, std::string_view signature, std::string_view key);

/// Encrypts what the store must be able to read back, with a key that is kept outside the store.
class SecretBox {
 public:
  /// The first seal() makes the key file.
  explicit SecretBox(std::filesystem::path key_file) : key_file_(std::move(key_file)) {}

  std::string seal(std::string_view secret) const;
  /// Nothing if the key is missing or is not the one that sealed it.
  std::optional<std::string> open(std::string_view sealed) const;
  const std::filesystem::path& key_file() const { return key_file_; }

 private:
  std::string read_key() const;

  std::filesystem::path key_file_;
};

}  // namespace platen
