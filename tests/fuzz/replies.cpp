// The input is a line with a status and a content type, and then the body of a site's response.
#include "fuzz/fuzz.h"
#include "wordpress/diagnosis.h"
#include "wordpress/index.h"
#include "wordpress/reply.h"

namespace platen::fuzz {
namespace {

using namespace wordpress;

void use(const Reply& reply) {
  require(reply.status >= 200 && reply.status <= 599, "a reply has a status that HTTP has");
  if (!reply.ok()) {
    require(reply.error().status() == reply.status, "a failure keeps its status");
    explain_sign_in(reply, reply.body, "secret");
  }
  const Index index(reply.body);
  for (const auto& route : index.routes()) index.namespace_of(route.pattern);
  index.arguments("/wp/v2/posts/5", "GET");
}

/// What PHP prints before a reply changes nothing.
void check_with_warning(http::Response response, const Reply& clean) {
  if (!clean.body.is_structured() || clean.noisy) return;
  response.body.insert(
      0, "<br />\n<b>Warning</b>:  Undefined array key [0] in <b>a.php</b> on line <b>3</b><br />\n");
  const auto noisy = read_reply(response);
  require(!noisy || dump(noisy->body) == dump(clean.body), "a warning does not change a reply");
}

}  // namespace

void examine(std::string_view input) {
  const auto [head, body] = first_line_of(input);
  const auto status = parse_integer(head.substr(0, 3)).value_or(0);
  if (status < 200 || status > 599) return;
  http::Response response{.status = static_cast<int>(status), .body = std::string(body)};
  response.headers.add("Content-Type", std::string(head.substr(3)));

  const auto reply = read_reply(response);
  if (!reply) {
    static const auto asked = http::Url::parse("https://example.test/wp-json/").value();
    require(!explain(response, asked).hint().empty(), "a diagnosis has a next step");
    return;
  }
  use(*reply);
  check_with_warning(response, *reply);
  if (const auto opened = open_envelope(*reply)) use(*opened);
}

}  // namespace platen::fuzz
