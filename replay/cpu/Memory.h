#pragma once

#include "replay/ConcreteLaunch.h"
#include "replay/cpu/Storage.h"

#include <deque>

namespace kcheck::replay::cpu {

/// What an object's number stands for in one run.
struct Object {
  enum class Kind { Undescribed, Null, Global, Shared, Local };

  Kind kind = Kind::Undescribed;
  /// Where its storage starts.
  uint64_t address = 0;
  Int bytes = 0;
  /// Among the storages of its kind.
  unsigned storage = 0;
  effects::Residence residence;
};

/// The objects of a launch and their contents.
class Memory {
public:
  /// With `varied`, buffers that may hold anything hold differing values instead of zeros.
  Memory(const Program &program, const ConcreteLaunch &launch, const Scenario &scenario,
         bool varied);

  /// Storage that starts uninitialised, for a new block or thread.
  std::vector<Storage> makeStorages(Object::Kind kind) const;

  /// The targets of tables are numbered after the variables, since the code does not know of them.
  uint64_t objectOfArgument(size_t index) const;
  std::optional<unsigned> argumentOf(uint64_t object) const;

  std::vector<Object> objects;
  std::deque<Storage> globals;

private:
  void addArgument(const ConcreteLaunch &launch, size_t index, bool varied);
  void writeAddresses(const ConcreteLaunch &launch, const ConcreteArgument &table);
  void addVariable(const Program &program, const Variable &variable, uint64_t dynamicSharedBytes);

  size_t parameterCount, variableCount;
  /// Storage 0 is dynamic shared memory.
  unsigned sharedCount = 1;
  unsigned localCount = 0;
  bool tracksUnset = false;
};

} // namespace kcheck::replay::cpu
