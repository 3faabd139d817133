#include "mcp/exchange.h"

#include "support/helpers.h"

namespace platen::mcp {
namespace {

class BrokenTools : public Tools {
 public:
  std::string instructions() const override { return ""; }
  Array list() const override { throw std::runtime_error("a detail"); }
  std::optional<Object> call(const std::string& /*name*/, Object /*arguments*/,
                             const Context& /*context*/) const override {
    return std::nullopt;
  }
};

TEST(Exchange, AnswersAFaultWithoutItsDetails) {
  InFlight in_flight;
  const Reply reply =
      Exchange(R"({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})", in_flight, "").run(BrokenTools());
  EXPECT_EQ(reply.http_status, 500);
  EXPECT_EQ(at(*reply.body, "error"),
            object(R"({"code": -32603, "message": "Internal error: Handler error occurred"})"));
}

TEST(Exchange, NamesAFailureThatHasACause) {
  InFlight in_flight;
  const auto admit = [](const Message& /*request*/) { throw Error(503, "The disk is full.", "Free some."); };
  const Reply reply =
      Exchange(R"({"jsonrpc": "2.0", "id": 1, "method": "ping"})", in_flight, "").run(BrokenTools(), {admit});
  EXPECT_EQ(reply.http_status, 503);
  EXPECT_EQ(at(*reply.body, "error", "message"), "The disk is full. Free some.");
}

TEST(Exchange, IsCancelledOnlyFromItsOwnScope) {
  const auto answered = [](const std::string& scope) {
    InFlight in_flight;
    Exchange ping(R"({"jsonrpc": "2.0", "id": 7, "method": "ping"})", in_flight, "mine");
    const Exchange cancel(
        R"({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}})", in_flight,
        scope);
    return std::move(ping).run(BrokenTools()).body.has_value();
  };
  EXPECT_FALSE(answered("mine"));
  EXPECT_TRUE(answered("another"));
}

}  // namespace
}  // namespace platen::mcp
