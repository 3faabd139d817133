#include "gate/masking.h"

#include "support/helpers.h"

namespace platen::gate {
namespace {

TEST(Masking, RemovesSecretsAndPersonalDataAtAnyDepth) {
  Json answer = parse_json(R"([{
    "id": 5, "password": "a", "username": "maria@example.test", "total": "9.00", "shipping": "2.00",
    "file": "logo@2x.png",
    "billing": {"city": "Porto"}, "meta": {"maps_api_key": "b", "harbour": "north"},
    "_embedded": {"replies": [{"author_email": "c", "author_ip": "d", "author_name": "Rui"}]}
  }])");
  mask(answer);
  EXPECT_EQ(answer, parse_json(R"([{
    "id": 5, "username": "[hidden]", "total": "9.00", "shipping": "2.00",
    "file": "logo@2x.png",
    "meta": {"harbour": "north"}, "_embedded": {"replies": [{"author_name": "Rui"}]}
  }])"));
}

}  // namespace
}  // namespace platen::gate
