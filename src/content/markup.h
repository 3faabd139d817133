// What markup means, apart from how it is spelled.
#pragma once

#include <string>
#include <string_view>

namespace platen::content {

/// Whether WordPress kept the meaning of what was sent, perhaps in other bytes: with other entities,
/// quotes, attribute order or line ends, block attributes written again, rel="noopener" added, style
/// attributes tidied, or outer white space trimmed. It serves for plain text, such as titles, too.
bool same_markup(std::string_view sent, std::string_view stored);

/// One short sentence on what WordPress changed, or "" if same_markup holds.
std::string markup_difference(std::string_view sent, std::string_view stored);

/// The words that a reader sees, on one line: no tags, comments, scripts or styles, and no entities.
std::string plain_text(std::string_view html);

/// Decodes the entities that end in a semicolon, and changes nothing else.
std::string decode_entities(std::string_view text);

}  // namespace platen::content
