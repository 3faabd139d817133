#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gate/gate.h"

namespace platen::gateway {

using gate::Answer;
using gate::Call;
using gate::Effect;

struct Ability;
using Handler = std::function<Answer(const Ability&, Call&)>;

/// An ability, declared once. Its validation, permission check, listing and reference page all come from
/// this.
struct Declaration {
  std::string name;  ///< In slash form, such as "blu/get-post".
  std::string group;
  std::string label;
  std::string description;
  Effect effect = Effect::unset;
  std::string capability;
  /// The `properties` of its JSON Schema. The options of reads and writes are added.
  std::string properties = "{}";
  Strings required;
  bool closed = false;  ///< It takes no other input.

  /// Such as "PUT /wp/v2/posts/{id}". With it, most abilities need no handler.
  std::string rest;
  Object defaults;                             ///< For inputs that are missing or empty.
  Object forced;                               ///< Query parameters that the caller cannot change.
  std::map<std::string, std::string> renamed;  ///< Inputs that WordPress knows by another name.
  Strings row;                                 ///< The fields of a list row, if not those of the item's kind.

  Handler handler;
  std::optional<Object> hints;  ///< Its annotations, if not those of its effect.
  std::string category = "blu-mcp";
  bool masked = true;  ///< See gate::Operation.
  /// Its inputs are its route's, as the site publishes them.
  bool inputs_from_route = false;

  bool only_asks_first = false;  ///< It is there only for a caller who must ask first.

  bool needs_shop() const { return contains(rest, " /wc/"); }
};

struct Ability : Declaration {
  /// Throws if the declaration is incomplete or its schema is broken.
  explicit Ability(Declaration declaration);
  /// For one that a plugin publishes, whose input the site validates.
  Ability(Declaration declaration, Json site_schema);

  const std::string& hyphen_name() const { return hyphen_name_; }
  std::string method() const { return rest.substr(0, rest.find(' ')); }
  /// The route as declared, with any "{id}".
  std::string route() const { return rest.substr(rest.find(' ') + 1); }
  bool declares(std::string_view input) const { return schema_ && schema_->declares(input); }

  /// {name, label, description, annotations}.
  const Object& summary() const { return summary_; }
  /// As clients see it. Without a site, inputs_from_route shows only what is declared.
  Json input_schema(Call* call) const;
  Answer run(Call& call, Object input) const;

 private:
  Object summarise() const;

  std::string hyphen_name_ = replace_all(name, "/", "-");
  Object summary_ = summarise();
  std::optional<Schema> schema_;
  Json site_schema_;
};

using Abilities = std::vector<Declaration>;

/// Every ability of Platen's own, in the order in which they are listed.
const std::vector<Ability>& built_in_abilities();

Object annotations(const Json& readonly, const Json& destructive, const Json& idempotent);

}  // namespace platen::gateway
