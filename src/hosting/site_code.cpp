#include "hosting/site_code.h"

#include <fmt/format.h>

namespace platen::hosting {
namespace {

constexpr std::size_t longest_complaint = 2000;

Json complaint_of(const Printed& printed) {
  const std::string said = trim(printed.errors.empty() ? printed.output : printed.errors);
  return Json(shorten(valid_utf8(said), longest_complaint));
}

}  // namespace

Cancelled after(std::chrono::seconds time, Cancelled cancelled) {
  return [deadline = std::chrono::steady_clock::now() + time, cancelled = std::move(cancelled)] {
    return std::chrono::steady_clock::now() > deadline || (cancelled && cancelled());
  };
}

Object Printed::describe() const {
  Object described{{"stdout", valid_utf8(output)}, {"stderr", valid_utf8(errors)}, {"exitCode", exit_code}};
  if (truncated) described["truncated"] = true;
  return described;
}

Printed run_in_site(const Platform& platform, const Site& site, const Object& command, const Source& input,
                    const Cancelled& cancelled) {
  Printed printed;
  const Streams streams{input, append_to(printed.output, megabyte + 1),
                        append_to(printed.errors, megabyte + 1), cancelled};
  printed.exit_code = integer_of(platform.on(site).call("site.run", site.on_host(command), streams)).value();
  printed.truncated = std::max(printed.output.size(), printed.errors.size()) > megabyte;
  for (std::string* text : {&printed.output, &printed.errors}) text->resize(std::min(text->size(), megabyte));
  return printed;
}

void run_for_job(const Platform& platform, jobs::Run& run, const Site& site, const std::string& attempt,
                 Object command, const Source& input) {
  command["asAdministrator"] = true;
  const Printed printed = run_in_site(platform, site, command, input, run.cancelled());
  run.output()(printed.output);
  run.output("warn")(printed.errors);
  run.flush();
  if (printed.exit_code == 0) return;
  throw Error(500, fmt::format("Cannot {} (exit code {}).", attempt, printed.exit_code))
      .with("output", complaint_of(printed));
}

Object wp_command(const Strings& words) {
  return {{"wp", array_of(words)}};
}

Object fetching_command(const Site& site, const Strings& words) {
  Strings bare = words;
  bare.insert(bare.end(), {"--skip-plugins", "--skip-themes"});
  Object command = wp_command(site.is_staging() ? bare : words);
  command["fetches"] = true;
  return command;
}

Json run_task(const Platform& platform, const Site& site, const Task& task, const Cancelled& cancelled) {
  constexpr std::string_view mark = "\nplaten-answer ";
  const Object request{{"task", task.name},
                       {"bare", !task.with_plugins || (task.fetches && site.is_staging())},
                       {"input", task.input}};
  const Printed printed =
      run_in_site(platform, site, {{"task", true}, {"readOnly", task.read_only}, {"fetches", task.fetches}},
                  source_of(dump(request)), cancelled);

  const auto start = printed.output.rfind(mark);
  const std::string rest = start == std::string::npos ? "" : printed.output.substr(start + mark.size());
  const auto answer = try_parse_json(rest.substr(0, rest.find('\n')));
  if (!answer) {
    throw Error(502, fmt::format("WordPress on {} failed (exit code {}).", site.slug, printed.exit_code))
        .with("output", complaint_of(printed));
  }
  if (const auto status = integer_of(at(*answer, "status"))) {
    throw Error(status == 404 ? 404 : 409, text_of(at(*answer, "message")));
  }
  return at(*answer, "result");
}

void renew_credential(const Platform& platform, Site& site, const Cancelled& cancelled) {
  const Object known{{"login", site.login},
                     {"password", platform.secrets.open(site.sealed_password).value_or("")}};
  const Json credential = run_task(platform, site, {"gateway-password", known}, cancelled);
  site.admin_user = site.login = text_of(at(credential, "login"));
  site.sealed_password = platform.secrets.seal(text_of(at(credential, "password")));
}

}  // namespace platen::hosting
