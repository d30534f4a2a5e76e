#pragma once

#include "analyzer/frontend/Questions.h"
#include "analyzer/launch/Toolchain.h"
#include "verify/CompiledKernel.h"

#include <functional>

namespace kcheck::batch {

/// What a source gave for a launch's kernel when it was compiled in one way.
struct Reading {
  /// Null if there is an error.
  std::shared_ptr<verify::CompiledKernel> kernel;
  std::string error;
  frontend::Questions questions;
  /// The toolchain builds no such kernel: an #error forbids it, or a condition leaves it out.
  bool isExcluded = false;
  /// Where the source failed to compile.
  std::vector<SourceLocation> errorPlaces;
  /// Those that see the same code. It was compiled as by the first.
  std::vector<launch::Toolchain> toolchains;
};

/// Compiles as by the likeliest toolchain that the launch allows.
using Reader = std::function<Reading(const launch::Launch &)>;

/// A reading for each way in which the toolchains that a launch allows can see its source.
struct Readings {
  /// `first` is the reading of the launch as it is. No more are made once `mayGoOn` says no.
  Readings(const launch::Launch &launch, Reading first, const Reader &read,
           const std::function<bool()> &mayGoOn);

  std::vector<Reading> all;
  /// What the source asks about, or the launch names several of.
  launch::Respects respects;
  /// The toolchains that no reading stands for.
  std::vector<launch::Toolchain> unread;
  /// The macros that the source tests and that no toolchain settles, with their places.
  std::map<std::string, SourceLocation> openMacros;

  /// Whether a reading has no kernel for a reason that nvcc would have too.
  bool isImpossible(const Reading &reading) const;
};

} // namespace kcheck::batch
