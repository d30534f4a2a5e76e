#pragma once

namespace kcheck {

/// Why a finding is unknown. Programs count reports by these codes, so a code never changes its
/// meaning. docs/verdicts.md explains each.
struct Reason {
  const char *code = nullptr;
};

namespace reason {

// The proof needs a value that is not modelled.
inline constexpr Reason writtenMemory{"written-memory"};
inline constexpr Reason sharedContents{"shared-contents"};
inline constexpr Reason localContents{"local-contents"};
inline constexpr Reason atomicResult{"atomic-result"};
inline constexpr Reason loopValue{"loop-value"};
inline constexpr Reason unmodelledValue{"unmodelled-value"};

// A thread may get to something that is not modelled.
inline constexpr Reason untracedPointer{"untraced-pointer"};
inline constexpr Reason unknownSize{"unknown-size"};
inline constexpr Reason unmodelledInstruction{"unmodelled-instruction"};
inline constexpr Reason unmodelledControlFlow{"unmodelled-control-flow"};
inline constexpr Reason unmodelledBarrier{"unmodelled-barrier"};
/// nvcc compiles something else there than the source says.
inline constexpr Reason miscompiled{"miscompiled"};
/// It may be a fault, but of a kind that no replay can show.
inline constexpr Reason undefinedBehaviour{"undefined-behaviour"};

// It depends on the compiler or the GPU.
inline constexpr Reason unknownLayout{"unknown-layout"};
inline constexpr Reason unknownArchitecture{"unknown-architecture"};

// The launch says too little.
inline constexpr Reason guessedLaunch{"guessed-launch"};
inline constexpr Reason noLaunch{"no-launch"};
inline constexpr Reason openInputs{"open-inputs"};
inline constexpr Reason otherBuild{"other-build"};

// A search ended without an answer.
inline constexpr Reason notConfirmed{"not-confirmed"};
inline constexpr Reason replayIncomplete{"replay-incomplete"};
inline constexpr Reason solverGaveUp{"solver-gave-up"};
inline constexpr Reason tooLarge{"too-large"};
inline constexpr Reason timeout{"timeout"};
inline constexpr Reason memoryLimit{"memory-limit"};
inline constexpr Reason stoppedAtFault{"stopped-at-fault"};

// A host function could not be followed.
inline constexpr Reason unmodelledHostCode{"unmodelled-host-code"};
inline constexpr Reason unknownHostValue{"unknown-host-value"};

/// Of `kcheck host`.
inline constexpr Reason unknownLifetime{"unknown-lifetime"};

} // namespace reason
} // namespace kcheck
