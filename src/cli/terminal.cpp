#include "cli/terminal.h"

#include <fmt/format.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "base/pattern.h"

namespace platen::cli {
namespace {

std::string printable(std::string_view text) {
  std::string shown;
  for (const char byte : valid_utf8(std::string(text))) {
    const auto code = static_cast<unsigned char>(byte);
    const bool second_of_c1 = code >= 0x80 && code < 0xA0 && shown.ends_with('\xC2');
    if (second_of_c1) shown.pop_back();
    const bool control = second_of_c1 || code == 0x7F || (code < 0x20 && byte != '\n' && byte != '\t');
    shown += control ? fmt::format("\\x{:02x}", code) : std::string(1, byte);
  }
  return shown;
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && !contains({"", "0"}, value);
}

/// Turns the terminal's echo off while it lives, and on again if Ctrl-C ends the program meanwhile.
class HiddenTyping {
 public:
  HiddenTyping() {
    tcgetattr(STDIN_FILENO, &usual);
    termios hidden = usual;
    hidden.c_lflag = (hidden.c_lflag & ~static_cast<tcflag_t>(ECHO)) | static_cast<tcflag_t>(ECHONL);
    std::signal(SIGINT, [](int number) {
      restore();
      std::raise(number);
    });
    tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
  }
  ~HiddenTyping() { restore(); }

 private:
  static void restore() {
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    std::signal(SIGINT, SIG_DFL);
  }

  static inline termios usual{};
};

}  // namespace

void print(std::string_view line, Colour colour) {
  static const bool coloured = is_set("FORCE_COLOR") || (isatty(STDOUT_FILENO) != 0 && !is_set("NO_COLOR"));
  const std::string text = printable(line);
  std::cout << (coloured && colour != Colour::none
                    ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text)
                    : text)
            << '\n'
            << std::flush;
}

void print_json(const Json& value) {
  std::cout << dump_indented(value) << '\n' << std::flush;
}

void print_table(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], count_characters(row[column]));
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += row[column] + std::string(widths[column] - count_characters(row[column]) + 2, ' ');
    }
    print(trim(replace_all(line, "\n", " ")));
  }
}

void say(std::string_view line) {
  std::cerr << printable(line) << '\n';
}

std::string ask(std::string_view prompt, bool secret) {
  std::optional<HiddenTyping> hidden;
  if (isatty(STDIN_FILENO) != 0) {
    if (secret) hidden.emplace();
    std::cerr << printable(prompt);
  }
  std::string line;
  std::getline(std::cin, line);
  return trim(line);
}

std::string text_or_input(const std::string& given) {
  return given == "-" ? std::string(std::istreambuf_iterator<char>(std::cin), {}) : given;
}

}  // namespace platen::cli
