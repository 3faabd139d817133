#include "cli/command_line.h"

int main(int count, char** arguments) {
  return platen::cli::run(count, arguments);
}
