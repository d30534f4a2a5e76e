#pragma once

#include "analyzer/effects/Space.h"
#include "analyzer/frontend/Placement.h"
#include "analyzer/model/Cell.h"
#include "analyzer/model/LaunchTerms.h"

#include <llvm/ADT/DenseMap.h>

#include <deque>

namespace llvm {
class DataLayout;
class Value;
} // namespace llvm

namespace kcheck::model {

/// What a pointer can derive from.
struct Object {
  enum class Kind {
    Untraced,
    Null,
    Undescribed,
    Buffer,
    Global,
    Shared,
    DynamicShared,
    Local,
    Function
  };

  Kind kind = Kind::Untraced;
  /// For reports, and for messages.
  std::string key, displayName;
  std::optional<unsigned> argument;
  /// An alloca or a global.
  const llvm::Value *variable = nullptr;
  /// The object that owns the storage: itself, unless it is an alias.
  unsigned storage = 0;
  /// The storage's size, null if it is not known, and where in it the argument points.
  Term bytes, start;
  /// Of the start of the storage.
  frontend::Placement placement;
  uint64_t elementBytes = 1;
  std::vector<Term> shape, strides;

  /// Whether its address has been turned into an integer.
  bool isExposed = false;

  /// The offsets of a view's first byte, and of the one after its last.
  std::pair<Term, Term> span() const;
  bool isShared() const { return kind == Kind::Shared || kind == Kind::DynamicShared; }
};

/// The objects of one launch, and the way between pointers and integers.
class Objects {
public:
  static constexpr unsigned untraced = 0, literalNull = 1;

  Objects(term::Store &store, LaunchTerms &launch, const llvm::DataLayout &layout);

  const Object &operator[](unsigned index) const { return objects[index]; }
  const std::deque<Object> &all() const { return objects; }

  bool sharesStorage(unsigned index) const;
  Cell pointerTo(unsigned index) const;
  unsigned ofArgument(unsigned parameter) const { return byArgument[parameter]; }
  unsigned ofVariable(const llvm::Value &allocaOrGlobal);
  unsigned ofFunction(const llvm::Value &function);

  /// The objects that a Cell::object can be, each with the condition under which it is.
  static llvm::SmallVector<std::pair<unsigned, Term>, 2> choices(Term object);

  Term toInteger(const Cell &pointer, effects::Space space);
  /// The address at an offset that was computed from the address of the storage; else null.
  Term addressOf(unsigned index, Term offset) const;
  /// The object is the owner of the storage whose address the integer was computed from.
  Cell fromInteger(Term address, effects::Space space);

private:
  void addArgument(unsigned parameter);
  Term baseOf(unsigned index, effects::Space space);

  term::Store &store;
  LaunchTerms &launch;
  const llvm::DataLayout &layout;
  std::deque<Object> objects;
  std::vector<unsigned> byArgument;
  llvm::DenseMap<const llvm::Value *, unsigned> byVariable;
  std::optional<unsigned> dynamicShared;
  /// An address is a variable of its own for each storage and address space.
  using Window = std::pair<unsigned, unsigned>;
  llvm::DenseMap<Window, Term> bases;
  llvm::DenseMap<Term, Window> windows;
};

} // namespace kcheck::model
