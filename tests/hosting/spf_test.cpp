#include "hosting/mail/spf.h"

#include "support/helpers.h"

namespace platen::hosting {
namespace {

bool allows(const std::string& record, const std::string& address) {
  const std::map<std::pair<RecordType, std::string>, Strings> zone{
      {{RecordType::txt, "a.test"}, {"site-verification=1", record}},
      {{RecordType::txt, "other.test"}, {"v=spf1 ip4:198.51.100.0/24 -all"}},
      {{RecordType::a, "a.test"}, {"192.0.2.1"}},
      {{RecordType::mx, "a.test"}, {"mx.a.test"}},
      {{RecordType::a, "mx.a.test"}, {"192.0.2.25"}},
      {{RecordType::aaaa, "mx.a.test"}, {"2001:db8::25"}}};
  const auto resolve = [&](RecordType type, const std::string& name) {
    return zone.contains({type, name}) ? zone.at({type, name}) : Strings();
  };
  return spf_allows(resolve, "a.test", address);
}

TEST(Spf, FollowsEachMechanismInOrder) {
  EXPECT_TRUE(allows("v=spf1 a -all", "192.0.2.1"));
  EXPECT_FALSE(allows("v=spf1 a -all", "192.0.2.2"));
  EXPECT_TRUE(allows("v=spf1 a/30 -all", "192.0.2.2"));
  EXPECT_TRUE(allows("V=SPF1 MX ~all", "192.0.2.25"));
  EXPECT_TRUE(allows("v=spf1 mx//64 -all", "2001:db8::1"));
  EXPECT_TRUE(allows("v=spf1 ip6:2001:db8::/32 -all", "2001:db8:1::1"));
  EXPECT_FALSE(allows("v=spf1 ip6:2001:db8::/32 -all", "192.0.2.1"));
  EXPECT_FALSE(allows("v=spf1 -ip4:192.0.2.1 +all", "192.0.2.1"));
  EXPECT_FALSE(allows("v=spf1 ?all", "192.0.2.1"));
  EXPECT_TRUE(allows("v=spf1 include:other.test a -all", "198.51.100.9"));
  EXPECT_TRUE(allows("v=spf1 include:other.test a -all", "192.0.2.1"));
  EXPECT_TRUE(allows("v=spf1 redirect=other.test", "198.51.100.9"));
}

TEST(Spf, NamesWhatIsWrongOrBeyondIt) {
  const auto fault_of = [](const char* record) { return error_from([&] { allows(record, "192.0.2.9"); }); };
  EXPECT_THAT(fault_of("v=spf1 include:a.test"), testing::HasSubstr("more than 10 lookups"));
  EXPECT_THAT(fault_of("v=spf1 include:gone.test"), testing::HasSubstr("gone.test has 0 SPF records"));
  EXPECT_THAT(fault_of("v=spf1 ipv4:192.0.2.9"), testing::StartsWith("400 ipv4:192.0.2.9"));
  EXPECT_THAT(fault_of("v=spf1 exists:%{i}.a.test"), testing::StartsWith("501"));
}

TEST(Spf, AddsAddressesAndKeepsTheRest) {
  EXPECT_EQ(spf_with("", {"192.0.2.1", "2001:db8::1"}), "v=spf1 ip4:192.0.2.1 ip6:2001:db8::1 ~all");
  EXPECT_EQ(spf_with("v=spf1 include:other.test -all", {"192.0.2.1"}),
            "v=spf1 ip4:192.0.2.1 include:other.test -all");
  EXPECT_EQ(spf_with("v=spf1 a ip4:192.0.2.1 -all", {"192.0.2.1"}), "v=spf1 a ip4:192.0.2.1 -all");
}

}  // namespace
}  // namespace platen::hosting
