// Faults in block markup. WordPress stores them without a word, and its editor then shows broken blocks.
#pragma once

#include <string>
#include <string_view>

namespace platen::content {

struct Faults {
  std::size_t count = 0;
  /// The first one found, as a clause, and how to mend it, as a sentence.
  std::string cause;
  std::string remedy;
};

Faults find_faults(std::string_view markup);

}  // namespace platen::content
