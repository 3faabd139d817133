// Talking to the person at the command line. Results go to standard output, and all else to standard error.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/text.h"

namespace platen::cli {

enum class Colour : std::uint8_t { none = 0, red = 31, green = 32, yellow = 33, cyan = 36 };

/// Prints a line of a result. Control characters in it, which a site could use to rewrite the terminal, are
/// shown as text.
void print(std::string_view line, Colour colour = Colour::none);
void print_json(const Json& value);
/// Rows in aligned columns; the first is the heading.
void print_table(const std::vector<Strings>& rows);
/// A line of progress or advice.
void say(std::string_view line);

/// A line of standard input. At a terminal it is prompted for, and not echoed if `secret`.
std::string ask(std::string_view prompt, bool secret);
/// The text, or for "-" all of standard input.
std::string text_or_input(const std::string& given);

}  // namespace platen::cli
