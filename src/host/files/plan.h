// Every change to files is planned first, then recorded, then applied. Its steps are exchanges: {path, other}
// trade places, and either may be missing. New content is staged in the change's keep, so what it displaces
// ends up there, and the same steps in reverse undo it. `before` and `after` are fingerprints of what is at
// `path`. A step without `other` changes a mode from `before` to `after`.
#pragma once

#include <map>

#include "host/files/paths.h"

namespace platen::host::files {

/// Tells whether something has changed. "" if nothing is there.
std::string fingerprint(const std::string& path);

class Plan {
 public:
  explicit Plan(const Object& arguments);

  std::size_t size() const { return steps_.size(); }
  /// A free path in the keep.
  std::string new_slot();
  /// Throws a 403 Error unless the site's user may change what is at `path`.
  void exchange(const std::string& path, const std::string& other);
  void change_mode(const std::string& path, const std::string& mode);
  /// Adds the steps that take these back, leaving out those that are not in effect. Throws a 409 Error if
  /// something has changed since, unless `force`.
  void reverse(const Array& steps, bool force);

  /// {steps, what, entry, answer}: the change in words, the path whose entry the answer shows, and more of
  /// the answer.
  Object finish(const std::string& what, const std::string& entry = {}, const Object& answer = {}) const;

 private:
  /// The fingerprint that `path` has once the steps so far are done.
  const std::string& planned(const std::string& path);

  std::string keep_;

  Array steps_;
  std::map<std::string, std::string> planned_;
};

/// The real path for something new. Throws a 409 Error if a folder is there, or anything else unless
/// `overwrite`.
std::string locate_target(const Json& given, bool overwrite);

}  // namespace platen::host::files
