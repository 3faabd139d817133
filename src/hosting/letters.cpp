#include "hosting/letters.h"

#include <fmt/format.h>

#include "hosting/mail/delivery.h"

namespace platen::hosting {
namespace {

Json deliver(const Platform& platform, jobs::Run& run) {
  send_mail(platform, first_server, "platen@" + platform.servers.get(first_server).mail_hostname(),
            text_of(run.parameter("message")), run.cancelled());
  return nullptr;
}

}  // namespace

void send_letter(const Platform& platform, const std::string& to, const std::string& subject,
                 const std::string& text) {
  jobs::Order order = own_order("panel.mail", subject);
  order.lane = "mail";
  order.parameters["message"] =
      fmt::format("To: {}\nSubject: {}\nAuto-Submitted: auto-generated\n\n{}\n", to, subject, text);
  platform.jobs.add_behind(order);
}

void add_letter_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "panel.mail",
                   .label = "Send mail",
                   .description = "Mails a link for an account.",
                   .work = bound(platform, deliver),
                   .internal = true});
}

}  // namespace platen::hosting
