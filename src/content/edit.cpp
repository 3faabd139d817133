#include "content/edit.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "content/edits.h"
#include "content/faults.h"

namespace platen::content {
namespace {

constexpr std::size_t quoted_bytes = 40;

struct Form {
  Edit::Kind kind;
  Strings required;
  Strings optional;
};

const Form& form_of(const std::string& op) {
  using enum Edit::Kind;
  static const std::map<std::string, Form> forms{
      {"", {find, {"find", "replace"}, {"path"}}},
      {"insert", {insert, {"op", "markup"}, {"path", "position"}}},
      {"replace", {replace, {"op", "path", "markup"}, {}}},
      {"delete", {remove, {"op", "path"}, {}}},
      {"move", {move, {"op", "path"}, {"to", "position"}}},
      {"set_attributes", {set_attributes, {"op", "path", "attributes"}, {}}},
  };
  if (const auto found = forms.find(op); found != forms.end()) return found->second;
  throw Error(400, fmt::format("\"{}\" is not an op.", shorten(op, quoted_bytes)),
              "Use insert, replace, delete, move or set_attributes, or give find and replace with no op.");
}

/// Models that must fill in every property send null or "" for those that they do not mean.
void check_keys(const Object& edit, const Form& form) {
  const auto refuse = [&](const std::string& cause) {
    const std::string more = form.optional.empty() ? "" : ", and may have " + join(form.optional, ", ");
    const std::string_view other =
        form.kind == Edit::Kind::find ? " An edit of a whole block has an op." : "";
    return Error(400, cause,
                 fmt::format("This kind of edit has {}{}.{}", join(form.required, ", "), more, other));
  };
  for (const auto& [key, value] : edit) {
    if (!is_blank(value) && !contains(form.required, key) && !contains(form.optional, key)) {
      throw refuse(fmt::format("\"{}\" does not belong in this edit.", shorten(key, quoted_bytes)));
    }
  }
  for (const std::string& key : form.required) {
    const Json& value = at(edit, key);
    if (key == "replace" ? value.is_null() : is_blank(value)) {
      throw refuse(fmt::format("\"{}\" is missing or empty.", key));
    }
  }
}

std::string read_text(const Object& edit, std::string_view key) {
  const Json& value = at(edit, key);
  if (!value.is_null() && !value.is_string()) {
    throw Error(400, fmt::format("\"{}\" is not a string.", key), "Send it as text, in quotes.");
  }
  return text_of(value);
}

/// A whole number serves as a path. A fraction does not, since 1.10 and 1.1 are one number.
std::optional<std::string> read_path(const Object& edit, std::string_view key) {
  const Json& value = at(edit, key);
  if (is_blank(value)) return std::nullopt;
  return value.is_int64() ? text_of(value) : read_text(edit, key);
}

Position read_position(const Object& edit, std::string_view anchor_key) {
  using enum Position;
  static const std::map<std::string, Position> positions{
      {"before", before}, {"after", after}, {"start", start}, {"end", end}};
  const bool anchored = !is_blank(at(edit, anchor_key));
  const std::string name = read_text(edit, "position");
  if (name.empty()) return anchored ? after : end;
  const auto found = positions.find(name);
  if (found == positions.end()) {
    throw Error(400, fmt::format("\"{}\" is not a position.", shorten(name, quoted_bytes)),
                "Use before, after, start or end.");
  }
  if (!anchored && (found->second == before || found->second == after)) {
    throw Error(400, fmt::format(R"(The position "{}" needs a block in "{}".)", name, anchor_key),
                "Give its path, or use start or end for the whole content.");
  }
  return found->second;
}

std::string read_markup(const Object& edit) {
  std::string markup = trim(read_text(edit, "markup"));
  if (markup.empty()) throw Error(400, "The markup is blank.", "Send blocks or HTML, or use the op delete.");
  if (const Faults faults = find_faults(markup); faults.count > 0) {
    throw Error(400, fmt::format("In the markup, {}.", faults.cause), faults.remedy);
  }
  return markup;
}

}  // namespace

Edit read_edit(const Json& json) {
  using enum Edit::Kind;
  if (!json.is_object())
    throw Error(400, "The edit is not an object.", R"(Send {"find":"…","replace":"…"}.)");
  const Object& object = json.get_object();
  const std::string op = read_text(object, "op");
  // The op replace beside find can only mean find and replace.
  const bool op_is_redundant = op == "replace" && !is_blank(at(object, "find"));
  Object keys = object;
  if (op_is_redundant) keys.erase("op");
  const Form& form = form_of(op_is_redundant ? "" : op);
  check_keys(keys, form);

  Edit edit{.kind = form.kind, .path = read_path(object, "path"), .to = read_path(object, "to")};
  if (form.kind == find) {
    edit.find = read_text(object, "find");
    edit.text = read_text(object, "replace");
  }
  if (form.kind == insert || form.kind == replace) edit.text = read_markup(object);
  if (form.kind == insert) edit.position = read_position(object, "path");
  if (form.kind == move) {
    if (!edit.to && is_blank(at(object, "position"))) {
      throw Error(400, "The move has no destination.", R"(Give "to", or the position start or end.)");
    }
    edit.position = read_position(object, "to");
  }
  if (form.kind == set_attributes) {
    if (!at(object, "attributes").is_object()) {
      throw Error(400, R"("attributes" is not an object.)", R"(Send the keys to set, such as {"level":3}.)");
    }
    edit.attributes = members_of(at(object, "attributes"));
  }
  return edit;
}

std::string_view edits_schema() {
  return R"json({
    "type": "array",
    "minItems": 1,
    "description": "Each is {find, replace} or has an op. All refer to the content as it is before the call.",
    "items": {
      "type": "object",
      "properties": {
        "find": {"type": "string", "description": "Raw text that occurs once (within path, if given)"},
        "replace": {"type": "string"},
        "op": {"type": "string", "enum": ["insert", "replace", "delete", "move", "set_attributes"]},
        "path": {"type": "string", "description": "A block from the outline, such as 2.0"},
        "markup": {"type": "string", "description": "Blocks to insert or replace with"},
        "to": {"type": "string", "description": "The block that a move is relative to"},
        "position": {
          "type": "string",
          "enum": ["before", "after", "start", "end"],
          "description": "Default after. start and end are inside the block, or else the content"
        },
        "attributes": {"type": "object",
                       "description": "Merged; null removes a key. The block's HTML is not changed"}
      }
    }
  })json";
}

}  // namespace platen::content
