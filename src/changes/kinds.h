// The kinds of item that Platen can read back, and so guard, verify and undo, and the routes they are at.
#pragma once

#include <string>

#include "sites/connection.h"

namespace platen::changes {

struct Kind {
  std::string name;    ///< As the journal stores it.
  std::string family;  ///< Kinds of one family draw their ids from one sequence.
  Strings editable;    ///< To which the site's index adds the fields of its plugins.
  Strings row;         ///< What it takes to choose an item from a list.
  Strings shown;       ///< What else one item shows.
  bool has_trash = false;
  /// What a user needs to see and undo anyone's changes, and their own if that is less.
  std::string capability;
  std::string own_capability;
};

/// The last of them, "other", stands for every route that none of the rest is at.
const std::vector<Kind>& all_kinds();
const Kind& kind_named(std::string_view name);

/// An item, or a collection to create one in.
struct Target {
  const Kind* kind = nullptr;
  std::string collection;  ///< For the kind "other", the whole route.
  std::string item;

  bool is(std::string_view kind_name) const { return kind->name == kind_name; }
  bool is_item() const { return !item.empty() || is("settings"); }
  std::string route() const { return item.empty() ? collection : collection + "/" + item; }
  /// Such as "post 5".
  std::string name() const;
};

/// What a route leads to, however it is spelled.
Target find_target(sites::Connection& site, const std::string& route);

/// Whether a post type holds what people write, as against WordPress's own records and its media.
bool is_content_type(std::string_view slug);

}  // namespace platen::changes
