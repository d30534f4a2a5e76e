// What the host can ask about the GPU. A property that the architecture leaves open is a dim.

#include "analyzer/launch/Architecture.h"
#include "analyzer/launch/Toolchain.h"
#include "analyzer/model/LoweredKernel.h"
#include "host/launcher/Run.h"

namespace kcheck::host {
namespace {

/// Any multiple of `unit` in the range may occur; a fault must need none but the `real` ones.
Value open(Run &run, const std::string &name, const Interval &range, std::vector<Int> real,
           Int unit = 1) {
  const Term dim = run.paths.choose(name, {range.lo / unit, range.hi / unit});
  if (!dim.isNumber()) {
    for (Int &value : real)
      value /= unit;
    run.realValues[toString(dim)] = std::move(real);
  }
  return Value::of(dim * unit);
}

} // namespace

Value Run::deviceProperty(llvm::StringRef name) {
  const std::vector<std::string> named =
      launch::namedArchitectures(session.call ? session.call->stated.arch : "");
  const launch::Architecture limits = launch::architecture(named.size() == 1 ? named.front() : "");
  const bool isStated = named.size() == 1 && limits.isKnown;
  unsigned version = 0;
  if (isStated)
    llvm::StringRef(named.front()).drop_front(3).consumeInteger(10, version);

  if (name.ends_with("]")) {
    const unsigned axis = name[name.size() - 2] - '0';
    return Value::of((name.starts_with("maxGrid") ? limits.maxGrid : limits.maxBlock).at(axis));
  }
  if (name == "warpSize")
    return Value::of(launch::warpSize);
  if (name == "maxThreadsPerBlock")
    return Value::of(limits.maxThreads);
  if (name == "sharedMemPerBlock")
    return Value::of(launch::portableSharedBytes);
  if (name == "totalConstMem")
    return Value::of(limits.maxConstantBytes);
  if (name == "major")
    return isStated ? Value::of(version / 10) : open(*this, "major", {7, 12}, {7, 8, 9, 10, 12});
  if (name == "minor")
    return isStated ? Value::of(version % 10) : open(*this, "minor", {0, 9}, {0});
  if (name == "sharedMemPerBlockOptin")
    return isStated ? Value::of(limits.maxSharedBytes)
                    : open(*this, "sharedMemPerBlockOptin", {65536, limits.maxSharedBytes},
                           {65536, 98304, 101376, 166912, 232448});
  if (name == "multiProcessorCount")
    return open(*this, "multiProcessorCount", {1, 256}, {40, 58, 80, 82, 108, 128, 132, 148});
  if (name == "maxThreadsPerMultiProcessor")
    return open(*this, "warpsPerMultiProcessor", {1024, 2048}, {1024, 1536, 2048},
                launch::warpSize);
  // How many blocks fit depends on the compiler's use of registers, so no number is sure to occur.
  return open(*this, "activeBlocks", {1, 32}, {});
}

bool Run::allowsSharedBytes(const llvm::Function &stub, Term bytes) {
  const std::string symbol = frontend::kernelLaunchedBy(stub).str();
  if (!session.call || symbol.empty())
    return true;
  std::vector<std::string> named = launch::namedArchitectures(session.call->stated.arch);
  if (named.empty())
    named.emplace_back();
  const auto [least, most] = session.kernels[symbol].kernel->source.footprint.staticShared;
  const Term total = bytes + Int(least);
  const auto allows = [&](const std::string &name) {
    const launch::Architecture limits = launch::architecture(name);
    return !limits.isKnown ||
           paths.decide(lessEqual(total, paths.number(Int(limits.maxSharedBytes))));
  };
  return llvm::all_of(named, allows) || (llvm::any_of(named, allows) && paths.tryBoth());
}

Value Run::suggestedBlock(const Value &kernel) {
  const llvm::Function *stub = interpreter.functionAt(kernel);
  if (!stub || frontend::kernelLaunchedBy(*stub).empty())
    return unknown();
  const launch::Signature &signature =
      session.kernels[frontend::kernelLaunchedBy(*stub).str()].kernel->source.signature;
  const Int most = std::min<Int>(signature.maxThreads.value_or(1024), 1024);
  if (most % launch::warpSize != 0)
    return unknown();
  return open(*this, "suggestedWarps" + toString(Int(realValues.size())), {launch::warpSize, most},
              {}, launch::warpSize);
}

} // namespace kcheck::host
