#pragma once

#include <string>

#include "http/message.h"
#include "wordpress/request.h"

namespace platen::wordpress {

/// A file to upload. Its type is read from its bytes, and the name gets that type's extension if it has
/// none, because WordPress judges a file by its extension.
File file_to_upload(std::string bytes, std::string name);

/// Whether a site answered with one of its pages, as many do for a file that is missing.
bool is_page_in_place_of(const std::string& mime_type, const http::Response& response);

}  // namespace platen::wordpress
