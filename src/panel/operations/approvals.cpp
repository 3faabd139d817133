// Held calls, which only a person in a browser sees and decides.
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

Reply list_approvals(Call& call) {
  gate::Approvals& approvals = call.services().gate.approvals;
  const Array items =
      approvals.list(call.text("status"), call.number("limit").value(), call.number("offset").value_or(0));
  return {.body = Object{{"items", items}, {"total", approvals.count(call.text("status"))}}};
}

Reply decide(Call& call) {
  gate::Approvals& approvals = call.services().gate.approvals;
  approvals.decide(call.number("id").value(), call.flag("approve"), call.caller().name);
  return {.body = Object{{"approval", approvals.get(call.number("id").value())}}};
}

}  // namespace

Declarations approval_operations() {
  return {
      {.endpoint = "GET /api/approvals",
       .summary = "List the held calls with their previews, newest first. Each has the id of its job.",
       .level = Level::full,
       .tool = Tool::none,
       .query =
           R"({"status": {"type": "string", "enum": ["pending", "approved", "refused", "expired", "withdrawn"]}})",
       .returns =
           "{items: [{id, status, summary, siteSlug, createdBy, preview: {call, input, diff}, …}], total}",
       .list = "items",
       .handler_pages = true,
       .session_only = true,
       .handler = list_approvals},
      {.endpoint = "POST /api/approvals/:id/decision",
       .summary = "Let a held call be made, once, or refuse it.",
       .level = Level::full,
       .tool = Tool::none,
       .body = R"({"approve": {"type": "boolean"}})",
       .required = {"approve"},
       .returns = "{approval}",
       .session_only = true,
       .handler = decide},
  };
}

}  // namespace platen::panel
