#include "wordpress/account.h"

#include "wordpress/diagnosis.h"

namespace platen::wordpress {

Account sign_in(const Client& client) {
  const Reply reply =
      client.send({.route = "/wp/v2/users/me",
                   .query = {{"context", "edit"}, {"_fields", "id,username,roles,capabilities"}}});
  if (reply.status == 401 || reply.status == 403) {
    const Reply index = client.anonymous().send({.route = "/", .query = {{"_fields", "authentication"}}});
    throw explain_sign_in(reply, index.body, client.credential().password);
  }
  if (reply.status >= 500) throw reply.error();
  const auto id = integer_of(at(reply.body, "id"));
  if (!reply.ok() || !id) {
    throw Error(502,
                "The site hides /wp/v2/users/me, which tells Platen who is signed in and what they may do.",
                "In the security plugin that blocks the users routes, allow them for signed-in users.");
  }
  Account account{
      .id = *id, .login = text_of(at(reply.body, "username")), .roles = texts_of(at(reply.body, "roles"))};
  for (const auto& [capability, granted] : members_of(at(reply.body, "capabilities"))) {
    if (is_true(granted) || integer_of(granted) == 1) account.capabilities.emplace(capability);
  }
  return account;
}

}  // namespace platen::wordpress
