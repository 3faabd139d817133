// A site's files.
#include <fmt/format.h>

#include "host/files/paths.h"
#include "hosting/file_changes.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using host::files::checked_path;
using host::files::max_file_bytes;

/// Runs a reading action with these of the call's inputs.
Json look(const Call& call, const char* action, const Strings& inputs, const Sink& output = {}) {
  Object arguments;
  for (const auto& name : inputs) arguments[name] = call.input(name);
  return hosting::read_files(call.platform(), call.site(), action, arguments,
                             {.output = output, .cancelled = call.request().cancelled});
}

Reply change(const Call& call, const char* action, const Object& arguments, std::string content = {}) {
  return {.body = hosting::change_files(
              call.platform(), call.site(),
              {action, arguments, call.caller().name, std::move(content), call.request().cancelled})};
}

std::string read_bytes(const Call& call) {
  if (lower(call.request().headers.get("Content-Type")).starts_with("multipart/")) {
    throw Error(400, "The body is a form.", "Send the file's own bytes, as application/octet-stream.");
  }
  return call.request().read_body(max_file_bytes);
}

Reply read_content(Call& call) {
  std::string bytes;
  look(call, "read", {"path"}, append_to(bytes, max_file_bytes));
  Reply reply;
  reply.headers.add("ETag", fmt::format("\"{}\"", sha256_of(bytes)));
  reply.bytes = std::move(bytes);
  return reply;
}

Reply save_content(Call& call) {
  const http::Headers& headers = call.request().headers;
  const Strings matches = split(replace_all(headers.get("If-Match"), "W/", ""), ",\"");
  if (headers.has("If-Match") && matches.empty()) {
    throw Error(400, "If-Match is empty.", "Give the file's etag, or *.");
  }
  if (headers.has("If-None-Match") && headers.get("If-None-Match") != "*") {
    throw Error(400, "If-None-Match takes only *.");
  }
  return change(call, "save",
                {{"path", call.input("path")},
                 {"lint", call.input("lint") == "php"},
                 {"ifMatch", array_of(matches)},
                 {"createOnly", headers.has("If-None-Match")}},
                read_bytes(call));
}

Reply download(Call& call) {
  const Json entry = look(call, "describe", {"path"});
  const std::string path = checked_path(call.text("path"));
  const std::string name = path.empty() ? call.site().slug : path.substr(path.rfind('/') + 1);
  return call.download(call.site().server_id, name + (at(entry, "type") == "dir" ? ".tar.gz" : ""),
                       [&](const Streams& streams) { look(call, "send", {"path"}, streams.output); });
}

Reply upload_piece(Call& call) {
  return change(call, "upload",
                {{"upload", call.input("id")},
                 {"path", call.input("path")},
                 {"offset", call.input("offset")},
                 {"size", call.input("size")},
                 {"overwrite", call.flag("overwrite")}},
                read_bytes(call));
}

Reply discard_upload(Call& call) {
  hosting::read_files(call.platform(), call.site(), "discard",
                      {{"upload", call.input("id")}, {"path", call.input("path")}});
  return {};
}

Reply fix_ownership(Call& call) {
  call.platform().on(call.site()).call("files.reassign", call.site().on_host(call.body()));
  return {.body = Object{{"ok", true}}};
}

Reply extract(Call& call) {
  checked_path(call.text("to"));
  return call.start_job("files.extract", "Unpack " + checked_path(call.text("path")), call.body());
}

Reply compress(Call& call) {
  std::set<std::filesystem::path> folders;
  for (const auto& path : texts_of(call.input("paths"))) {
    folders.insert(std::filesystem::path(checked_path(path)).parent_path());
  }
  if (folders.size() > 1) {
    throw Error(400, "The paths are not all in one folder.", "Pack their common folder instead.");
  }
  return call.start_job("files.compress", "Pack " + checked_path(call.text("to")), call.body());
}

/// A JSON object of these members.
std::string inputs(const Strings& members) {
  return "{" + join(members, ",") + "}";
}

const std::string path = R"("path": {"type": "string", "description": "Relative to the WordPress folder."})";
const std::string paths =
    R"("paths": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 200})";
const std::string from = R"("from": {"type": "string"})";
const std::string to = R"("to": {"type": "string"})";
const std::string overwrite =
    R"("overwrite": {"type": "boolean", "default": false, "description": "Replace files."})";
const std::string upload_id =
    R"j({"id": {"type": "string", "pattern": "^[\\w-]{16,64}$", "description": "Chosen by the client."}})j";

const std::string search_inputs = R"(
  "q": {"type": "string", "minLength": 1, "maxLength": 500},
  "mode": {"type": "string", "enum": ["name", "content"], "default": "name"},
  "case": {"type": "boolean", "default": false, "description": "Tell capitals apart."},
  "regex": {"type": "boolean", "default": false, "description": "q is an RE2 expression."},
  "include": {"type": "string", "maxLength": 200, "description": "File names, such as *.php,*.css."})";

const std::string piece_inputs = R"(
  "offset": {"type": "integer", "minimum": 0, "maximum": 2147483648},
  "size": {"type": "integer", "minimum": 0, "maximum": 2147483648, "description": "Of the whole file."})";

}  // namespace

