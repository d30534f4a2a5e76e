#include "analyzer/support/InputError.h"
#include "report/JsonReport.h"
#include "report/Summary.h"
#include "report/Text.h"
#include "test/unit/report/Samples.h"

#include <gtest/gtest.h>

namespace kcheck::report {
namespace {

TEST(Text, ReadsLikeADiagnostic) {
  EXPECT_EQ(renderText(refutedLaunch(), {}), R"(kcheck: warning: a warning
k.cu:2:12: error: read of 'table' at index 64001, past its end [out-of-bounds]
    2 |  out[i] =  table[row + 1];
      |            ^~~~~
     index: 64001, row-major [1000, 1], in shape [1000, 64]
     bytes: 4 bytes at offset 256004, 4 bytes after the 256000-byte buffer
      dims: N = 2
    thread: block (1, 0, 0), thread (64, 0, 0)
     other: block (0, 0, 0), thread (1, 0, 0)
     loops: i = 3
   scalars: seed = 18446744073709551615
  contents: ids[2] = 1000, each other element holds its least allowed value
 confirmed: by a replay on the CPU
      hint: a hint
k.cu:2:12: note: the other thread is here
    2 |  out[i] =  table[row + 1];
      |            ^~~~~
k.cu:1:13: note: cause: the product wraps
    1 | int row = i * 64;
      |             ^
refuted: gather: 1 fault; 8 of 9 obligations proved
  max safe: N <= 1
   assumes: buffers do not overlap
)");
}

TEST(Text, ShowsAWindowOfALongLine) {
  LaunchReport launch = refutedLaunch();
  launch.sourceLines[1].text =
      std::string(3000, '(') + "/*\xC3\xA9\033*/table" + std::string(1500, ')');
  launch.findings[0].location.column = 3008;
  const std::string expected = "    2 | ... " + std::string(35, '(') + "/*\xC3\xA9?*/table" +
                               std::string(37, ')') + " ...\n      | " + std::string(45, ' ') +
                               "^~~~~\n";
  EXPECT_NE(renderText(launch, {}).find(expected), std::string::npos) << renderText(launch, {});
}

TEST(Json, ReadsBackWhatItWrites) {
  const Report report{
      {refutedLaunch(), {.error = "no kernel"}}, Shard{1, 2, 4, "x"}, true, {"old"}};
  const std::string text = renderJson(report);
  const Report again = parseReport(text);
  EXPECT_EQ(renderJson(again), text);
  EXPECT_EQ(renderText(again, {.verbose = true}), renderText(report, {.verbose = true}));
  EXPECT_EQ(renderJson(parseReport(renderJson(report, Layout::OneLine))), text);
  EXPECT_NE(text.find("18446744073709551615"), std::string::npos);
  EXPECT_THROW(parseReport(R"({"version": 2, "verdict": "proved", "launches": []})"), InputError);
}

TEST(ExitStatus, IsTheGravestOfABatch) {
  Report report;
  EXPECT_EQ(exitStatus(report), exitBadInput);
  report.launches.push_back({.verdict = Verdict::Proved});
  EXPECT_EQ(exitStatus(report), exitProved);
  report.launches.push_back({.verdict = Verdict::Unknown});
  EXPECT_EQ(exitStatus(report), exitUnknown);
  report.allowUnknown = true;
  EXPECT_EQ(exitStatus(report), exitProved);
  report.launches.push_back(refutedLaunch());
  EXPECT_EQ(exitStatus(report), exitRefuted);
  report.launches.push_back({.verdict = Verdict::Error});
  EXPECT_EQ(exitStatus(report), exitBadInput);
  report.launches.push_back({.internalError = true});
  EXPECT_EQ(exitStatus(report), exitBug);
}

TEST(ExitStatus, NeverPassesAGuessedLaunch) {
  LaunchReport launch = refutedLaunch();
  launch.findings[0].accepted = true;
  EXPECT_EQ(exitStatus(launch, false), exitProved);
  launch.inferredLaunch = "--grid 1 --block 32";
  EXPECT_EQ(exitStatus(launch, false), exitUnknown);
}

} // namespace
} // namespace kcheck::report
