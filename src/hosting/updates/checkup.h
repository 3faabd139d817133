#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Turns all but Platen away from the site, and waits for the requests that it is serving. Returns the token
/// of a Checkup.
std::string close_site(const Platform& platform, jobs::Run& run, const Site& site);
bool is_closed(const Platform& platform, const Site& site);
void open_site(const Platform& platform, jobs::Run& run, const Site& site);

/// Tells whether a closed site is worse off than it was when this was made.
class Checkup {
 public:
  Checkup(const Platform& platform, Site site, std::string token);

  /// The page that worked and now fails, or the fatal error that is new, which its "output" has.
  std::optional<Error> harm();

 private:
  struct Page {
    std::string name;
    std::string path;
    std::optional<int> status;
    bool is_whole = false;  ///< It is JSON, or HTML to its end.
  };
  struct Round {
    std::vector<Page> pages;
    Strings fatal_errors;
  };

  Round look() const;
  std::optional<http::Response> get(const std::string& path) const;

  const Platform& platform_;
  Site site_;
  std::string token_;
  Round before_;
};

}  // namespace platen::hosting
