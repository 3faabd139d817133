#pragma once

#include "changes/change.h"
#include "changes/revert.h"

namespace platen::changes {

/// Takes back one step, by writes along the ordinary path.
class StepUndo {
 public:
  /// A {kind, old_id, new_id} is added to `restored` for each item that comes back under a new id.
  StepUndo(Change& change, const Step& step, bool force, Array& restored);

  /// An item of the step's time, as it is known now.
  Target present(const Target& item) const { return with_present_ids(item, present_id_); }
  Target target() const { return present(step_.target); }
  /// Why the step cannot be undone, or "".
  std::string obstacle() const;

  /// Throws a 409 Error if the item has been changed since.
  void check() const;
  void preview() const;
  void run() const;
  /// Brings back what went with a deleted item. It can be run again, and then does only what is left.
  void mend_dependents() const;

 private:
  Object present(const Kind& kind, const Object& state) const {
    return with_present_ids(kind, state, present_id_);
  }
  void refuse_conflicts(const Strings& paths) const;
  Write deletion() const;
  Write reversal() const;
  bool release_template() const;
  void release_stock(Write& deletion) const;
  void recreate(const Target& gone, const Object& state, std::optional<std::int64_t> undoes) const;
  void mend_child(const Json& child) const;
  void mend_link(const Json& link) const;

  Change& change_;
  const Step& step_;
  bool force_;
  Array& restored_;
  PresentId present_id_;
};

}  // namespace platen::changes
