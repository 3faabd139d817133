// The two tools that read and save a site's text files.
#include <fmt/format.h>

#include "base/secrets.h"
#include "http/url.h"
#include "panel/tools/handlers.h"
#include "panel/tools/shaping.h"

namespace platen::panel {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
/// Room for what a read adds to its answer after the text.
constexpr std::size_t trailer_length = 400;

/// A file as a model sees it, and what it takes to give the same bytes back.
struct TextFile {
  explicit TextFile(std::string_view bytes)
      : text(without_bom(bytes)), has_bom(bytes.starts_with(byte_order_mark)) {
    const std::string plain = replace_all(text, "\r\n", "\n");
    const auto endings = static_cast<std::size_t>(std::ranges::count(text, '\n'));
    is_crlf = endings > 0 && text.size() - plain.size() == endings && !contains(plain, "\r\n");
    if (is_crlf) text = plain;
  }

  std::string text;
  bool has_bom;
  bool is_crlf;
};

Request request_for(const ToolCall& call, const char* method) {
  return {.method = method,
          .path = fmt::format("/api/sites/{}/files/content", http::percent_encode(call.text("site"))),
          .query = {{"path", call.text("path")}}};
}

/// A final line break starts no line.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

/// Adds the lines that were asked for, as far as they fit. Returns false if not even the first does.
bool add_lines(Object& answer, const ToolCall& call, const std::string& whole) {
  const auto lines = lines_of(whole);
  const auto total = std::ssize(lines);
  const auto start = call.number("startLine");
  if (start > std::max<std::int64_t>(total, 1)) {
    throw Error(400, fmt::format("startLine is past the file's {} lines.", total));
  }

  std::string text;
  std::size_t length = length_of(answer) + trailer_length;
  std::int64_t end = start - 1;
  for (; end < std::min<std::int64_t>(total, start - 1 + call.number("maxLines")); ++end) {
    const std::string_view line = lines.at(static_cast<std::size_t>(end));
    length += length_of(Json(line));  // Its quotes count for the line break.
    if (length > answer_cap) break;
    text += (end < start ? "" : "\n") + std::string(line);
  }
  assign(answer, {{"totalLines", total}, {"startLine", start}, {"endLine", end}, {"text", nullptr}});
  if (end < start && total > 0) return false;
  answer["text"] = text + (end == total && whole.ends_with('\n') ? "\n" : "");
  if (end < total) {
    answer["more"] = fmt::format("Read on from startLine {}. To save part of a file, use edits.", end + 1);
  }
  return true;
}

void check_choices(const ToolCall& call) {
  const bool creates = is_true(at(call.arguments, "createOnly"));
  const bool edits = call.arguments.contains("edits");
  if (call.arguments.contains("etag") == creates) {
    throw Error(400, "Give exactly one of etag and createOnly: true.", "wpl7_read_site_file gives the etag.");
  }
  if (call.arguments.contains("content") == edits) throw Error(400, "Give exactly one of content and edits.");
  if (edits && creates) throw Error(400, "A new file takes content, not edits.");
  if (edits && is_blank(at(call.arguments, "edits"))) throw Error(400, "edits is empty.");
}

std::string edited(const TextFile& file, const Array& edits) {
  std::string text = file.text;
  int number = 0;
  for (const Json& edit : edits) {
    const std::string find = text_of(at(edit, "find"));
    ++number;
    if (find.empty()) throw Error(400, fmt::format("Edit {} has nothing to find.", number));
    const auto place = text.find(find);
    if (place == std::string::npos) {
      throw Error(409,
                  fmt::format("Nothing was saved, as the text of edit {} is not in the file: {}", number,
                              shorten(find, 100)),
                  "Copy it exactly from a read.");
    }
    if (text.find(find, place + 1) != std::string::npos) {
      throw Error(409,
                  fmt::format("Nothing was saved, as the text of edit {} occurs more than once.", number),
                  "Include more of what surrounds it.");
    }
    text.replace(place, find.size(), text_of(at(edit, "replace")));
  }
  return text;
}

std::string bytes_to_save(const ToolCall& call, const TextFile& file) {
  const bool edits = call.arguments.contains("edits");
  std::string text = edits ? edited(file, items_of(at(call.arguments, "edits"))) : call.text("content");
  if (is_true(at(call.arguments, "crlf")) || (edits && file.is_crlf)) {
    text = replace_all(replace_all(text, "\r\n", "\n"), "\n", "\r\n");
  }
  const bool brings_bom = text.starts_with(byte_order_mark) && !file.text.starts_with(byte_order_mark);
  return file.has_bom && !brings_bom ? std::string(byte_order_mark) + text : text;
}

}  // namespace

Object answer_read(const ToolCall& call) {
  const Reply reply = call.send(Tool::files, request_for(call, "GET"));
  if (!reply.bytes) return failed(reply);
  const std::string& bytes = *reply.bytes;
  Object answer{{"site", call.text("site")}, {"path", call.text("path")}, {"sizeBytes", bytes.size()}};
  if (!is_text(bytes)) {
    answer["binary"] = true;
    answer["note"] = "It is not UTF-8. If it is text in another encoding, iconv in a shell line converts it.";
    return answer;
  }
  const TextFile file(bytes);
  answer["etag"] = sha256_of(bytes);
  if (!add_lines(answer, call, file.text)) {
    answer.erase("etag");
    answer["tooLong"] = fmt::format("Line {} is too long to show. Search the file, or read on after it.",
                                    call.number("startLine"));
  }
  if (file.is_crlf) answer["crlf"] = true;
  if (file.has_bom) answer["bom"] = true;
  return answer;
}

Object answer_write(const ToolCall& call) {
  check_choices(call);
  Request request = request_for(call, "PUT");
  std::string before;
  if (const std::string etag = call.text("etag"); etag.empty()) {
    request.headers.add("If-None-Match", "*");
  } else {
    Reply read = call.send(Tool::files, request_for(call, "GET"));
    if (!read.bytes) return failed(read);
    before = std::move(*read.bytes);
    if (sha256_of(before) != etag) {
      throw Error(412, fmt::format("{} has changed since it was read.", call.text("path")));
    }
    request.headers.add("If-Match", etag);
  }
  if (lower(trim(call.text("path"), "/")).ends_with(".php")) request.query["lint"] = "php";

  const std::string bytes = bytes_to_save(call, TextFile(before));
  const Reply reply = call.send(Tool::files, request, bytes);
  if (reply.status >= 400) return failed(reply);
  if (reply.status == 202) {
    return {{"status", reply.status}, {"body", reply.body}, {"next", next_for(at(reply.body, "job"))}};
  }
  return {{"status", reply.status},         {"site", call.text("site")},
          {"path", at(reply.body, "path")}, {"etag", at(reply.body, "etag")},
          {"bytes", bytes.size()},          {"changeId", at(reply.body, "changeId")}};
}

}  // namespace platen::panel
