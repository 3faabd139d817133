#include "cli/manual.h"

#include <fmt/format.h>

#include <functional>

#include "base/version.h"
#include "cli/terminal.h"

namespace platen::cli {
namespace {

/// Calls `visit` for the program and each command, with the words that lead to it.
void walk(const Usage& usage, const std::string& path,
          const std::function<void(const std::string&, const Usage&)>& visit) {
  visit(path, usage);
  for (const Usage& inner : usage.commands) walk(inner, path + " " + inner.name, visit);
}

std::string roff(const std::string& text) {
  return "\\&" +
         replace_all(replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq"), "\n",
                     "\n\\&");
}

std::string man_page(const Usage& program) {
  std::string page = fmt::format(
      ".TH PLATEN 1 \"\" \"Platen {}\"\n.SH NAME\nplaten \\- let AI assistants run WordPress safely, over "
      "MCP\n"
      ".SH SYNOPSIS\n.B platen\n[\\fIOPTION\\fR]... \\fICOMMAND\\fR [\\fIARGUMENT\\fR]...\n.SH OPTIONS\n",
      version());
  walk(program, "platen", [&](const std::string& path, const Usage& usage) {
    const bool is_program = &usage == &program;
    if (!is_program) page += fmt::format(".SS {}\n{}.\n", roff(path), roff(usage.summary));
    for (const Usage::Option& option : usage.options) {
      if (option.name == "--help" && !is_program) continue;
      page += fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(option.name),
                          option.takes_value ? " \\fIVALUE\\fR" : "", roff(option.meaning));
    }
    if (usage.commands.empty() || is_program)
      page += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(usage.examples));
    if (is_program) page += ".SH COMMANDS\n";
  });
  return page +
         ".SH FILES\n.TP\n.I platen.toml\nThe settings, in the data folder. \\fBplaten reference "
         "settings\\fR lists them.";
}

/// One function of the shell's, which prints what may follow the words that it is given.
std::string candidates(const Usage& program, const char* pattern_of_case) {
  std::string cases;
  walk(program, "platen", [&](const std::string& path, const Usage& usage) {
    Strings words;
    for (const Usage& inner : usage.commands) words.push_back(inner.name);
    for (const Usage* owner : {&usage, &program}) {
      for (const Usage::Option& option : owner->options) {
        if (option.name.starts_with("--")) words = united(words, {option.name});
      }
    }
    cases += fmt::format(fmt::runtime(pattern_of_case), path, join(words, " "));
  });
  return cases;
}

std::string posix_function(const Usage& program) {
  return "_platen_after() {\n  case $1 in\n" + candidates(program, "    '{}') echo '{}' ;;\n") + R"(  esac
}

_platen_words() {
  local command=platen word
  for word in "$@"; do
    [[ -z $(_platen_after "$command $word") ]] || command="$command $word"
  done
  _platen_after "$command"
}
)";
}

std::string completion(const Usage& program, const std::string& shell) {
  if (shell == "bash") {
    return posix_function(program) + R"sh(
_platen() {
  mapfile -t COMPREPLY < <(compgen -W "$(_platen_words "${COMP_WORDS[@]:1:COMP_CWORD-1}")" -- "$2")
}
complete -o default -F _platen platen)sh";
  }
  if (shell == "zsh") {
    return "#compdef platen\n" + posix_function(program) + R"sh(
compadd -- $(_platen_words "${(@)words[2,CURRENT-1]}") || _files)sh";
  }
  return "function __platen_after\n  switch $argv[1]\n" +
         candidates(program, "    case '{}'\n      printf '%s\\n' {}\n") + R"sh(  end
end

function __platen_words
  set -l command platen
  for word in (commandline -opc)[2..]
    count (__platen_after "$command $word") >/dev/null; and set command "$command $word"
  end
  __platen_after $command
end
complete -c platen -a '(__platen_words)')sh";
}

}  // namespace

int print_manual(const Usage& program, const std::string& page) {
  print(page == "man" ? man_page(program) : completion(program, page));
  return 0;
}

}  // namespace platen::cli
