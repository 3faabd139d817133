// The file actions. They run inside a site's sandbox as its user, so no path or link can give them more than
// the site's own PHP has.
#pragma once

#include <map>

#include "base/stream.h"
#include "host/files/paths.h"

namespace platen::host::files {

using Action = Json (*)(const Object& arguments, const Streams& streams);
using Actions = std::map<std::string, Action>;

/// Answers one request, from standard input.
void serve_files();

void add_export_actions(Actions& actions);
void add_read_actions(Actions& actions);
void add_save_actions(Actions& actions);
void add_step_actions(Actions& actions);
void add_tree_actions(Actions& actions);

}  // namespace platen::host::files
