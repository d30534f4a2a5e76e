#pragma once

#include "analyzer/support/Int.h"
#include "analyzer/support/SourceLocation.h"

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kcheck::report {

enum class Verdict { Proved, Refuted, Unknown, Error };

using Index3 = std::array<uint64_t, 3>;
using NamedValues = std::vector<std::pair<std::string, Int>>;

/// One element of a buffer at launch.
struct Contents {
  std::string buffer;
  /// From the start of the storage.
  Int byteOffset = 0;
  unsigned bytes = 4;
  Int value = 0;
  /// If `value` is the bit pattern of a float: that float, as text.
  std::string real;
};

struct OtherThread {
  Index3 block{}, thread{};
  SourceLocation location;
  /// Of a race: as Witness::access.
  std::string access;
};

/// Elements of an output that no thread writes. They lie in a box, which they fill if they are as
/// many as it holds.
struct Unwritten {
  /// The least and the greatest index on each axis.
  std::vector<Int> first, last;
  Int elements = 0;
};

/// What reproduces a fault.
struct Witness {
  NamedValues dims;
  /// Absent for a fault of the launch itself.
  std::optional<Index3> block, thread;
  NamedValues loops;
  /// Scalar parameters that the launch leaves free; floats as their bit patterns.
  NamedValues scalars;
  /// Those of them that are floats, as text.
  std::map<std::string, std::string> realScalars;
  std::vector<Contents> contents;
  /// What the rest of each buffer with `values` holds: "least", "greatest", or "" for the value
  /// nearest to zero.
  std::string fill;
  /// For an access. The offset counts from the start of the storage.
  std::optional<Int> byteOffset, accessBytes, bufferBytes;
  /// The element index from the pointer, and the shape that it is measured against.
  std::optional<Int> elementIndex, elementBytes;
  std::vector<Int> shape;
  /// Where the view is not its whole storage in row-major order: its strides in elements, and the
  /// byte of the storage at which it starts.
  std::vector<Int> strides;
  std::optional<Int> viewOffset;
  /// "read", "write" or "atomic"; empty if it is not known.
  std::string access;
  std::optional<OtherThread> other;
  /// Of a race: a byte of the storage that both threads touch.
  std::optional<Int> contestedByte;
  std::optional<Unwritten> unwritten;
  /// Bounds on the bytes that any thread touches at this site under these dims: the first, and one
  /// past the last. Empty if not known. The driver derives it from the access summaries.
  std::vector<Int> reach;
  /// For an assertion in a guarded kernel: the index that failed it, and the size it was held to.
  std::optional<Int> value, limit;
};

/// An explanation that was tested by proving the repaired kernel or launch.
struct Cause {
  std::string kind;
  std::string message;
  std::optional<SourceLocation> location;
};

/// A node of an index expression or guard, with its value under the witness.
struct ExpressionNode {
  /// An operator ("+", "%", "<") or a leaf ("threadIdx.x", "512", "ids[...]").
  std::string label;
  std::optional<Int> value;
  /// Where the computation goes wrong.
  bool culprit = false;
  std::vector<ExpressionNode> operands;
  /// For a float, which has no `value`: its value as text.
  std::string real;
};

/// One site that is refuted or undecided.
struct Finding {
  std::string check;
  /// Refuted or Unknown.
  Verdict status = Verdict::Unknown;
  std::string message;
  /// The key in `args`, or a variable's name; empty if the finding concerns no buffer.
  std::string buffer;
  SourceLocation location;
  std::optional<Witness> witness;
  /// "cpu", "gpu", "launch", "proof" or empty.
  std::string confirmed;
  /// For an unknown: what the user can add to decide it.
  std::string hint;
  std::vector<Cause> causes;
  std::optional<ExpressionNode> expression;
  /// The conditions that let the witness through.
  std::vector<ExpressionNode> guards;
  /// Listed in the baseline, so it does not fail the run.
  bool accepted = false;
  /// For an unknown: the code of its Reason.
  std::string reason;
  /// For a fault: the buffers, variables and scalars whose values the launch does not fix and the
  /// fault may need. Empty if it happens whatever they hold.
  std::vector<std::string> dependsOn;
  /// How many operations it stands for, as in a macro or a function that is called twice.
  std::optional<unsigned> operations;
  /// In the report on a call: the kernel's launch that it concerns, as LaunchReport has it.
  std::string launchManifest;
  /// The same in all sites of one bug, and empty for a site that stands alone: see Bugs.h.
  std::string bug;
};

/// A copy of a line that a report points at or shows around one, so that it renders anywhere.
struct SourceLine {
  std::string file;
  unsigned line = 0;
  std::string text;
};

struct ObligationCounts {
  unsigned total = 0, proved = 0, refuted = 0, unknown = 0;
};

/// One line of the verbose listing.
struct AccessSummary {
  SourceLocation location;
  /// "read", "write" or "atomic".
  std::string kind;
  std::string buffer;
  Verdict verdict = Verdict::Unknown;
  /// The element indices that it can reach, as size expressions; empty where not known.
  std::string least, greatest;
  std::string stage;
};

/// Where the time went, and how many obligations each stage decided.
struct Stage {
  std::string name;
  double seconds = 0;
  unsigned decided = 0;
};

/// A kernel with checks, for a program that launches it by itself.
struct GuardedCode {
  std::string ptx, entry;
  /// Why some site has no check; empty if all have.
  std::string gap;
  /// Of the kernel's own: "pointer", or a type such as "i32" or "f32".
  std::vector<std::string> parameters;
  /// Those that it can make.
  std::vector<std::string> checks;
};

/// By path: a digest of the file, or nothing if one was looked for in vain.
using FileContents = std::map<std::string, std::string>;

struct LaunchReport {
  /// Empty for a launch given by flags.
  std::string manifest;
  std::string source;
  std::string kernel;
  Verdict verdict = Verdict::Error;
  /// Why the verdict is Error.
  std::string error;
  double seconds = 0;
  ObligationCounts obligations;
  /// How many access sites the verdict covers.
  unsigned accesses = 0;
  std::vector<Finding> findings;
  std::vector<std::string> checks, assumptions, warnings;
  /// The searched checks that were neither proved nor refuted. The verdict does not cover them.
  std::vector<std::string> notDecided;
  /// The launch that kcheck guessed, as flags; empty if it was stated or none was needed.
  std::string inferredLaunch;
  /// The dim of --max-safe and its answer.
  std::optional<std::pair<std::string, std::optional<Int>>> maxSafe;
  /// Filled in verbose mode.
  std::vector<AccessSummary> accessSummaries;
  std::vector<Stage> stages;

  /// Ascending effects::originOf() ids of the instructions whose accesses or traps are not proved.
  std::vector<unsigned> unprovedSites;
  /// Whether the proof relies on the `values` of some buffer.
  bool usesValues = false;
  /// The analysis went on after a fault, so every site without a finding is proved.
  bool exhaustive = false;
  /// It is proved, but only since no thread gets to any access.
  bool vacuous = false;
  /// Only in the answer to a request for it.
  std::optional<GuardedCode> guard;

  // The driver fills the rest.

  /// For a call of a host function, which `kernel` then names: how many distinct launches it makes.
  std::optional<unsigned> kernelLaunches;
  /// What that function returns, as JSON text; empty if it is not known.
  std::string returned;
  /// Its place in a manifest that has several launches.
  std::optional<unsigned> launchIndex;
  /// Its place among the launches of all shards, in a sharded run.
  std::optional<unsigned> position;
  /// The verdict is Error through kcheck's own fault, not the input's.
  bool internalError = false;
  bool cached = false;
  /// A one-launch manifest as JSON text, with paths seen from the run's working directory.
  std::string launchManifest;
  /// A shell command that checks this launch again.
  std::string command;
  std::vector<SourceLine> sourceLines;
  /// For the run's inventory, which takes them away: the user's files that the source needed, and
  /// its kernels that no launch of the run names.
  FileContents inputs;
  std::vector<std::string> otherKernels;
};

/// One part of a run that was split with --shard.
struct Shard {
  /// From 1.
  unsigned index = 1, count = 1;
  /// The launches of all shards together, and a digest of them.
  unsigned launches = 0;
  std::string run;
  /// The user's files that this shard read.
  FileContents inputs;
};

/// Something in a folder that its run did not check.
struct Unchecked {
  enum class Kind { Kernel, Source, Manifest };

  std::string file;
  /// Empty unless it is one kernel of a source that has launches.
  std::string kernel;
  Kind kind = Kind::Kernel;

  auto operator<=>(const Unchecked &) const = default;
};

struct Report {
  std::vector<LaunchReport> launches;
  std::optional<Shard> shard;
  bool allowUnknown = false;
  /// Descriptions of the baseline's entries that match no finding any more.
  std::vector<std::string> staleBaseline;
  /// Sorted.
  std::vector<Unchecked> unchecked;
};

} // namespace kcheck::report
