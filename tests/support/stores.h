#pragma once

#include <thread>

#include "base/process.h"
#include "store/database.h"
#include "support/helpers.h"

namespace platen {

/// A real PostgreSQL with an empty database, for as long as this lasts.
class TestPostgres {
 public:
  TestPostgres() {
    for (int attempt = 0; attempt < 1200 && !error_from([&] { store::open_postgres(url()); }).empty();
         ++attempt) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  std::string url() const { return "postgresql://platen@/postgres?host=" + (folder_ / "").string(); }

 private:
  TemporaryFolder folder_;
  Started server_{{{PLATEN_POSTGRES, folder_ / "", "-F"}}};
};

/// Each test of such a suite runs on an empty store of each engine.
class OnEachStore : public testing::TestWithParam<std::string> {
 protected:
  TemporaryFolder folder;
  std::unique_ptr<TestPostgres> postgres =
      GetParam() == "postgres" ? std::make_unique<TestPostgres>() : nullptr;
  store::Location location{folder / "platen.db", postgres ? postgres->url() : ""};
  store::Database database{location};
};

inline auto engines() {
  return testing::Values<std::string>("sqlite", "postgres");
}

}  // namespace platen
