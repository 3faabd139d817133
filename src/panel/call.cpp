#include "panel/call.h"

#include <fmt/format.h>

#include <mutex>

#include "http/url.h"
#include "panel/job_view.h"

namespace platen::panel {
namespace {

constexpr int max_downloads = 3;

http::Response attachment(const std::string& name) {
  std::string plain = name;
  std::ranges::replace_if(
      plain, [](unsigned char byte) { return byte < ' ' || byte > '~' || byte == '"' || byte == '\\'; }, '_');
  http::Response head;
  head.headers.add("Content-Type", "application/octet-stream");
  head.headers.add("Content-Disposition", fmt::format("attachment; filename=\"{}\"; filename*=UTF-8''{}",
                                                      plain, http::percent_encode(name)));
  return head;
}

}  // namespace

BodyReader body_from(std::string_view body) {
  return [body](std::size_t max_bytes) {
    if (body.size() > max_bytes) {
      throw Error(413, fmt::format("The request is over {} MB.", max_bytes / megabyte), "Send less.");
    }
    return std::string(body);
  };
}

hosting::Site Call::site_named(const std::string& slug) const {
  auto site = platform().records.find(lower(slug));
  if (site && reaches(site->id)) return std::move(*site);
  throw Error(404, fmt::format("There is no site \"{}\".", shorten(slug, 60)), "GET /api/sites lists them.");
}

void Call::require(access::Level level, const std::string& action) const {
  if (has(level)) return;
  throw Error(403, fmt::format("{} needs the level {}, and this caller has {}.", action, title_of(level),
                               title_of(caller_.level)));
}

void Call::turn_to(hosting::Site site, Needs needs) {
  require_state(platform(), site, needs);
  site_ = std::move(site);
}

jobs::Order Call::order(std::string type, std::string summary, Object parameters) const {
  return {.type = std::move(type),
          .site_id = site_ ? site_->id : 0,
          .site_slug = site_ ? site_->slug : "",
          .summary = std::move(summary),
          .origin = request_.origin,
          .created_by = caller_.name,
          .parameters = std::move(parameters),
          .needs_full = operation_.level == access::Level::full,
          .server_id = site_ ? site_->server_id : hosting::first_server};
}

Array Call::describe(const std::vector<jobs::Job>& jobs) const {
  return array_from(jobs, [&](const jobs::Job& job) { return describe_job(services_, caller_, job); });
}

Reply Call::accepted(const jobs::Job& job) const {
  Reply reply{.status = 202, .body = Object{{"job", describe_job(services_, caller_, job)}}};
  reply.headers.add("Location", fmt::format("/api/jobs/{}", job.id));
  return reply;
}

Reply Call::start_job(std::string type, std::string summary, Object parameters) const {
  return accepted(platform().jobs.add(order(std::move(type), std::move(summary), std::move(parameters))));
}

Reply Call::download(std::int64_t server_id, const std::string& name,
                     const std::function<void(const Streams&)>& send) const {
  static std::mutex mutex;
  static std::map<std::int64_t, int> running;
  const auto count = [server_id](int step) {
    const std::scoped_lock lock(mutex);
    return running[server_id] += step;
  };
  const std::shared_ptr<void> place(nullptr, [&](void*) { count(-1); });
  if (count(1) > max_downloads) {
    throw Error(429, fmt::format("{} downloads are running.", max_downloads), "Wait for one to end.");
  }
  // Until the first byte has come, a failure can still be answered as one.
  Sink sink;
  const auto pass_on = [&](std::string_view piece) {
    if (!sink) sink = request_.begin_stream(attachment(name));
    sink(piece);
  };
  send({.output = pass_on, .cancelled = request_.cancelled});
  pass_on("");
  return {.bytes = ""};
}

std::string describe_reach(access::Level level) {
  const Strings reaches{"no changes, file contents or logs", "all inside sites, but not the panel itself",
                        "sites and the panel itself"};
  return fmt::format("Your level is {}: {}.", title_of(level), reaches.at(static_cast<std::size_t>(level)));
}

void require_state(const hosting::Platform& platform, const hosting::Site& site, Needs needs) {
  if (needs == Needs::any_site) return;
  if (!site.is_hosted()) {
    throw Error(409, fmt::format("{} is an external site, so Platen cannot reach its server.", site.slug),
                "It has the gateway, an inventory, REST calls and uptime.");
  }
  if (needs == Needs::idle || !site.is_whole()) require_no_job(platform, site);
  if (!site.is_whole()) {
    throw Error(409, fmt::format("{} is not whole: its status is {}.", site.slug, site.status), "Delete it.");
  }
  if (needs >= Needs::running && site.status == "stopped") {
    throw Error(409, fmt::format("{} is stopped.", site.slug),
                fmt::format("Start it with POST /api/sites/{}/start.", site.slug));
  }
}

void require_no_job(const hosting::Platform& platform, const hosting::Site& site) {
  for (const jobs::Job& job : platform.jobs.active(site.id)) {
    if (job.type != "backup.create") throw jobs::conflict_with(job);
  }
}

}  // namespace platen::panel
