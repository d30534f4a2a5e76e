#pragma once

#include "verify/CompiledKernel.h"

namespace kcheck::verify {

class Progress;

struct Options {
  /// Names that add to the launch's checks, or drop from them with a leading '-', in order.
  std::vector<std::string> checks;
  enum class Replay { Cpu, Gpu, Off } replay = Replay::Cpu;
  /// The dim of --max-safe, or empty.
  std::string maxSafe;
  double timeoutSeconds = 60;
  /// The folder of --dump-smt, or empty.
  std::string dumpSmt;
  bool verbose = false;
  /// Have Z3 look for a counterexample to each obligation that a cheaper stage proved.
  bool crossCheck = false;
  /// Look for the causes of faults.
  bool explain = true;
  /// Go on after a fault until each site is decided or has a finding, as a baseline needs.
  bool exhaustive = false;
  /// For a launch that runs with checks unless it is proved: look only for easy proofs and for
  /// faults that are certain.
  bool quick = false;
  /// Told how far the launch is, if it is not null.
  Progress *progress = nullptr;

  Device device() const { return replay == Replay::Gpu ? Device::Gpu : Device::Cpu; }
};

struct CheckInfo {
  std::string name, summary, advice;
  bool onByDefault = true, isSearched = false;
};
std::vector<CheckInfo> listChecks();
/// Throws InputError for a name that is not a check's, with or without a leading '-'.
void validateChecks(const std::vector<std::string> &changes);

/// Decides a launch. Throws InputError, as for contradictory assumptions.
report::LaunchReport check(CompiledKernel &kernel, launch::Launch launch, const Options &options);

} // namespace kcheck::verify
