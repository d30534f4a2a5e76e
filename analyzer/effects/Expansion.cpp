#include "analyzer/effects/Expansion.h"

#include "analyzer/effects/Table.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

using ptx::Operand;

class Expansion {
public:
  Expansion(Emitter &ir, const ptx::Program &program, Registers &registers)
      : ir(ir), program(program), registers(registers), labels(program.labels) {
    for (ptx::Type type : program.declared) {
      registers.slotOf.push_back(registers.slots.size());
      registers.slots.push_back({llvmType(ir, type)});
    }
    registers.slots.insert(registers.slots.end(), 2, {ir.getInt1Ty()});
    if (program.labels)
      findChangingSlots();
  }

  void run() {
    for (const ptx::Statement &statement : program.statements) {
      if (statement.label) {
        define(labels[*statement.label]);
        continue;
      }
      ir.describeAs(statement.opcode);
      Value *guard = guardOf(statement);
      if (guard == ir.getFalse())
        continue;
      if (std::optional<unsigned> target = statement.target())
        branch(guard, labels[*target]);
      else if (statement.opcode == "exit" && ir.function().getReturnType()->isVoidTy())
        exitThread(guard);
      else
        execute(statement, guard);
    }
  }

private:
  struct Label {
    BasicBlock *block = nullptr;
    /// One for each changing slot.
    SmallVector<PHINode *, 4> phis;
  };

  void addChanging(const Operand &operand) {
    if (operand.kind == Operand::Register)
      changing.insert(registers.slotOf[operand.value]);
    if (operand.kind == Operand::Vector || operand.kind == Operand::Pair)
      for (const Operand &part : operand.parts)
        addChanging(part);
  }

  /// Only the first operand of an instruction is ever written.
  void findChangingSlots() {
    for (const ptx::Statement &statement : program.statements) {
      if (!statement.operands.empty())
        addChanging(statement.operands.front());
      if (StringRef(statement.opcode).contains(".cc")) {
        changing.insert(registers.flagSlot(Registers::Carry));
        changing.insert(registers.flagSlot(Registers::Borrow));
      }
    }
  }

  Value *guardOf(const ptx::Statement &statement) {
    if (!statement.guard)
      return ir.getTrue();
    Operation op(ir, registers, statement, statement.opcode);
    Value *guard = op.read(*statement.guard, ptx::pred);
    return op.understood() ? guard : ir.opaque(ir.getInt1Ty());
  }

  void execute(const ptx::Statement &statement, Value *guard) {
    const Row *row = findRow(statement.opcode);
    Emitter::Region region = ir.enter(guard, /*speculate=*/row && row->effect == Row::Computes);
    auto writes = emitRow(row, statement);
    ir.leave();
    SmallMapVector<unsigned, Value *, 4> last;
    for (auto [slot, value] : writes)
      last[slot] = value;
    for (auto [slot, value] : last) {
      Value *&held = registers.slots[slot].value;
      // An address may be narrower than its register, so two of them merge as the register's type.
      if (held && ir.bitsOf(held->getType()) > ir.bitsOf(value->getType()))
        value = widenInside(region, value, registers.slots[slot].type);
      held = ir.merge(region, value, held);
    }
  }

  Value *widenInside(const Emitter::Region &region, Value *value, Type *type) {
    if (region.condition == ir.getTrue())
      return value;
    if (region.body)
      ir.moveTo(region.body, region.body->getTerminator()->getIterator());
    value = ir.reinterpret(value, type);
    ir.resume();
    return value;
  }

  decltype(Operation::writes) emitRow(const Row *row, const ptx::Statement &statement) {
    size_t start = ir.emitted().size();
    if (row) {
      Operation op(ir, registers, statement, row->name);
      row->emit(op);
      if (op.understood())
        return std::move(op.writes);
      ir.rollBack(start);
    }
    Operation op(ir, registers, statement, statement.opcode);
    op.writeOpaque(0, op.inputs(1));
    if (StringRef(statement.opcode).contains(".cc"))
      op.setFlag(Registers::Carry, ir.opaque(ir.getInt1Ty()));
    if (!row || row->effect == Row::Acts || !op.understood())
      ir.unknown(ir.getVoidTy(), op.inputs(0));
    return std::move(op.writes);
  }

  BasicBlock *blockOf(Label &label) {
    if (label.block)
      return label.block;
    label.block = BasicBlock::Create(ir.getContext(), "", &ir.function(), ir.rest());
    ir.moveTo(label.block, label.block->end());
    for (unsigned slot : changing)
      label.phis.push_back(ir.CreatePHI(registers.slots[slot].type, 2));
    ir.resume();
    return label.block;
  }

  /// Ends the current block, whose terminator the caller makes lead to the label.
  void cutTowards(Label &label) {
    blockOf(label);
    BasicBlock *from = ir.cut();
    for (auto [slot, phi] : zip(changing, label.phis)) {
      Value *value = registers.slots[slot].value;
      Type *type = phi->getType();
      bool isFlag = slot >= registers.flagSlot(Registers::Carry);
      phi->addIncoming(value    ? ir.reinterpret(value, type)
                       : isFlag ? ir.opaque(type)
                                : ir.arbitrary(type),
                       from);
    }
  }

  void define(Label &label) {
    if (ir.isFlat()) {
      for (unsigned slot : changing)
        registers.slots[slot].value = ir.opaque(registers.slots[slot].type);
      return;
    }
    cutTowards(label);
    ir.CreateBr(label.block);
    label.block->moveBefore(ir.rest());
    ir.moveTo(label.block, label.block->end());
    ir.CreateBr(ir.rest());
    ir.resume();
    for (auto [slot, phi] : zip(changing, label.phis))
      registers.slots[slot].value = phi;
  }

  void branch(Value *guard, Label &label) {
    if (ir.isFlat())
      return ir.setReached(ir.opaque(ir.getInt1Ty()));
    cutTowards(label);
    if (guard == ir.getTrue())
      ir.CreateBr(label.block);
    else
      ir.CreateCondBr(guard, label.block, ir.rest());
    ir.resume();
  }

  void exitThread(Value *guard) {
    if (ir.isFlat())
      return ir.setReached(ir.opaque(ir.getInt1Ty()));
    ir.cut();
    if (guard != ir.getTrue()) {
      auto *leaving = BasicBlock::Create(ir.getContext(), "", &ir.function(), ir.rest());
      ir.CreateCondBr(guard, leaving, ir.rest());
      ir.moveTo(leaving, leaving->end());
    }
    ir.CreateRetVoid();
    ir.resume();
  }

  Emitter &ir;
  const ptx::Program &program;
  Registers &registers;
  std::vector<Label> labels;
  SmallSetVector<unsigned, 4> changing;
};

} // namespace

void expandProgram(Emitter &ir, const ptx::Program &program, Registers &registers) {
  Expansion(ir, program, registers).run();
}

} // namespace kcheck::effects
