#pragma once

#include <string>

namespace platen::host {

/// Throws a 409 Error that names the packages which hosting needs and this machine lacks.
void require_programs();
/// The same for a program that only some work needs.
void require_program(const std::string& program, const std::string& package);

}  // namespace platen::host
