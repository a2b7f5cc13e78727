//===- HostedTest.cpp - The thread pool and the trace file ----------------===//

#include "lanewise/hosted.h"

#include <gmock/gmock.h>

#include <fstream>
#include <latch>
#include <thread>

namespace {

void visitEach(lanewise_pool *pool, size_t count) {
  std::vector<int> visits(count);
  const lanewise_parallel *parallel = lanewise_pool_parallel(pool);
  parallel->parallel_for(
      parallel->state,
      [](void *arguments, size_t begin, size_t end) {
        for (size_t part = begin; part < end; ++part)
          ++static_cast<int *>(arguments)[part];
      },
      visits.data(), count);
  ASSERT_THAT(visits, testing::Each(1));
}

TEST(Pool, RunsEachPartOnceForCallersThatShareIt) {
  for (size_t threads : {0, 1, 2, 5}) {
    lanewise_pool *pool = lanewise_pool_create(threads);
    ASSERT_NE(pool, nullptr);
    auto call = [&] {
      for (size_t count = 0; count < 200; ++count)
        visitEach(pool, count);
    };
    std::thread other(call);
    call();
    other.join();
    lanewise_pool_destroy(pool);
  }
}

TEST(Pool, RunsPartsAtOnce) {
  lanewise_pool *pool = lanewise_pool_create(3);
  std::latch everyone(3);
  const lanewise_parallel *parallel = lanewise_pool_parallel(pool);
  parallel->parallel_for(
      parallel->state,
      [](void *latch, size_t, size_t) {
        static_cast<std::latch *>(latch)->arrive_and_wait();
      },
      &everyone, 3);
  EXPECT_TRUE(everyone.try_wait());
  lanewise_pool_destroy(pool);
}

TEST(Pool, RefusesTooManyThreads) {
  EXPECT_EQ(lanewise_pool_parallel(lanewise_pool_create(SIZE_MAX)), nullptr);
}

TEST(Trace, KeepsNamesText) {
  std::string path = testing::TempDir() + "trace" + std::to_string(getpid()),
              text;
  lanewise_trace *trace = lanewise_trace_open(path.c_str());
  const lanewise_profiler *profiler = lanewise_trace_profiler(trace);
  profiler->begin(profiler->state, "\"\\\n<é");
  profiler->end(profiler->state, "\"\\\n<é");
  ASSERT_EQ(lanewise_trace_close(trace), 0);
  std::getline(std::ifstream(path), text, '\0');
  std::remove(path.c_str());
  EXPECT_THAT(text,
              testing::HasSubstr(R"("name":"\u0022\u005c\u000a\u003cé"})"));
}

TEST(Trace, ReportsFilesThatCannotBeWritten) {
  EXPECT_EQ(lanewise_trace_open("/dev/null/trace"), nullptr);
  EXPECT_EQ(lanewise_trace_close(lanewise_trace_open("/dev/full")), -1);
}

} // namespace
