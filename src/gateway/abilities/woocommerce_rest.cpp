// The abilities that WooCommerce offers only at its own MCP endpoint, supplied here over its REST routes.
#include <fmt/format.h>

#include "gateway/abilities/all.h"
#include "gateway/rest_ability.h"

namespace platen::gateway {
namespace {

Answer run_unwrapped(const Ability& ability, Call& call) {
  Answer answer = run_rest_ability(ability, call);
  if (answer.message.is_array()) answer.message = Object{{"data", answer.message}};
  answer.form = Answer::Form::bare;
  return answer;
}

struct Verb {
  std::string name;
  std::string method;
  Effect effect;
  bool on_item;
  std::string description;
};

}  // namespace

void add_woocommerce_rest_abilities(Abilities& abilities) {
  const std::vector<Verb> verbs{
      {"List", "GET", Effect::read, false, "List {}s, with every WooCommerce filter."},
      {"Get", "GET", Effect::read, true, "Read one {}."},
      {"Create", "POST", Effect::create, false, "Create one {}, with any WooCommerce field."},
      {"Update", "PUT", Effect::update, true, "Change any WooCommerce field of one {}."},
      {"Delete", "DELETE", Effect::remove, true, "Move one {} to the trash."}};
  for (const std::string subject : {"Product", "Order"}) {
    const std::string noun = lower(subject);
    for (const Verb& verb : verbs) {
      if (noun == "order" && verb.effect == Effect::remove) continue;
      abilities.push_back({
          .name = fmt::format("woocommerce/{}s-{}", noun, lower(verb.name)),
          .group = fmt::format("woocommerce-{}s", noun),
          .label = fmt::format("{} {}{}", verb.name, subject, verb.name == "List" ? "s" : ""),
          .description = fmt::format(fmt::runtime(verb.description), noun),
          .effect = verb.effect,
          .capability = noun == "order"                 ? "edit_shop_orders"
                        : verb.effect == Effect::remove ? "delete_products"
                                                        : "edit_products",
          .properties = verb.on_item ? id_property : "{}",
          .required = verb.on_item ? Strings{"id"} : Strings{},
          .rest = fmt::format("{} /wc/v3/{}s{}", verb.method, noun, verb.on_item ? "/{id}" : ""),
          .handler = run_unwrapped,
          .hints = annotations(verb.effect == Effect::read ? Json(true) : Json(), nullptr, nullptr),
          .category = "woocommerce-rest",
          .inputs_from_route = !verb.on_item || verb.effect == Effect::update,
      });
    }
  }
}

}  // namespace platen::gateway
