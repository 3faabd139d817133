#pragma once

namespace platen::host {

/// Throws a 409 Error that names the packages which hosting needs and this machine lacks.
void require_programs();

}  // namespace platen::host
