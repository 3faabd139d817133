#pragma once

// The man page and the shells' completion, which are written from the declarations of the commands.

#include "base/text.h"

namespace platen::cli {

struct Usage {
  struct Option {
    std::string name;  ///< Such as "--data", or "SLUG" for one that is given by its place.
    std::string meaning;
    bool takes_value = false;
  };

  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Option> options;
  std::vector<Usage> commands;
};

/// `page` is man, bash, fish or zsh.
int print_manual(const Usage& program, const std::string& page);

}  // namespace platen::cli
