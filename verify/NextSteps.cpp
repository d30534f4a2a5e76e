#include "verify/NextSteps.h"

#include "analyzer/support/Assert.h"
#include "analyzer/support/Reason.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/StringSwitch.h>

namespace kcheck::verify {
namespace {

struct NextStep {
  Reason reason;
  const char *hint;
  /// If set, the row is only for the findings of this check, or with this in their message.
  const char *check = nullptr, *words = nullptr;
};

constexpr const char *indexCheck = "check the index's range in the kernel";
constexpr const char *withoutHost =
    "check each kernel by itself: state its launch with --kernel, --grid and --block";

/// The first row that fits counts, and the last one of each reason fits always.
constexpr NextStep nextSteps[] = {
    {reason::writtenMemory,
     "see to it that the other side does write what the loop waits for, and pass "
     "--checks=-endless-loop",
     "endless-loop"},
    {reason::writtenMemory,
     "check each kernel by itself, with the part that it writes as its --role output", nullptr,
     "several launches"},
    {reason::writtenMemory,
     "let one thread make the whole tensor map, in memory that nothing else writes, or pass the "
     "map by value",
     nullptr, "tensor map"},
    {reason::writtenMemory,
     "keep the value in memory that the kernel does not write, or check its range in the kernel"},
    {reason::sharedContents, rangeCheck},
    {reason::localContents, rangeCheck},
    {reason::atomicResult, rangeCheck},
    {reason::loopValue, rangeCheck},
    {reason::unmodelledValue, rangeCheck},

    {reason::untracedPointer, "write through the pointer itself, or pass --checks=-shape-mismatch",
     "shape-mismatch"},
    {reason::untracedPointer,
     "if it is loaded from a table, describe that with --pointers NAME=SIZE,...; else derive it "
     "from a pointer parameter"},
    {reason::unknownSize, "declare the array with its size, or pass it as a parameter"},
    {reason::unmodelledInstruction,
     "look for such races with compute-sanitizer's racecheck, and pass --checks=-data-race",
     "data-race", "races"},
    {reason::unmodelledInstruction,
     "if it is a function, put its definition in this source and without recursion; else hide it "
     "behind a macro that you set with -D to check the rest, and test it under compute-sanitizer"},
    {reason::unmodelledControlFlow,
     "write it with plain loops and branches; `kcheck replay` tests one launch of it as it is"},
    {reason::unmodelledBarrier, "pass --checks=-endless-loop to have the rest decided",
     "endless-loop"},
    {reason::unmodelledBarrier,
     "let all threads of the block meet at it, or pass --checks=-barrier-divergence"},
    {reason::miscompiled,
     "use a __device__ function or table, and no long double; for a constexpr function, add "
     "--expt-relaxed-constexpr here and to the build"},
    {reason::undefinedBehaviour, "mend the host code at this line", "undefined-behaviour"},
    {reason::undefinedBehaviour,
     "guard it in the kernel, or rule it out with --assume, --values or narrower --dim ranges"},

    {reason::unknownLayout,
     "opt in with cudaFuncSetAttribute and cudaFuncAttributeMaxDynamicSharedMemorySize", nullptr,
     "opts in"},
    {reason::unknownLayout,
     "read the real size off `nvcc --resource-usage`; if it fits, pass --checks=-launch-config"},
    {reason::unknownArchitecture,
     "state the GPU with --arch, or check the kernel by itself with --kernel, --grid and --block"},

    {reason::guessedLaunch, "state the launch with --grid and --block"},
    {reason::noLaunch,
     "give --call a function that launches a kernel, and arguments for which it does; or state a "
     "launch with --kernel, --grid and --block"},
    {reason::openInputs,
     "guard mode checks it as it runs; for a proof, record the launch and state in its manifest "
     "what the buffers hold, as \"values\""},
    {reason::otherBuild, "state the build with --arch and the compiler's flags"},

    {reason::notConfirmed,
     "state what the launch leaves open, with --dim N=VALUE, --arg and --values; or check the "
     "index's range in the kernel"},
    {reason::replayIncomplete,
     "try smaller sizes, as with --dim N=VALUE, or replay on a GPU with --replay gpu"},
    {reason::solverGaveUp,
     "state more with --dim N=VALUE, --arg, --values or --assume, or check the index's range in "
     "the kernel"},
    {reason::tooLarge, "unroll less, so that there are fewer accesses, or pass --checks=-data-race",
     "data-race", "too many"},
    {reason::tooLarge,
     "unroll less, so that there are fewer accesses, or pass --checks=-uninitialized-read",
     "uninitialized-read", "too many"},
    {reason::tooLarge,
     "narrow the --dim ranges, or check each kernel by itself with --kernel, --grid and --block",
     "too-large"},
    {reason::tooLarge, "narrow the --dim ranges, and give the scalars values with --arg"},
    {reason::timeout, "raise --timeout"},
    {reason::memoryLimit, withoutHost, nullptr, "host code"},
    {reason::memoryLimit, "raise --memory-limit"},
    {reason::stoppedAtFault, "give --baseline to that run"},

    {reason::unmodelledHostCode, withoutHost},
    {reason::unknownHostValue,
     "if the value comes from an argument, state it with --arg, --values or --contents; else check "
     "the kernel by itself with --kernel, --grid and --block"},
    {reason::unknownLifetime, "keep the owner alive for as long as the view, or copy the elements"},
};

const char *nextStepFor(const report::Finding &finding) {
  for (const NextStep &step : nextSteps)
    if (finding.reason == step.reason.code && (!step.check || finding.check == step.check) &&
        (!step.words || llvm::StringRef(finding.message).contains(step.words)))
      return step.hint;
  KCHECK_UNREACHABLE("every reason has a next step");
}

/// Null if the check is about the range of a value.
const char *insteadOfRangeCheck(llvm::StringRef check) {
  return llvm::StringSwitch<const char *>(check)
      .Cases({"barrier-divergence", "warp-divergence"},
             "test it under compute-sanitizer's synccheck")
      .Case("data-race", "test it under compute-sanitizer's racecheck")
      .Cases({"uninitialized-read", "unwritten-output"},
             "test it on memory that is filled with NaN")
      .Case("endless-loop", "make sure by other means that it ends")
      .Default(nullptr);
}

} // namespace

void addNextSteps(report::LaunchReport &launch) {
  for (report::Finding &finding : launch.findings) {
    if (finding.status != report::Verdict::Unknown)
      continue;
    if (finding.hint.empty())
      finding.hint = nextStepFor(finding);
    const bool asksForRange =
        finding.hint == rangeCheck || llvm::StringRef(finding.hint).ends_with(indexCheck);
    if (const char *other = asksForRange ? insteadOfRangeCheck(finding.check) : nullptr)
      finding.hint = "state more with --dim N=VALUE, --arg or --contents; or " +
                     std::string(other) + ", and pass --checks=-" + finding.check;
  }
}

} // namespace kcheck::verify
