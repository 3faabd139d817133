#include "changes/risk.h"

namespace platen::changes {

bool needs_approval(const Draft& draft, const Options& options) {
  if (draft.deletes() || draft.step.action == Action::other || options.replace_all) return true;
  const Object sent = draft.sent();
  if (draft.target().is("user")) {
    return draft.step.action == Action::create ||
           !pick(sent, {"roles", "role", "password", "email", "meta"}).empty();
  }
  if (draft.target().is("settings")) {
    return !pick(sent, {"email", "url", "home", "default_role", "users_can_register"}).empty();
  }
  return contains({"trash", "spam"}, text_of(at(sent, "status")));
}

}  // namespace platen::changes
