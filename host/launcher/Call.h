#pragma once

#include "analyzer/launch/Launch.h"

namespace llvm {
class Function;
} // namespace llvm

namespace kcheck::host {

/// What Python calls a parameter, and its default; each is empty if there is none.
struct Keyword {
  std::string name, value;
};

/// A parameter as stand-in/calls.h describes it.
struct HostParameter {
  std::string name, kind, dtype;
  bool isList = false, isOptional = false;
  Keyword keyword;
};

/// A function that can be called.
struct Offer {
  std::string name;
  /// Null if it is no plain function.
  llvm::Function *describe = nullptr, *call = nullptr, *function = nullptr;
  std::vector<Keyword> keywords;
  /// Of those with one name, the highest is called.
  enum class Rank { CppName, AnyDevice, Cuda } rank = Rank::AnyDevice;
};

/// The stated arguments, matched to a host function's parameters. Each number or buffer is one
/// parameter of `signature`, and the items of a list are named like those of an array.
class Call {
public:
  /// Throws InputError.
  Call(launch::Launch stated, std::vector<HostParameter> parameters);

  /// With a dim for each integer that has no value, and arguments in the signature's order.
  launch::Launch stated;
  const std::vector<HostParameter> parameters;
  launch::Signature signature;
  launch::BoundLaunch bound;
  std::vector<std::string> assumptions;

  /// The length of a list, or 1; or -1 for None.
  Int countAt(unsigned position) const { return counts.at(position); }
  const std::string &textAt(unsigned position) const { return texts.at(position); }
  /// An index into the signature; nothing for None. `item` is -1 outside a list.
  std::optional<unsigned> leafAt(unsigned position, Int item) const;
  const launch::ArgumentSpec &specOf(unsigned leaf) const;

private:
  void applyKeyword(unsigned position);
  void addParameter(unsigned position);
  void addLeaf(unsigned position, const std::string &name, Int item);
  void addDims();
  launch::ArgumentSpec *find(unsigned position, const std::string &suffix);

  std::vector<Int> counts;
  std::vector<std::string> texts;
  std::map<std::pair<unsigned, Int>, unsigned> leaves;
};

} // namespace kcheck::host
