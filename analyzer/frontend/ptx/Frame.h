#pragma once

#include "analyzer/effects/Emitter.h"
#include "analyzer/frontend/ptx/Symbols.h"

namespace kcheck::frontend::ptx {

/// The registers and variables of a function that is being lifted. Code goes where the emitter is.
class Frame {
public:
  Frame(Symbols &symbols, const Function &source, const Body &body, effects::Emitter &ir)
      : line(source.line), symbols(symbols), source(source), body(body), ir(ir),
        cells(body.registers.size()) {}

  /// In the entry block, before all else.
  void addVariables();
  /// Brings the finished function into SSA form.
  void promoteRegisters();

  llvm::Type *registerType(uint64_t number) const;
  llvm::Value *read(uint64_t number);
  void write(uint64_t number, llvm::Value *value);

  /// As an instruction sees it; null if the symbol is not declared.
  llvm::Value *addressOf(const Operand &symbol, llvm::StringRef opcode);
  /// Null unless the operand is a `.param` variable.
  const Variable *parameterIn(const Operand &operand) const;

  /// Throws an InputError about `line`.
  [[noreturn]] void fail(const std::string &message) const;

  unsigned line;
  /// The address of each of Body::variables; null for a register.
  std::vector<llvm::Value *> variables;

private:
  /// Where a register is kept until the function is in SSA form.
  struct Cell {
    llvm::AllocaInst *local = nullptr;
    /// What it holds at the end of `block`, as far as that is lifted.
    llvm::Value *value = nullptr;
    const llvm::BasicBlock *block = nullptr;
    bool isInitialized = false;
  };

  Cell &cellOf(uint64_t number);
  llvm::Value *addLocal(const Variable &variable);

  Symbols &symbols;
  const Function &source;
  const Body &body;
  effects::Emitter &ir;
  std::vector<Cell> cells;
  std::vector<llvm::AllocaInst *> allCells;
};

} // namespace kcheck::frontend::ptx
