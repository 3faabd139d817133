#include "base/version.h"

namespace platen {

std::string version() {
  return PLATEN_VERSION;
}

}  // namespace platen
