#include "sites/connection.h"

#include <fmt/format.h>

namespace platen::sites {
namespace {

constexpr std::chrono::seconds recent_limit{30};
constexpr std::size_t max_native_abilities = 2000;

Json picked_from_each(const Json& by_slug, const Strings& keys) {
  Object picked;
  for (const auto& [slug, type] : members_of(by_slug)) picked[slug] = pick(members_of(type), keys);
  return picked;
}

}  // namespace

Connection::Connection(http::Client& http, Site site, std::shared_ptr<Memory> memory, const Options& options)
    : site_(std::move(site)),
      memory_(std::move(memory)),
      client_(http, site_.address, options.credential, memory_->quirks, options.cancelled),
      read_only_(options.read_only),
      user_key_(hash_of(options.credential.login + ":" + options.credential.password)) {
  ++memory_->calls;
}

Connection::~Connection() {
  --memory_->calls;
}

wordpress::Reply Connection::send(const wordpress::Request& request) {
  if (read_only_ && request.method != "GET") throw std::logic_error("a write on a read-only connection");
  wordpress::Reply reply = client_.send(request);
  // WordPress treats a revoked password as no password, and then blames the request. This names the cause.
  if (reply.status == 401 || at(reply.body, "data", "details", "status", "code") == "rest_forbidden_status") {
    memory_->accounts.forget(user_key_);
    account();
  }
  if (reply.code() == "rest_no_route") forget();
  return reply;
}

std::shared_ptr<const wordpress::Account> Connection::account(Age age) {
  return memory_->accounts.get(user_key_, oldest(age), [&] { return wordpress::sign_in(client_); });
}

bool Connection::can(std::string_view capability) {
  return account()->can(capability) || account(Age::fresh)->can(capability);
}

std::shared_ptr<const wordpress::Index> Connection::index(Age age) {
  return memory_->indexes.get(user_key_, oldest(age), [&] {
    try {
      return wordpress::Index(client_.send({.route = "/", .query = {{"_fields", "namespaces,routes"}}}).body);
    } catch (const Error& error) {
      if (error.status() != 502) throw;
      account(Age::fresh);  // Which throws if it is the site that is down, and not the index that is blocked.
      return wordpress::Index(Json());
    }
  });
}

std::optional<Object> Connection::arguments(const std::string& route, const std::string& method,
                                            const Strings& wanted) {
  auto known = index(Age::any)->arguments(route, method);
  const bool complete =
      std::ranges::all_of(wanted, [&](const auto& name) { return known && known->contains(name); });
  return complete ? known : index(Age::fresh)->arguments(route, method);
}

std::shared_ptr<const Json> Connection::post_types(Age age) {
  return memory_->lists.get("types " + user_key_, oldest(age), [&] {
    // Only edit context has the labels, and it leaves out the types that the user may not edit.
    Json types = client_.get("/wp/v2/types");
    const auto editable = client_.send({.route = "/wp/v2/types", .query = {{"context", "edit"}}});
    for (const auto& [slug, type] : members_of(editable.body)) {
      if (!at(types, slug).is_object()) continue;
      types.at(slug).get_object()["labels"] =
          pick(members_of(at(type, "labels")), {"name", "singular_name", "menu_name"});
    }
    return picked_from_each(types, {"name", "description", "hierarchical", "taxonomies", "rest_namespace",
                                    "rest_base", "labels"});
  });
}

std::shared_ptr<const Json> Connection::taxonomies(Age age) {
  return memory_->lists.get("taxonomies " + user_key_, oldest(age), [&] {
    return picked_from_each(client_.get("/wp/v2/taxonomies"),
                            {"types", "hierarchical", "rest_namespace", "rest_base"});
  });
}

std::shared_ptr<const Json> Connection::native_abilities(Age age) {
  return memory_->lists.get("abilities " + user_key_, oldest(age), [&]() -> Json {
    try {
      return client_.get_all("/wp-abilities/v1/abilities",
                             {{"_fields", "name,label,description,category,input_schema,meta"}},
                             max_native_abilities);
    } catch (const Error& error) {
      if (error.status() == 403 || error.status() == 404) return Array();
      throw;
    }
  });
}

void Connection::forget() {
  memory_->outdated = std::chrono::steady_clock::now();
}

std::chrono::steady_clock::time_point Connection::oldest(Age age) const {
  auto time = opened_;
  if (age == Age::recent) time -= recent_limit;
  if (age == Age::any) time -= Memory::lifetime;
  return std::max(time, memory_->outdated.load());
}

std::string collection_of(const Json& type) {
  const std::string space = text_of(at(type, "rest_namespace"));
  return fmt::format("/{}/{}", space.empty() ? "wp/v2" : space, text_of(at(type, "rest_base")));
}

std::unique_ptr<Connection> Connections::open(const Site& site, const Connection::Options& options) {
  const std::scoped_lock lock(mutex_);
  auto& memory = memories_[fmt::format("{} {}", site.id, site.address.rest_root)];
  if (!memory) memory = std::make_shared<Memory>();
  if (memory->calls >= settings_.calls_per_site) {
    throw Error(503, fmt::format("{} already has {} calls in flight.", site.slug, settings_.calls_per_site),
                "Wait for some to finish, then try again. The limit is limits.calls_per_site.");
  }
  return std::make_unique<Connection>(http_, site, memory, options);
}

}  // namespace platen::sites
