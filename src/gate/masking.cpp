#include "gate/masking.h"

#include "base/pattern.h"

namespace platen::gate {
namespace {

bool is_secret(std::string_view key) {
  static const Pattern secret(R"(passw(or)?d|passphrase|secret|(^|[_-])(pass|pwd|token|nonce)($|[_-])|)"
                              R"((api|access|private|licen[cs]e|consumer|auth|order)[_-]?key)");
  return secret.occurs_in(key);
}

bool is_private(std::string_view key, const Json& value) {
  // An avatar's address is a hash of an e-mail address, and WooCommerce's meta_data holds copies of anything.
  static const Pattern personal(R"(e-?mail|phone|address|postcode|(^|_)ip$|user_agent|avatar_urls?$|)"
                                R"(^(billing|shipping)_(city|company|state)$|)"
                                R"(^(meta_data|customer_note|payment_url|transaction_id)$)");
  if (value.is_bool() || value.is_null()) return false;
  return is_secret(key) || personal.occurs_in(key) ||
         ((key == "billing" || key == "shipping") && value.is_object());
}

}  // namespace

void mask(Json& value) {
  // Shops often use an e-mail address as the user name.
  static const Pattern email(R"([^\s@/<>]+@[^\s@/<>]+\.\pL{2,})");
  static const Pattern file_name(R"(.+@\dx\.\w+)");
  if (auto* text = value.if_string(); text != nullptr && email.matches(*text) && !file_name.matches(*text)) {
    value = "[hidden]";
  }
  if (auto* items = value.if_array()) std::ranges::for_each(*items, mask);
  if (!value.is_object()) return;

  Object kept;
  for (auto& member : value.get_object()) {
    if (is_private(member.key(), member.value())) continue;
    mask(member.value());
    kept[member.key()] = std::move(member.value());
  }
  value = std::move(kept);
}

void hide_secrets(Json& value) {
  if (auto* items = value.if_array()) std::ranges::for_each(*items, hide_secrets);
  if (!value.is_object()) return;
  for (auto& member : value.get_object()) {
    if (member.value().is_string() && is_secret(member.key())) member.value() = "•••";
    hide_secrets(member.value());
  }
}

void mask_users(Json& users) {
  if (auto* list = users.if_array()) std::ranges::for_each(*list, mask_users);
  if (!users.is_object()) return;
  for (const char* field : {"slug", "link"}) users.get_object().erase(field);
}

}  // namespace platen::gate
