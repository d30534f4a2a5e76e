#pragma once

#include "analyzer/model/Machine.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace kcheck::model {

/// What loads return. Storage that no thread writes is a table of fixed contents, a thread's own
/// variables are followed through their stores, and all else is approximated.
class Memory {
public:
  /// Trusts all storage to stay as it was at launch, except `changing`.
  Memory(Machine &machine, const std::set<unsigned> &changing)
      : machine(machine), model(machine.model), changing(changing) {}

  /// Gives any of the words that the kernel's writes can leave there, or null.
  using Rewritten = llvm::function_ref<Term()>;

  /// Asks `rewritten` about a buffer that changes, and about what loops write to a local array.
  Cell load(const Cell &pointer, llvm::Type *type, Rewritten rewritten = {});
  /// Notes that what is read there, in a way that is not modelled, feeds an address or a guard.
  void noteRead(const Cell &pointer);
  /// A value without bits is one that is not modelled.
  void store(const Cell &pointer, Term bytes, const Cell &value);
  void copy(const Cell &to, const Cell &from, Term bytes);
  void fillWithZeros(const Cell &to, Term bytes);
  /// Forgets what earlier iterations of a loop may have overwritten.
  void forgetWritesOf(const llvm::Loop &loop);
  /// A wrong value that was stored counts as used if anything that feeds is loaded from there.
  void finish();
  /// Notes a value that decides no access here, and whose way to the stores is not followed.
  void noteData(unsigned taint);
  /// After finish(): also counts as used what may end up in memory that has a View.
  void useAllThatMayReachViews();

  bool isChanging(unsigned storage) const { return changing.contains(storage); }
  /// The storages whose contents at launch the model relies on.
  const std::set<unsigned> &trusted() const { return trustedStorage; }

  struct Mark {
    size_t writes, taints;
  };
  Mark mark() const { return {writes.size(), storedTaints.size()}; }
  void rewind(const Mark &mark);

private:
  struct Write {
    enum class Kind { Value, Copy, Zeros, InLoop, Unknown } kind;
    unsigned object;
    Term guard, offset, bytes;
    /// The value, or the source of a copy.
    Cell value;
  };
  struct StoredTaint {
    /// None for noteData().
    std::optional<unsigned> storage;
    Term guard;
    unsigned taint;
  };

  void record(Write::Kind kind, const Cell &pointer, Term bytes, const Cell &value);
  /// `before` is how many of the writes have happened.
  Cell read(const Cell &pointer, llvm::Type *type, size_t before, Rewritten rewritten = {});
  Cell readLocal(unsigned object, Term offset, llvm::Type *type, size_t before,
                 Rewritten rewritten);
  Cell readWritten(size_t index, Term position, llvm::Type *type);

  Machine &machine;
  KernelModel &model;
  const std::set<unsigned> &changing;
  std::set<unsigned> trustedStorage, loadedStorage;
  /// The storages to and from which something is copied.
  std::set<std::pair<unsigned, unsigned>> copies;
  /// To local objects, in the order of execution.
  std::vector<Write> writes;
  std::vector<StoredTaint> storedTaints;
};

} // namespace kcheck::model
