#pragma once

#include "host/interpreter/Cells.h"
#include "host/interpreter/Paths.h"

#include <deque>

namespace llvm {
class GlobalValue;
} // namespace llvm

namespace kcheck::host {

/// A variable, an allocation or a function.
struct Object {
  /// The first three are also in stand-in/runtime.h. Both sides can reach what is Mapped.
  enum class Space { Host, Device, Mapped, Stack };

  Space space = Space::Host;
  /// A number or a term, or unknown.
  Value bytes;
  Cells cells;
  const llvm::GlobalValue *global = nullptr;
  /// In the user's code.
  const llvm::Instruction *madeAt = nullptr, *freedAt = nullptr;
  /// It was there before the path first used it.
  bool isStatic = false;
  bool isFreed = false, mayBeFreed = false;
  /// How often anything may have written to it.
  unsigned writes = 0;
  /// For the storage of a tensor that the host code has made: how many handles it has, and how many
  /// storages had been made when it lost its last.
  std::optional<int> handles;
  unsigned droppedAfter = 0;
};

/// The memory of one path. All that it cannot follow throws Stuck.
class Memory {
public:
  explicit Memory(Paths &paths) : paths(paths), objects(1) {}

  Value allocate(Object::Space space, const Value &bytes, const llvm::Instruction *place);
  Object &operator[](unsigned object);
  /// The next object's number.
  unsigned size() const { return objects.size(); }
  /// Ends the variables of a function that returns.
  void release(llvm::ArrayRef<unsigned> variables);

  /// As the host's own instructions do.
  Value load(const Value &address, uint64_t size);
  void store(const Value &address, uint64_t size, const Value &value);
  /// Nothing unless all of it is known.
  std::optional<std::string> text(const Value &address);

  // These reach the device too. Their callers see to the bounds.
  void copy(const Value &to, const Value &from, const Value &bytes);
  void fill(const Value &to, const Value &bytes, const Value &value, uint64_t size = 1);
  /// Lets the whole object hold anything.
  void forget(unsigned object);

  /// Whether the bytes lie outside the object, which narrows the path. False if that is not known.
  bool overruns(const Value &address, const Value &bytes);
  /// Throws unless the host may touch those bytes.
  void requireOnHost(const Value &address, const Value &bytes);
  /// The same for bytes that it is about to write.
  void requireWritable(const Value &address, const Value &bytes);
  /// Notes that the device may read the bytes at any time until the host waits for it.
  void lend(const Value &address, const Value &bytes);
  void endLoans() { lent.clear(); }

  using Snapshot = std::deque<Object>;
  Snapshot snapshot() const { return objects; }
  /// These concern only the objects that it has.
  void restore(const Snapshot &earlier);
  /// Makes them stand for both states. Returns whether that is more than the earlier one.
  bool absorb(const Snapshot &earlier);
  bool exceeds(const Snapshot &earlier);

  /// Objects below this number may or may not get what is written to them.
  unsigned doubtfulBelow = 0;
  /// The least number of an object that such a write has changed.
  unsigned leastChanged = 0;
  /// The origin of what it forgets.
  const llvm::Instruction *here = nullptr;
  /// Where the host has written to bytes that were lent.
  const llvm::Instruction *earlyWrite = nullptr;

private:
  void overwrite(const Value &to, const Value &bytes, const Cells &cells);
  void merge(unsigned object, uint64_t offset, uint64_t bytes, const Cells &cells);
  bool isDoubtful(unsigned object) const;
  void noteChange(unsigned object);
  void count(int64_t runs);

  Paths &paths;
  std::deque<Object> objects;
  /// By object.
  std::map<unsigned, Interval> lent;
  /// Objects and runs.
  int64_t items = 0;
};

} // namespace kcheck::host
