#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>

#include "base/files.h"
#include "fuzz/fuzz.h"

void platen::fuzz::require(bool holds, const char* promise) {
  if (holds) return;
  std::cerr << "It does not hold that " << promise << ".\n";
  std::abort();
}

#ifdef PLATEN_FUZZ

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  platen::fuzz::examine({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

#else

int main(int count, char** arguments) {
  platen::fuzz::require(count > 1, "there are samples");
  for (const char* path : std::span(arguments + 1, arguments + count)) {
    std::cerr << path << '\n';
    platen::fuzz::examine(platen::read_file(path, platen::megabyte));
  }
}

#endif
