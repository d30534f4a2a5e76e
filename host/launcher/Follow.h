#pragma once

#include "analyzer/frontend/HostCode.h"
#include "analyzer/launch/Launch.h"
#include "report/Report.h"

#include <functional>
#include <set>

namespace kcheck::model {
class LoweredKernel;
} // namespace kcheck::model

/// Follows a host function to the launches that it makes. Its code is interpreted, never run.
namespace kcheck::host {

struct MadeLaunch {
  launch::Launch launch;
  /// Points at the launch, and gives its grid and block.
  report::Cause place;
  /// False if it is made only for some results of what the host code reads.
  bool isCertain = true;
  /// The arguments and variables of which a witness may pick any value that `launch` allows. For
  /// the others the program has more to say than is known.
  std::set<std::string> faithful;
  /// If it has dims for properties of the GPU: conditions that pick those of existing ones.
  std::vector<launch::Expr> onRealGpus;
  /// By argument: where its memory comes from, and what is wrong with it.
  std::map<std::string, report::Cause> origins;
  /// By argument that it is the first to write to: the checks of later code that stay open unless
  /// it writes every element.
  std::map<std::string, std::set<std::string>> reliedOnBy;
};

struct Followed {
  /// Each once.
  std::vector<MadeLaunch> launches;
  /// Faults of the host code, and where it could not be followed.
  std::vector<report::Finding> findings;
  std::vector<std::string> assumptions;
  /// The checks that the launches by themselves do not cover.
  std::set<std::string> openChecks;
  /// Why the function refuses all of the arguments; empty if it takes some.
  std::string refusal;
  /// As LaunchReport::returned.
  std::string returned;
  /// Why the function was not followed beyond its last launch; or empty.
  std::string warning;
  /// Whether more may be known with patience.
  bool hasCutLoop = false;
};

struct CompiledKernel {
  std::shared_ptr<const model::LoweredKernel> kernel;
  /// Whether other builds than this one may have other code.
  bool varies = false;
};

struct FollowOptions {
  /// By symbol. It may throw InputError.
  std::function<CompiledKernel(const std::string &)> kernel;
  /// Run long loops to their end.
  bool isPatient = false;
  std::function<bool()> isOutOfTime;
};

/// Throws InputError.
Followed follow(frontend::HostCode &code, const launch::Launch &call, const FollowOptions &options);

} // namespace kcheck::host
