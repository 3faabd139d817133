#include "gateway/catalog.h"

#include "gateway/native.h"

namespace platen::gateway {
namespace {

SharedAbility named(const std::vector<SharedAbility>& abilities, const std::string& name) {
  auto found = std::ranges::find(abilities, name, &Ability::name);
  if (found == abilities.end()) found = std::ranges::find(abilities, name, &Ability::hyphen_name);
  return found == abilities.end() ? nullptr : *found;
}

/// A name's words in one order and with one verb for each act, as those are what a model misremembers.
std::string sorted_words(const std::string& name) {
  static const std::map<std::string, std::string> verbs{
      {"create", "add"}, {"remove", "delete"}, {"list", "search"}, {"edit", "update"}};
  Strings words = split(lower(shorten(name, 100)), "-_/ ");
  for (auto& word : words) word = verbs.contains(word) ? verbs.at(word) : word;
  std::ranges::sort(words);
  return join(words, "-");
}

Strings near_names(const std::vector<SharedAbility>& abilities, const std::string& name) {
  constexpr std::size_t count = 3;
  Strings same_words;
  Strings names;
  for (const auto& ability : abilities) {
    names.push_back(ability->hyphen_name());
    if (sorted_words(names.back()) == sorted_words(name)) same_words.push_back(names.back());
  }
  Strings near = united(same_words, nearest(replace_all(name, "/", "-"), names, count));
  near.resize(std::min(near.size(), count));
  return near;
}

}  // namespace

std::vector<SharedAbility> Catalog::common() const {
  return built_in(false);
}

std::vector<SharedAbility> Catalog::all(sites::Age age) const {
  auto abilities = built_in(call_.site().index(age)->has_namespace("wc/v3"));
  for (auto& ability : native(age)) {
    if (!named(abilities, ability->hyphen_name())) abilities.push_back(std::move(ability));
  }
  return abilities;
}

SharedAbility Catalog::get(const std::string& name) const {
  auto abilities = common();
  if (auto found = named(abilities, name)) return found;
  if (call_.has_site()) {
    for (const auto age : {sites::Age::any, sites::Age::fresh}) {
      abilities = all(age);
      if (auto found = named(abilities, name)) return found;
    }
  } else if (!call_.reachable().empty() && (named(built_in(true), name) || !name.starts_with("blu"))) {
    call_.site();  // Only a site can tell whether it has this one, and this asks for one.
  }
  throw not_available(near_names(abilities, name));
}

SharedAbility Catalog::find_native(const std::string& name) const {
  for (const auto age : {sites::Age::any, sites::Age::fresh}) {
    if (auto found = named(native(age), name); found && found->name == name) return found;
  }
  return nullptr;
}

bool Catalog::is_allowed(std::string_view name, std::string_view category) const {
  const Settings& settings = call_.services().settings;
  return contains(settings.categories, category) ||
         std::ranges::any_of(settings.namespaces,
                             [&](const auto& prefix) { return name.starts_with(prefix); });
}

std::vector<SharedAbility> Catalog::built_in(bool with_shop) const {
  std::vector<SharedAbility> abilities;
  for (const Ability& ability : built_in_abilities()) {
    // These last as long as the program, so their pointers own nothing.
    const bool is_there =
        ability.only_asks_first ? call_.caller().asks_first : is_allowed(ability.name, ability.category);
    if (is_there && (with_shop || !ability.needs_shop())) {
      abilities.emplace_back(SharedAbility(), &ability);
    }
  }
  return abilities;
}

std::vector<SharedAbility> Catalog::native(sites::Age age) const {
  static const Strings tools{"blu/list-abilities", "blu/get-ability-schema", "blu/call-ability"};
  const auto index = call_.site().index(age);
  if (!index->routes().empty() && !index->has_namespace("wp-abilities/v1")) return {};
  std::vector<SharedAbility> abilities;
  const auto items = call_.site().native_abilities(age);
  for (const Json& item : items_of(*items)) {
    const std::string name = text_of(at(item, "name"));
    if (!is_allowed(name, text_of(at(item, "category"))) || contains(tools, name)) continue;
    if (auto ability = native_ability(item)) {
      abilities.push_back(std::make_shared<Ability>(std::move(*ability)));
    }
  }
  return abilities;
}

Error not_available(const Strings& near_names) {
  return Error(404, "Ability not found or not available.", "Find it with blu-list-abilities.")
      .with("did_you_mean", array_of(near_names));
}

}  // namespace platen::gateway
