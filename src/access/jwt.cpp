#include "access/jwt.h"

#include <fmt/format.h>
#include <jwt/jwt.hpp>
#include <openssl/pem.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/pattern.h"
#include "base/secrets.h"

namespace platen::access {
namespace {

constexpr std::chrono::hours key_lifetime{1};

Error refused(const std::string& why) {
  return {401, "The token is refused: " + why + ".", "Get a new one from its issuer."};
}

Json decode_part(const std::string& part) {
  return try_parse_json(from_base64(part).value_or("")).value_or(nullptr);
}

double seconds_in(const Json& claim) {
  if (!claim.is_number()) throw refused("its exp or nbf is missing or is not a number");
  return claim.to_number<double>();
}

void check_claims(const Json& claims, const Settings& settings) {
  const double time = static_cast<double>(now()) / 1000;
  if (seconds_in(at(claims, "exp")) <= time) throw refused("it has expired");
  if (!at(claims, "nbf").is_null() && seconds_in(at(claims, "nbf")) > time) {
    throw refused("it is not valid yet");
  }
  if (text_of(at(claims, "iss")) != settings.jwt_issuer) throw refused("it has another issuer");
  const Json& audience = at(claims, "aud");
  const Strings audiences = audience.is_array() ? texts_of(audience) : Strings{text_of(audience)};
  if (std::ranges::find_first_of(audiences, settings.jwt_audiences) == audiences.end()) {
    throw refused("it is for another audience");
  }
}

}  // namespace

JwtVerifier::JwtVerifier(const Settings& settings, http::Client& client)
    : settings_(settings), client_(client), key_(key_lifetime) {}

std::string JwtVerifier::verify(const std::string& token) {
  if (settings_.jwt_key.empty() || settings_.jwt_issuer.empty() || settings_.jwt_audiences.empty() ||
      settings_.jwt_callers.empty() || settings_.jwt_site.empty()) {
    throw Error(401, "This bearer token is not a Platen key, and JWTs are not set up.",
                "Use a key from `platen key create NAME`, or set jwt.key, jwt.issuer, jwt.audiences, "
                "jwt.callers and jwt.site.");
  }
  static const Pattern shape(R"(([\w-]+)\.([\w-]+)\.([\w-]+))");
  const auto parts = shape.groups(token);
  if (!parts) throw refused("it is not a signed JWT");
  if (at(decode_part((*parts)[0]), "alg") != "RS256") throw refused("it is not signed with RS256");

  const auto key = key_.get("", Cache<std::string>::Clock::now() - key_lifetime, [&] { return load_key(); });
  const std::string signed_text = (*parts)[0] + "." + (*parts)[1];
  if (!jwt::PEMSign<jwt::algo::RS256>::verify(*key, signed_text, (*parts)[2]).first) {
    throw refused("its signature is wrong");
  }
  const Json claims = decode_part((*parts)[1]);
  check_claims(claims, settings_);

  const std::string actor = text_of(at(claims, "act", "sub"));
  const std::string subject = actor.empty() ? text_of(at(claims, "sub")) : actor;
  std::string caller = subject.substr(subject.rfind(':') + 1);
  if (!contains(settings_.jwt_callers, caller)) throw refused("its caller is not in jwt.callers");
  return caller;
}

std::string JwtVerifier::load_key() const {
  try {
    const auto url = http::Url::parse(settings_.jwt_key);
    if (url && !url->is_loopback() && (url->scheme != "https" || settings_.offline)) {
      throw std::runtime_error("it is fetched only over https, and not while offline");
    }
    const std::string text = url ? client_.send({.url = *url, .max_bytes = megabyte}).body
                                 : read_file(settings_.jwt_key, megabyte);
    std::string pem = trim(without_bom(text));
    const std::unique_ptr<BIO, decltype(&BIO_free)> source(
        BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), &BIO_free);
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
        PEM_read_bio_PUBKEY(source.get(), nullptr, nullptr, nullptr), &EVP_PKEY_free);
    if (!key || EVP_PKEY_get_base_id(key.get()) != EVP_PKEY_RSA) {
      throw std::runtime_error("it is not an RSA public key in PEM");
    }
    return pem;
  } catch (const std::exception& failure) {
    log_error(fmt::format("Cannot load jwt.key: {}", failure.what()));
    throw Error(401, "The issuer's key could not be loaded.", "Check jwt.key; Platen's log has the cause.");
  }
}

}  // namespace platen::access
