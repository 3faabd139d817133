#include "wordpress/reply.h"

#include "support/helpers.h"

namespace platen::wordpress {
namespace {

std::optional<Reply> reply_to(const std::string& body, const char* type = "application/json") {
  http::Response response{.body = body};
  response.headers.add("Content-Type", type);
  return read_reply(response);
}

TEST(Reply, FindsTheJsonAmongWhatPluginsPrint) {
  for (const char* before :
       {"", "\xEF\xBB\xBF", "Warning: bad {\"a\": \"a longer value than the reply\"} in [x]<br />\n",
        "[ ] } { { ", "caf\xE9 "}) {
    for (const char* after : {"", "\n<!-- cached {} -->"}) {
      const bool ambiguous = *after != '\0' && std::string_view(before).starts_with("Warning");
      const std::string json = ambiguous
                                   ? R"([{"id": 5, "title": "with text on both sides, the longest value"}])"
                                   : R"([{"id": 5}])";
      const auto reply = reply_to(before + json + after);
      ASSERT_TRUE(reply) << before << after;
      EXPECT_EQ(reply->body, parse_json(json)) << before << after;
    }
  }
}

TEST(Reply, NeverTakesAPieceOfABrokenReplyForTheWhole) {
  const std::string whole = R"([{"id":1,"tags":[2],"title":{"raw":"[3] {}"}},{"id":4}])";
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_FALSE(reply_to(whole.substr(0, size))) << whole.substr(0, size);
    EXPECT_FALSE(reply_to(whole.substr(0, size) + "<br />\n<b>Fatal error</b>: out of memory"))
        << whole.substr(0, size);
  }
}

TEST(Reply, DoesNotTakeJsonFromAPage) {
  EXPECT_FALSE(reply_to(R"(<!DOCTYPE html><script type="importmap">{"imports": {}}</script>)", "text/html"));
}

TEST(Reply, RecoversAStatusThatWarningsDisplaced) {
  const auto reply =
      reply_to(R"(Warning: x {"code": "rest_post_invalid_id", "message": "No.", "data": {"status": 404}})",
               "text/html");
  ASSERT_TRUE(reply);
  EXPECT_EQ(reply->status, 404);
  EXPECT_TRUE(reply->headers_lost);
}

TEST(Reply, TakesAStatusThatHttpLacksForAFailure) {
  for (const std::string status : {"0", "-404", "806", "4294967496"}) {
    const std::string failure =
        R"(Warning: x {"code": "a", "message": "No.", "data": {"status": )" + status + "}}";
    EXPECT_EQ(reply_to(failure, "text/html")->status, 500) << status;
    EXPECT_EQ(open_envelope(*reply_to(R"({"body": {}, "status": )" + status + "}"))->status, 500) << status;
  }
}

}  // namespace
}  // namespace platen::wordpress
