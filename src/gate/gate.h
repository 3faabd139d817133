// What every call passes, from whichever surface it comes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/schema.h"
#include "gate/call.h"

namespace platen::gate {

enum class Effect : std::uint8_t {
  unset,
  read,
  create,
  update,
  remove,
  depends,  ///< On the input. Its handler's use of Call::change() decides.
};

struct Answer {
  enum class Form : std::uint8_t {
    wrapped,
    bare,     ///< `message` is the whole answer.
    image,    ///< `message` is {data, mimeType}.
    refusal,  ///< Wrapped; see Refusal.
  };

  int status = 200;
  Json message;
  Object beside;  ///< Keys that stand beside the message.
  Form form = Form::wrapped;
  bool takes_offset = false;  ///< Whether the call can be repeated with `offset` for more of a long text.
};

using Handler = std::function<Answer(Call&)>;

struct Operation {
  std::string name;
  Effect effect = Effect::unset;
  std::string capability;        ///< What the WordPress user needs, if anything.
  std::optional<Schema> schema;  ///< Without one, the site validates the input.
  bool masked = true;  ///< False for an answer that describes the API, where "email" is only a name.
  Handler handler;
};

class Gate {
 public:
  /// Checks the level, the capability and the input, runs the handler, and masks the answer. Every failure
  /// comes back as an answer too.
  static Answer run(Call& call, const Operation& operation, Object input);
};

/// The answer for the exception being handled. One that is no Error is logged, and its details kept back.
Answer answer_for_failure();

/// The schemas of `dry_run`, `if_version` and `replace_all`, which every write takes.
const Object& write_options();

/// Throws a 400 Error if one of those is among `fields`, or is misspelt there: the write would go ahead.
void refuse_stray_options(const Object& fields, const std::string& where_they_belong);

}  // namespace platen::gate
