#pragma once

#include "analyzer/effects/Emitter.h"
#include "analyzer/effects/Ptx.h"

namespace kcheck::effects {

/// The registers of one asm statement. A value keeps the LLVM type that it was made with, so that
/// a pointer stays a pointer.
struct Registers {
  struct Slot {
    llvm::Type *type;
    /// Null until written.
    llvm::Value *value = nullptr;
  };
  /// The program's registers, then the two flags.
  std::vector<Slot> slots;
  /// The slot of each register: an input that is tied to an output shares its slot.
  std::vector<unsigned> slotOf;

  enum Flag : unsigned { Carry, Borrow };
  unsigned flagSlot(Flag flag) const { return slotOf.size() + flag; }
};

llvm::Type *llvmType(Emitter &ir, ptx::Type type);

/// One PTX instruction as a row of the table sees it. Asking for something that is not there marks
/// the operation as failed and yields a placeholder, so rows need no error paths: the caller
/// discards what a failed row built.
class Operation {
public:
  Operation(Emitter &ir, const Registers &registers, const ptx::Statement &statement,
            llvm::StringRef name);

  Emitter &ir;
  /// The row's name: the opcode without its modifiers.
  const llvm::StringRef name;

  /// Removes a modifier. A row has understood an instruction only if none is left.
  bool take(llvm::StringRef modifier);
  /// The first of these that the instruction has; empty if none.
  llvm::StringRef takeAny(std::initializer_list<llvm::StringRef> choices);
  /// What follows the prefix in the first modifier that has it.
  std::optional<llvm::StringRef> takePrefixed(llvm::StringRef prefix);
  ptx::Type takeType();
  /// Generic if no state space is named.
  Space takeSpace();
  llvm::SmallVector<llvm::StringRef, 8> takeRest() { return std::exchange(modifiers, {}); }

  void require(bool condition) { failed |= !condition; }
  void fail() { failed = true; }
  bool understood() const { return !failed && modifiers.empty(); }

  size_t size() const { return statement.operands.size(); }
  const ptx::Operand &operator[](size_t index);
  /// The parts of a vector or pair, or else the operand itself.
  llvm::ArrayRef<ptx::Operand> elements(size_t index);
  /// The type that a register was declared with; null for other operands.
  llvm::Type *declaredType(const ptx::Operand &operand) const;

  llvm::Value *read(const ptx::Operand &operand, ptx::Type type);
  llvm::Value *read(size_t index, ptx::Type type) { return read((*this)[index], type); }
  /// The pointer that an operand holds; null if it holds none.
  llvm::Value *pointerIn(const ptx::Operand &operand);
  /// An address held by a register, as a pointer into the space.
  llvm::Value *asPointer(const ptx::Operand &operand, Space space, uint64_t offset = 0);
  llvm::Value *address(size_t index, Space space);
  uint64_t immediate(size_t index);
  llvm::Value *flag(Registers::Flag which);
  /// What the registers of the operands from `first` on hold.
  llvm::SmallVector<llvm::Value *, 8> inputs(size_t first);

  /// Takes effect after the row. A wider register gets the value extended.
  void write(const ptx::Operand &operand, llvm::Value *value, bool isSigned = false);
  void write(size_t index, llvm::Value *value, bool isSigned = false) {
    write((*this)[index], value, isSigned);
  }
  void setFlag(Registers::Flag which, llvm::Value *value);
  /// Gives every register of an operand a value that is not modelled.
  void writeOpaque(size_t index, llvm::ArrayRef<llvm::Value *> from);

  llvm::SmallVector<std::pair<unsigned, llvm::Value *>, 4> writes;

private:
  llvm::Value *held(const ptx::Operand &operand);
  llvm::Value *literal(const ptx::Operand &operand, ptx::Type type);

  const Registers &registers;
  const ptx::Statement &statement;
  llvm::SmallVector<llvm::StringRef, 8> modifiers;
  bool failed = false;
};

/// Applies `perLane` to each lane of the operands after the first, and packs the results.
llvm::Value *mapLanes(Operation &op, ptx::Type type, unsigned inputs,
                      llvm::function_ref<llvm::Value *(llvm::ArrayRef<llvm::Value *>)> perLane);

/// The values side by side in one integer, the first in the lowest bits.
llvm::Value *pack(Emitter &ir, llvm::ArrayRef<llvm::Value *> parts);
llvm::Value *unpack(Emitter &ir, llvm::Value *whole, unsigned index, llvm::Type *part);

} // namespace kcheck::effects
