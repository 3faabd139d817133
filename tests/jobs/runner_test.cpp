#include "jobs/runner.h"

#include <latch>

#include "support/stores.h"

namespace platen::jobs {
namespace {

using namespace std::chrono_literals;

class RunnerTest : public OnEachStore {
 protected:
  Job add(std::int64_t site_id) { return queue.add_behind({.type = "test.work", .site_id = site_id}); }
  Job end_of(const Job& job) { return queue.wait(job.id, {60s}); }
  Runner start(const Types& types) { return {queue, types, Tenure::permanent}; }

  SecretBox secrets{folder / "secret.key"};
  Queue queue{database, secrets};
};
INSTANTIATE_TEST_SUITE_P(, RunnerTest, engines());

TEST_P(RunnerTest, RunsOnlyAFewHeavyJobsAtOnce) {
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

TEST_P(RunnerTest, RecoversAJobFromWhatItRemembered) {
  Job job = add(1);
  ASSERT_TRUE(queue.claim(job, "a killed runner", [] { return true; }));
  jobs::Run(queue, job, 1min).remember("step", 2);
  const Types types{{.name = "test.work",
                     .work = [](jobs::Run&) { return Json("again"); },
                     .recover = [](jobs::Run& run) { return at(run.job().progress, "step"); }}};
  const Runner runner = start(types);
  EXPECT_EQ(end_of(job).result, 2);
}

TEST_P(RunnerTest, RunsEachJobOnceAndInItsSitesOrderWhateverTheNumberOfRunners) {
  std::mutex mutex;
  std::map<std::int64_t, std::vector<std::int64_t>> done;
  const Types types{{.name = "test.work", .work = [&](jobs::Run& run) {
                       const std::scoped_lock lock(mutex);
                       done[run.job().site_id].push_back(run.job().id);
                       return Json();
                     }}};
  store::Database other_database(location);
  Queue other_queue(other_database, secrets);
  const Runner one = start(types);
  const Runner other(other_queue, types, Tenure::permanent);
  std::map<std::int64_t, std::vector<std::int64_t>> ordered;
  for (int count = 0; count < 40; ++count) ordered[(count % 4) + 1].push_back(add((count % 4) + 1).id);
  for (const auto& [site, ids] : ordered) queue.wait(ids.back(), {60s});
  EXPECT_EQ(done, ordered);
  EXPECT_NE(one.is_in_charge(), other.is_in_charge());
  EXPECT_EQ(at(queue.search({}).counts, "succeeded"), 40);
}

TEST_P(RunnerTest, RecoversAJobThatLostItsServerOnlyOnceThatIsClear) {
  Strings steps;
  const Types types{
      {.name = "test.work",
       .work = [](jobs::Run&) -> Json { throw Error(502, "Lost.").with("unreachableServerId", 1); },
       .recover = [&](jobs::Run&) -> Json {
         steps.emplace_back("recover");
         throw stopped_midway("Nothing was done.");
       }}};
  const Runner runner(queue, types, Tenure::permanent,
                      {.clear = [&](jobs::Run&) { return !steps.emplace_back("clear").empty(); }});
  EXPECT_EQ(end_of(add(1)).error, "Lost. Nothing was done.");
  EXPECT_EQ(steps, (Strings{"clear", "recover"}));
}

TEST_P(RunnerTest, KeepsTheCauseOfAFaultOutOfTheJob) {
  const Types types{
      {.name = "test.work", .work = [](jobs::Run&) -> Json { throw std::runtime_error("secret"); }}};
  const Runner runner = start(types);
  EXPECT_EQ(end_of(add(1)).error, "This is a fault in Platen; its log has the cause.");
}

TEST_P(RunnerTest, WakesAWaitOnAnotherConnectionToTheStore) {
  store::Database other_database(location);
  Queue other(other_database, secrets);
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
