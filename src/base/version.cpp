#include "base/version.h"

#include <array>

namespace platen {

std::string version() {
  // Kept whole in the program, where `strings` finds it.
  [[gnu::used]] static std::array<char, 48> stamp{"Platen release " PLATEN_VERSION};
  return std::string(stamp.data()).substr(std::string_view("Platen release ").size());
}

std::string commit() {
  return PLATEN_COMMIT;
}

}  // namespace platen
