#include "report/Baseline.h"
#include "test/unit/report/Samples.h"

#include <gtest/gtest.h>

namespace kcheck::report {
namespace {

TEST(Fingerprint, IsAStoredFormat) {
  // The start of the SHA-256 of "out-of-bounds\ntable\nout[i]=\ntable[row+1];".
  const LaunchReport launch = refutedLaunch();
  EXPECT_EQ(fingerprint(launch, launch.findings[0]), "739f73b2789cc25d");
}

TEST(Fingerprint, TellsSitesOfOneLineApart) {
  LaunchReport launch = refutedLaunch();
  const std::string before = fingerprint(launch, launch.findings[0]);
  launch.findings[0].location.column = 2;
  EXPECT_NE(fingerprint(launch, launch.findings[0]), before);
}

TEST(Baseline, NeverAcceptsALaunchThatWasStopped) {
  Baseline baseline(testing::TempDir() + "kcheck-no-such-baseline.json", Baseline::Mode::Update);
  LaunchReport launch = refutedLaunch();
  launch.findings.push_back({.check = "timeout"});
  baseline.apply(launch);
  EXPECT_TRUE(launch.findings[0].accepted);
  EXPECT_FALSE(launch.findings[1].accepted);
}

} // namespace
} // namespace kcheck::report
