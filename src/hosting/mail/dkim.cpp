#include "hosting/mail/dkim.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include <set>

#include "hosting/mail/delivery.h"
#include "hosting/servers/applying.h"

namespace platen::hosting {
namespace {

using store::text_in;

constexpr std::size_t key_bits = 2048;

/// In DER, and that in base64, which is how both DNS and OpenDKIM take a key.
std::string encoded(const EVP_PKEY* key, int (*encode)(const EVP_PKEY*, unsigned char**)) {
  std::string bytes(static_cast<std::size_t>(encode(key, nullptr)), '\0');
  auto* end = reinterpret_cast<unsigned char*>(bytes.data());
  encode(key, &end);
  return to_base64(bytes);
}

}  // namespace

DnsRecord DkimKey::record() const {
  return {"TXT", fmt::format("{}._domainkey.{}", selector, domain), "v=DKIM1; k=rsa; p=" + public_key};
}

Object DkimKey::describe() const {
  return {{"domain", domain},
          {"selector", selector},
          {"signingSelector", earlier_selector.empty() ? selector : earlier_selector},
          {"record", record().describe()},
          {"createdAt", created_at}};
}

std::vector<DkimKey> dkim_keys(const Platform& platform) {
  std::vector<DkimKey> keys;
  for (const auto& row : platform.database.run("SELECT * FROM dkim_keys ORDER BY domain")) {
    keys.push_back({text_in(row, "domain"), text_in(row, "selector"), text_in(row, "public_key"),
                    text_in(row, "earlier_selector"), store::number_in(row, "created_at")});
  }
  return keys;
}

std::optional<DkimKey> dkim_key_for(const Platform& platform, const std::string& name) {
  std::optional<DkimKey> nearest;
  for (const DkimKey& key : dkim_keys(platform)) {
    if (key.covers(name) && (!nearest || key.domain.size() > nearest->domain.size())) nearest = key;
  }
  return nearest;
}

DkimKey make_dkim_key(const Platform& platform, const std::string& domain, bool rotates) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> pair(
      EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", key_bits), EVP_PKEY_free);
  if (!pair) throw Error(500, "Cannot make a signing key.");
  // After two rotations in a row, it is still the first key that DNS has.
  const auto stored = platform.database.number(
      "INSERT INTO dkim_keys AS k (domain, selector, public_key, sealed_key, created_at) VALUES ($1, $2, $3, "
      "$4, $5) "
      "ON CONFLICT (domain) DO UPDATE SET selector = $2, public_key = $3, sealed_key = $4, created_at = $5, "
      "earlier_selector = coalesce(nullif(k.earlier_selector, ''), k.selector), "
      "sealed_earlier_key = coalesce(nullif(k.sealed_earlier_key, ''), k.sealed_key) WHERE $6 = 1 RETURNING "
      "1",
      {domain, "platen" + random_uuid().substr(0, 6), encoded(pair.get(), i2d_PUBKEY),
       platform.secrets.seal(encoded(pair.get(), i2d_PrivateKey)), now(), rotates ? 1 : 0});
  if (!stored)
    throw Error(409, fmt::format("{} has a signing key.", domain), "To replace it, pass rotate: true.");
  platform.database.run("DELETE FROM mail_checks");
  return dkim_key_for(platform, domain).value();
}

void complete_rotation(const Platform& platform, const DkimKey& key) {
  platform.database.run(
      "UPDATE dkim_keys SET earlier_selector = '', sealed_earlier_key = '' WHERE domain = $1 AND selector = "
      "$2",
      {key.domain, key.selector});
  sync_dkim(platform);
}

void remove_dkim_key(const Platform& platform, const DkimKey& key) {
  platform.database.run("DELETE FROM dkim_keys WHERE domain = $1", {key.domain});
  platform.database.run("DELETE FROM mail_checks");
}

Array signing_keys(const Platform& platform) {
  return array_from(
      platform.database.run(
          "SELECT domain, coalesce(nullif(earlier_selector, ''), selector) AS selector, "
          "coalesce(nullif(sealed_earlier_key, ''), sealed_key) AS sealed FROM dkim_keys ORDER BY domain"),
      [&](const store::Row& row) {
        return Object{{"domain", at(row, "domain")},
                      {"selector", at(row, "selector")},
                      {"key", platform.secrets.open(text_in(row, "sealed")).value_or("")}};
      });
}

Array sync_dkim(const Platform& platform) {
  return on_each_server(platform,
                        [&](const Server& server) { return try_applying_mail(platform, server.id); });
}

std::optional<std::string> domain_with_foreign_key(const Platform& platform, const Strings& held,
                                                   const Strings& wanted) {
  std::set<std::string> own_keys;
  for (const auto& name : mail_domains_of(held))
    own_keys.insert(dkim_key_for(platform, name).value_or(DkimKey()).domain);
  for (const auto& name : mail_domains_of(wanted)) {
    if (const auto key = dkim_key_for(platform, name); key && !own_keys.contains(key->domain)) return name;
  }
  return std::nullopt;
}

}  // namespace platen::hosting
