#include "changes/revert.h"

#include "support/helpers.h"

namespace platen::changes {
namespace {

TEST(Revert, KeepsLaterEditsOfOtherKeys) {
  const Reversal reversal =
      revert(object(R"({"styles": {"color": {"text": "a"}}})"),
             object(R"({"styles": {"color": {"text": "b", "link": "c"}}})"),
             object(R"({"title": "later", "styles": {"color": {"text": "b", "link": "c"}, "spacing": 1}})"));
  EXPECT_EQ(reversal.wanted, object(R"({"styles": {"color": {"text": "a"}, "spacing": 1}})"));
  EXPECT_EQ(reversal.conflicts, Strings{});
}

TEST(Revert, NamesWhatWasChangedSince) {
  const Reversal reversal =
      revert(object(R"({"meta": {"a": 1}, "title": "x"})"), object(R"({"meta": {"a": 2}, "title": "y & z"})"),
             object(R"({"meta": {"a": 3}, "title": "y &amp; z"})"));
  EXPECT_EQ(reversal.conflicts, Strings{"meta.a"});
}

TEST(Revert, PutsATermBackInPlaceOfTheDefaultAndKeepsNewOnes) {
  const Reversal reversal = relink(object(R"({"categories": [9]})"), object(R"({"categories": [7]})"),
                                   object(R"({"categories": [1]})"), object(R"({"categories": [1, 4]})"));
  EXPECT_EQ(reversal.wanted, object(R"({"categories": [4, 9]})"));
}

TEST(Revert, DoesNotRepublishAPostWithoutItsPassword) {
  EXPECT_EQ(fields_to_recreate(kind_named("post"),
                               object(R"({"title": "a", "status": "publish", "password": "[hidden]"})")),
            object(R"({"title": "a", "status": "draft"})"));
}

TEST(Revert, BringsReferencesUpToDateByFamily) {
  const auto moved = [](const std::string& family, std::int64_t id) {
    return family == "term" && id == 7 ? 9 : id;
  };
  EXPECT_EQ(
      with_present_ids(kind_named("post"),
                       object(R"({"author": 7, "menu_order": 7, "tags": [7, 8], "harbours": [7]})"), moved),
      object(R"({"author": 7, "menu_order": 7, "tags": [9, 8], "harbours": [9]})"));
}

}  // namespace
}  // namespace platen::changes
