#include "host/mail/log.h"
#include "support/helpers.h"

namespace platen::host::mail {
namespace {

const Millis new_year = parse_date("2027-01-01 00:10").value();

TEST(MailLog, ReadsADeliveryOfTheYearBefore) {
  const Json event = event_in(
      "Dec 31 23:59:58 mail postfix/smtp[9]: 4Xk9: to=<Ana@b.test>, relay=mx.b.test[192.0.2.1]:25, "
      "delay=0.1, delays=0/0/0/0, dsn=2.0.0, status=sent (250 OK, status=bounced (no))",
      new_year);
  EXPECT_EQ(event, (Object{{"time", parse_date("2026-12-31T23:59:58Z").value()},
                           {"queueId", "4Xk9"},
                           {"recipient", "ana@b.test"},
                           {"status", "sent"},
                           {"detail", "250 OK, status=bounced (no)"}}));
}

TEST(MailLog, ReadsAnExpiryAndPassesOverTheRest) {
  const Json event = event_in(
      "Jan  1 00:05:00 mail postfix/qmgr[9]: 4Xk9: from=<a@a.test>, status=expired, returned to sender",
      new_year);
  EXPECT_EQ(event, (Object{{"time", new_year - 300'000}, {"queueId", "4Xk9"}, {"status", "expired"}}));
  EXPECT_EQ(
      event_in("Jan  1 00:05:00 mail postfix/cleanup[9]: 4Xk9: message-id=<mail 1 2 a sent b c d>", new_year),
      nullptr);
}

}  // namespace
}  // namespace platen::host::mail
