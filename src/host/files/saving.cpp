// Plans that put new content in a file: a save, and an upload in pieces.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/pattern.h"
#include "base/process.h"
#include "base/secrets.h"
#include "host/archives.h"
#include "host/files/plan.h"
#include "host/files/worker.h"

namespace platen::host::files {
namespace {

namespace fs = std::filesystem;

std::string all_of(const Source& source) {
  std::string bytes;
  bytes.reserve(max_file_bytes);  // Growing would hold two copies.
  for (std::string piece; !(piece = source()).empty();) bytes += piece;
  return bytes;
}

void check_preconditions(const std::string& path, const Object& arguments) {
  const Strings matches = texts_of(at(arguments, "ifMatch"));
  if (is_true(at(arguments, "createOnly")) && is_there(path)) {
    throw Error(412, fmt::format("{} exists already.", path), "Read it, and save with its etag.");
  }
  if (matches.empty()) return;
  if (!is_there(path)) {
    throw Error(412, fmt::format("{} is no longer there.", path), "Save it as a new file, if it should be.");
  }
  if (!contains(matches, "*") && !contains(matches, sha256_of(read_whole(path)))) {
    throw Error(412, fmt::format("{} has changed since it was read.", path));
  }
}

void check_syntax(const std::string& path, const std::string& content) {
  static const Pattern complaint(R"(.*?error: +(.*) in Standard input code on line (\d+).*)");
  std::string said;
  const Command lint{{"/etc/platen/bin/php", "-d", "display_errors=1", "-d", "log_errors=0", "-l"}};
  if (run_command(lint, {.input = pieces_of(content), .output = append_to(said, 4000)}) == 0) return;
  const Strings parts = complaint.groups(valid_utf8(said)).value_or(Strings{trim(said), "0"});
  throw Error(422,
              fmt::format("{} was not saved, as PHP cannot parse line {}: {}.", path, parts[1], parts[0]))
      .with("line", parse_integer(parts[1]).value_or(0));
}

/// Plans for `slot` to take the place of a file, with that file's mode.
void replace(Plan& plan, const std::string& path, const std::string& slot) {
  if (fs::is_regular_file(fs::symlink_status(path))) {
    if (access(path.c_str(), W_OK) != 0) throw failure_at(path);
    fs::permissions(slot, fs::status(path).permissions());
  }
  if (fsync(Descriptor(slot, O_WRONLY).number()) != 0) throw failure_at(path);
  plan.exchange(path, slot);
}

/// Plans to save the input at {path}, given {ifMatch, createOnly, lint}. Its output is the earlier content.
Json save(const Object& arguments, const Streams& streams) {
  const std::string content = all_of(streams.input);
  const std::string given = checked_path(text_of(at(arguments, "path")));
  const std::string path = locate(given, Links::follow);
  const bool replaces = is_there(path);
  if (replaces && !fs::is_regular_file(path)) {
    throw Error(409, fmt::format("{} is not a file.", path), "Give a file's path.");
  }
  check_preconditions(path, arguments);
  if (is_true(at(arguments, "lint"))) check_syntax(given, content);
  require_reserve(".", std::ssize(content));

  Plan plan(arguments);
  const std::string slot = plan.new_slot();
  Descriptor(slot, O_WRONLY | O_CREAT | O_EXCL, 0644).write_all(content);
  replace(plan, path, slot);
  if (replaces && fs::file_size(path) <= megabyte && access(path.c_str(), R_OK) == 0) {
    streams.output(read_whole(path));
  }
  return plan.finish(fmt::format("{} {}", replaces ? "save" : "create", path), path,
                     {{"path", given}, {"etag", sha256_of(content)}});
}

/// Where the pieces of the upload {upload} to {path} gather.
std::string partial_of(const Object& arguments) {
  return ".platen-upload-" +
         hash_of(text_of(at(arguments, "upload")) + "/" + checked_path(text_of(at(arguments, "path"))));
}

bool ends_with(const Path& file, std::int64_t size, const std::string& piece) {
  if (!fs::is_regular_file(file) || fs::file_size(file) != static_cast<std::uintmax_t>(size)) return false;
  const Descriptor opened(file, O_RDONLY);
  lseek(opened.number(), size - std::ssize(piece), SEEK_SET);
  return piece.empty() || opened.read_some(piece.size()) == piece;
}

/// Adds the input at {offset}. Once {size} bytes are there, it plans to put them at {path}.
Json upload(const Object& arguments, const Streams& streams) {
  const std::string piece = all_of(streams.input);
  const std::string partial = partial_of(arguments);
  const Path finished = "/tmp/" + partial;
  const auto offset = integer_of(at(arguments, "offset")).value_or(0);
  const auto size = integer_of(at(arguments, "size")).value_or(0);
  const auto end = offset + std::ssize(piece);
  const auto answer = [&] { return Object{{"received", end}, {"written", end == size}}; };
  if (end > size) {
    throw Error(400, fmt::format("This piece would end at byte {}, past the size {}.", end, size),
                "Give the whole file's size.");
  }
  if (end == size && is_there(finished) &&
      ends_with(locate_target(at(arguments, "path"), true), size, piece)) {
    return Object{{"answer", answer()}};
  }

  const std::string path = locate_target(at(arguments, "path"), is_true(at(arguments, "overwrite")));
  const auto received = is_there(partial) ? static_cast<std::int64_t>(fs::file_size(partial)) : 0;
  if (received != end || !ends_with(partial, end, piece)) {
    if (offset != received) {
      throw Error(409,
                  fmt::format("The upload has {} bytes, so its next piece is not at {}.", received, offset),
                  "Go on from details.received.")
          .with("received", received);
    }
    require_reserve(".", size - received);
    Descriptor(partial, O_WRONLY | O_CREAT | O_APPEND, 0644).write_all(piece);
  }
  if (end < size) return Object{{"answer", answer()}};

  Plan plan(arguments);
  const std::string slot = plan.new_slot();
  fs::rename(partial, slot);
  replace(plan, path, slot);
  const Descriptor marker(finished, O_WRONLY | O_CREAT);
  return plan.finish("upload " + path, path, answer());
}

Json discard(const Object& arguments, const Streams& /*streams*/) {
  fs::remove(partial_of(arguments));
  return nullptr;
}

}  // namespace

void add_save_actions(Actions& actions) {
  actions["save"] = save;
  actions["upload"] = upload;
  actions["discard"] = discard;
}

}  // namespace platen::host::files
