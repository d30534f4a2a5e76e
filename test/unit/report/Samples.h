#pragma once

#include "report/Report.h"

namespace kcheck::report {

/// A refuted launch with every field set.
inline LaunchReport refutedLaunch() {
  const SourceLocation site{"k.cu", 2, 12}, product{"k.cu", 1, 13};
  const Witness witness{.dims = {{"N", 2}},
                        .block = Index3{1, 0, 0},
                        .thread = Index3{64, 0, 0},
                        .loops = {{"i", 3}},
                        .scalars = {{"seed", pow2(64) - 1}},
                        .contents = {{"ids", 8, 4, 1000}},
                        .fill = "least",
                        .byteOffset = 256004,
                        .accessBytes = 4,
                        .bufferBytes = 256000,
                        .elementIndex = 64001,
                        .elementBytes = 4,
                        .shape = {1000, 64},
                        .other = OtherThread{{0, 0, 0}, {1, 0, 0}, site}};
  const Finding finding{.check = "out-of-bounds",
                        .status = Verdict::Refuted,
                        .message = "read of 'table' at index 64001, past its end",
                        .buffer = "table",
                        .location = site,
                        .witness = witness,
                        .confirmed = "cpu",
                        .hint = "a hint",
                        .causes = {{"narrowing", "the product wraps", product}},
                        .expression = ExpressionNode{"+", 64001, true, {{"row", 64000}, {"1", 1}}},
                        .guards = {{"<", 1, false, {{"i", 3}, {"n", 4}}}}};
  return {.manifest = "k.kcheck.json",
          .source = "k.cu",
          .kernel = "gather",
          .verdict = Verdict::Refuted,
          .seconds = 0.25,
          .obligations = {9, 8, 1, 0},
          .accesses = 3,
          .findings = {finding},
          .checks = {"out-of-bounds"},
          .assumptions = {"buffers do not overlap"},
          .warnings = {"a warning"},
          .maxSafe = {{"N", 1}},
          .accessSummaries = {{site, "read", "table", Verdict::Refuted, "0", "N - 1", "bounds"}},
          .stages = {{"bounds", 0.001, 8}},
          .launchIndex = 1,
          .launchManifest = R"({"version":1})",
          .command = "kcheck k.kcheck.json --launch 1",
          .sourceLines = {{"k.cu", 1, "int row = i * 64;"},
                          {"k.cu", 2, "\tout[i] =  table[row + 1];"}}};
}

} // namespace kcheck::report
