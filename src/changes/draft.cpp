#include "changes/draft.h"

#include "changes/item.h"
#include "changes/state.h"
#include "changes/verify.h"

namespace platen::changes {

Object Draft::sent() const {
  Object fields;
  for (const auto& [name, value] : write.request.body) {
    if (write.request.method != "DELETE" && !is_steering(name)) fields[name] = value;
  }
  return plain_fields(*target().kind, std::move(fields));
}

void Draft::verify(const Object& stored, Report& report) const {
  if (!write.verify) return;
  for (const Json& entry : find_not_applied(*target().kind, sent(), stored, accepted)) {
    report.add_not_applied(write.label + text_of(at(entry, "path")), text_of(at(entry, "reason")));
  }
}

}  // namespace platen::changes
