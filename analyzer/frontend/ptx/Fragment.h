#pragma once

#include "analyzer/effects/Emitter.h"
#include "analyzer/frontend/ptx/Syntax.h"

namespace kcheck::frontend::ptx {

/// Instructions that are lifted together, as a piece of inline PTX: a Register is an index into
/// `slots`. Most fragments have one instruction.
struct Fragment {
  struct Slot {
    llvm::Type *type;
    /// Null if the fragment does not read it.
    llvm::Value *before = nullptr;
    bool isWritten = false;
    /// Set by emit().
    llvm::Value *after = nullptr;
  };

  std::vector<Statement> statements;
  std::vector<Slot> slots;
};

/// What an instruction does with the registers in its first operand. It reads all others.
enum class FirstOperand { Read, Written, Updated };
FirstOperand firstOperandOf(const Statement &statement);

/// Emits LLVM's own instructions where the table of instructions has an exact equivalent that an
/// optimiser cannot change: for integers, moves, and plain loads and stores. All else becomes
/// inline PTX with the very same text, whose addresses are pointers. Takes a flat emitter.
void emit(effects::Emitter &ir, Fragment &fragment);

} // namespace kcheck::frontend::ptx