Declarations file_operations() {
  return {
      {.endpoint = "GET /api/sites/:slug/files",
       .summary = "List a folder, with each entry's size, time and mode.",
       .level = Level::read,
       .tool = Tool::get,
       .needs = Needs::running,
       .query = inputs({path}),
       .returns = "{path, writable, truncated, entries: [{name, type, size, mtimeMs, mode, …}]}",
       .list = "entries",
       .handler = [](Call& call) { return Reply{.body = look(call, "list", {"path"})}; }},
      {.endpoint = "GET /api/sites/:slug/files/content",
       .summary = "Read a file of up to 8 MiB.",
       .level = Level::manage,
       .tool = Tool::files,
       .needs = Needs::running,
       .query = inputs({path}),
       .required = {"path"},
       .returns = "Its bytes, with their SHA-256 as the ETag",
       .handler = read_content},
      {.endpoint = "PUT /api/sites/:slug/files/content",
       .summary = "Save a file of up to 8 MiB, whole or not at all. It heeds If-Match and If-None-Match.",
       .level = Level::manage,
       .tool = Tool::files,
       .needs = Needs::idle,
       .query = inputs(
           {path, R"("lint": {"type": "string", "enum": ["php"], "description": "Refuse a syntax error."})"}),
       .required = {"path"},
       .upload = Upload::bytes,
       .returns = "{path, entry, etag, changeId}",
       .asks = true,
       .handler = save_content},
      {.endpoint = "GET /api/sites/:slug/files/download",
       .summary = "Download a file of any size, or a folder.",
       .level = Level::manage,
       .tool = Tool::none,
       .needs = Needs::running,
       .query = inputs({path}),
       .returns = "The file, or a tar.gz",
       .handler = download},
      {.endpoint = "GET /api/sites/:slug/files/search",
       .summary = "Find files by name, or search their content, below a folder.",
       .level = Level::manage,
       .tool = Tool::get,
       .needs = Needs::running,
       .query = inputs({path, search_inputs}),
       .required = {"q"},
       .returns = "{matches: [{path, type} or {path, line, text}], truncated, timedOut}",
       .list = "matches",
       .per_minute = 30,
       .handler =
           [](Call& call) {
             return Reply{.body = look(call, "search", {"path", "q", "mode", "case", "regex", "include"})};
           }},
      {.endpoint = "PUT /api/sites/:slug/files/uploads/:id",
       .summary = "Send the next piece, of up to 8 MiB, of a file of up to 2 GiB.",
       .level = Level::manage,
       .tool = Tool::none,
       .needs = Needs::idle,
       .parameters = upload_id,
       .query = inputs({path, piece_inputs, overwrite}),
       .required = {"path", "offset", "size"},
       .upload = Upload::bytes,
       .returns = "{received, written, changeId?}",
       .asks = true,
       .handler = upload_piece},
      {.endpoint = "DELETE /api/sites/:slug/files/uploads/:id",
       .summary = "Give up an unfinished upload.",
       .level = Level::manage,
       .tool = Tool::none,
       .needs = Needs::running,
       .parameters = upload_id,
       .query = inputs({path}),
       .required = {"path"},
       .returns = "Nothing",
       .status = 204,
       .handler = discard_upload},
      {.endpoint = "POST /api/sites/:slug/files/mkdir",
       .summary = "Make a folder.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::idle,
       .body = inputs({path}),
       .required = {"path"},
       .returns = "{entry, changeId}",
       .handler = [](Call& call) { return change(call, "mkdir", call.body()); }},
      {.endpoint = "POST /api/sites/:slug/files/move",
       .summary = "Move or rename a file or folder. No folder is replaced.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::idle,
       .body = inputs({from, to, overwrite}),
       .required = {"from", "to"},
       .returns = "{entry, changeId}",
       .handler = [](Call& call) { return change(call, "move", call.body()); }},
      {.endpoint = "POST /api/sites/:slug/files/copy",
       .summary = "Copy a file or folder to a name that is free.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::idle,
       .body = inputs({from, to}),
       .required = {"from", "to"},
       .returns = "{entry, changeId}",
       .asks = true,
       .handler = [](Call& call) { return change(call, "copy", call.body()); }},
      {.endpoint = "POST /api/sites/:slug/files/delete",
       .summary = "Delete files and folders: all of them, or none if a path is wrong.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::idle,
       .body = inputs({paths}),
       .required = {"paths"},
       .returns = "{deleted, changeId}",
       .handler = [](Call& call) { return change(call, "delete", call.body()); }},
      {.endpoint = "POST /api/sites/:slug/files/chmod",
       .summary = "Set the permissions of a file or folder.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::idle,
       .body = inputs({path, R"("mode": {"type": "string", "pattern": "^[0-7]{3}$"})"}),
       .required = {"path", "mode"},
       .returns = "{entry, changeId}",
       .handler = [](Call& call) { return change(call, "chmod", call.body()); }},
      {.endpoint = "POST /api/sites/:slug/files/fix-ownership",
       .summary = "Give a folder, with all that is in it, back to the site's user.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::idle,
       .body = inputs({path}),
       .returns = "{ok}",
       .handler = fix_ownership},
      {.endpoint = "POST /api/sites/:slug/files/extract",
       .summary = "Unpack a zip, beside itself or into a folder. The job's result has a changeId.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .body = inputs({path, to, overwrite}),
       .required = {"path"},
       .handler = extract},
      {.endpoint = "POST /api/sites/:slug/files/compress",
       .summary = "Pack entries of one folder into a zip.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .body = inputs({paths, to, overwrite}),
       .required = {"paths", "to"},
       .handler = compress},
  };
}

}  // namespace platen::panel
