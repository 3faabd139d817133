#include "changes/step.h"

#include <fmt/format.h>

#include <array>

#include "changes/state.h"

namespace platen::changes {

std::string name_of(Action action) {
  static constexpr std::array names{"create", "update", "trash", "delete", "other"};
  return names.at(static_cast<std::size_t>(action));
}

std::string name_of(Outcome outcome) {
  static constexpr std::array names{"unknown", "written", "not_written"};
  return names.at(static_cast<std::size_t>(outcome));
}

void Step::conclude(const Object& state_before, const Object& state_after, const Object& sent) {
  outcome = Outcome::written;
  before.clear();
  after.clear();
  const auto is_draft = [](const Object& state) {
    return contains({"draft", "pending", "auto-draft"}, text_of(at(state, "status")));
  };
  const bool date_given = std::ranges::any_of(
      sent, [](const auto& field) { return is_floating_date(field.key()) && !field.value().is_null(); });
  for (const auto& field : united(keys_of(state_after), keys_of(sent))) {
    Json from = at(state_before, field);
    Json to = at(state_after, field);
    if (holds_hidden(at(sent, field)) && to.is_null()) to = hidden;  // A user's password is never read back.
    if (from == to) continue;
    // A date that moves unasked is a draft's, which follows the clock. Null stands for that.
    if (is_floating_date(field) && !date_given) {
      if (sent.contains(field)) {
        to = nullptr;
      } else if (is_draft(state_after) || !is_draft(state_before) || field.starts_with("date_created")) {
        continue;
      } else {
        from = nullptr;
      }
    }
    before[field] = std::move(from);
    after[field] = std::move(to);
  }
}

std::string summary_of(const Step& step) {
  const std::string verb =
      step.action == Action::other ? text_of(at(step.context, "method")) : name_of(step.action);
  std::string text = verb + " " + step.target.name();
  if (!step.title.empty()) text += fmt::format(" \"{}\"", step.title);
  if (step.action != Action::update) return text;
  return text + ": " +
         (step.after.empty() ? "nothing changed" : shorten(join(keys_of(step.after), ", "), 100));
}

}  // namespace platen::changes
