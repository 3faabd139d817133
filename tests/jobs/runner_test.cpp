#include "jobs/runner.h"

#include <latch>

#include "support/helpers.h"

namespace platen::jobs {
namespace {

using namespace std::chrono_literals;

class RunnerTest : public testing::Test {
 protected:
  Job add(std::int64_t site_id) { return queue.add_behind({.type = "test.work", .site_id = site_id}); }
  Job end_of(const Job& job) { return queue.wait(job.id, {60s}); }
  Runner start(const Types& types) { return {queue, types, folder / "lock", Runner::Tenure::permanent}; }

  TemporaryFolder folder;
  store::Database database{folder / "platen.db"};
  SecretBox secrets{folder / "secret.key"};
  Queue queue{database, secrets, folder / "bell"};
};

TEST_F(RunnerTest, RunsOnlyAFewHeavyJobsAtOnce) {
  std::latch started(Runner::max_heavy_jobs);
  std::latch released(1);
  const auto work = [&](jobs::Run& run) {
    if (run.job().site_id <= Runner::max_heavy_jobs) started.count_down();
    released.wait();
    return Json();
  };
  const Types types{{.name = "test.work", .work = work, .heavy = true},
                    {.name = "test.light", .work = [](jobs::Run&) { return Json(); }}};
  for (int site = 1; site <= Runner::max_heavy_jobs; ++site) add(site);
  const Job surplus = add(8);
  const Runner runner = start(types);
  started.wait();
  EXPECT_EQ(end_of(queue.add({.type = "test.light", .site_id = 9})).status, Status::succeeded);
  EXPECT_EQ(queue.find(surplus.id)->status, Status::queued);
  released.count_down();
  EXPECT_EQ(end_of(surplus).status, Status::succeeded);
}

TEST_F(RunnerTest, RecoversAJobFromWhatItRemembered) {
  Job job = add(1);
  ASSERT_TRUE(queue.start(job));
  jobs::Run(queue, job, 1min).remember("step", 2);
  const Types types{{.name = "test.work",
                     .work = [](jobs::Run&) { return Json("again"); },
                     .recover = [](jobs::Run& run) { return at(run.job().progress, "step"); }}};
  const Runner runner = start(types);
  EXPECT_EQ(end_of(job).result, 2);
}

TEST_F(RunnerTest, KeepsTheCauseOfAFaultOutOfTheJob) {
  const Types types{
      {.name = "test.work", .work = [](jobs::Run&) -> Json { throw std::runtime_error("secret"); }}};
  const Runner runner = start(types);
  EXPECT_EQ(end_of(add(1)).error, "This is a fault in Platen; its log has the cause.");
}

TEST_F(RunnerTest, WakesAWaitOnAnotherConnectionToTheStore) {
  store::Database other_database(folder / "platen.db");
  Queue other(other_database, secrets, folder / "bell");
  const Job job = add(1);
  std::optional<std::jthread> canceller;
  const auto once_waiting = [&] {
    if (!canceller) canceller.emplace([&] { other.cancel(job.id); });
    return false;
  };
  EXPECT_EQ(queue.wait(job.id, {60s, once_waiting}).status, Status::canceled);
}

}  // namespace
}  // namespace platen::jobs
