#include "analyzer/frontend/ptx/Frame.h"

#include "analyzer/frontend/Prepare.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace kcheck::frontend::ptx {
namespace {

bool isOtherSpace(StringRef modifier) {
  return is_contained({"global", "const", "local"}, modifier) || modifier.starts_with("shared");
}

} // namespace

void Frame::fail(const std::string &message) const {
  throw InputError(symbols.file.path + ":" + utostr(line) + ": " + message);
}

Type *Frame::registerType(uint64_t number) const {
  return typeOf(ir.getContext(), body.registers[number]);
}

Frame::Cell &Frame::cellOf(uint64_t number) {
  Cell &cell = cells[number];
  if (!cell.local) {
    IRBuilder<> builder(&ir.function().front(), ir.function().front().begin());
    cell.local = allCells.emplace_back(builder.CreateAlloca(registerType(number)));
  }
  return cell;
}

Value *Frame::read(uint64_t number) {
  Cell &cell = cellOf(number);
  if (cell.block == ir.GetInsertBlock())
    return cell.value;
  // LLVM would give a register that is not yet written whichever value suits it.
  if (!std::exchange(cell.isInitialized, true)) {
    IRBuilder<> builder(cell.local->getNextNode());
    builder.CreateStore(createArbitrary(builder, registerType(number)), cell.local);
  }
  cell.block = ir.GetInsertBlock();
  return cell.value = ir.CreateLoad(registerType(number), cell.local);
}

void Frame::write(uint64_t number, Value *value) {
  Cell &cell = cellOf(number);
  cell.block = ir.GetInsertBlock();
  cell.value = ir.reinterpret(value, registerType(number));
  ir.CreateStore(cell.value, cell.local);
}

void Frame::addVariables() {
  const size_t results = source.results.size(), own = results + source.parameters.size();
  Argument *argument = ir.function().arg_begin();
  for (const auto [index, variable] : enumerate(body.variables)) {
    const bool isPassed = index < own && (index >= results || isInMemory(variable));
    Value *passed = isPassed ? argument++ : nullptr, *address = nullptr;
    if (variable.space == Variable::Space::Register) {
      if (passed && !isInMemory(variable))
        write(body.registerOfVariable.at(index), passed);
      else if (passed)
        fail("a parameter in a register has at most 64 bits");
    } else if (variable.space > Variable::Space::Local) {
      address = symbols.add(variable);
    } else if (passed && isInMemory(variable)) {
      address = passed;
    } else {
      address = addLocal(variable);
      if (passed)
        ir.CreateStore(passed, address);
    }
    variables.push_back(address);
  }
}

Value *Frame::addLocal(const Variable &variable) {
  AllocaInst *local = ir.CreateAlloca(ArrayType::get(ir.getInt8Ty(), variable.bytes()));
  local->setAlignment(Align(variable.alignment));
  if (variable.space == Variable::Space::Local)
    local->setName(variable.name + nameEnd);
  return local;
}

/// A parameter has a generic address here. That which `mov` takes in a device function is local.
Value *Frame::addressOf(const Operand &symbol, StringRef opcode) {
  Value *address = symbol.value == 0 ? symbols.named(symbol.name) : variables[symbol.value - 1];
  if (!address)
    return nullptr;
  const bool isMoved = opcode.starts_with("mov");
  if (!isMoved && none_of(split(opcode, '.'), isOtherSpace))
    return ir.toSpace(address, effects::Generic);
  const bool isLocal =
      symbol.value != 0 && (body.variables[symbol.value - 1].space == Variable::Space::Local ||
                            (parameterIn(symbol) && isMoved && !source.isKernel));
  return isLocal ? ir.toSpace(address, effects::Local) : address;
}

const Variable *Frame::parameterIn(const Operand &operand) const {
  const Variable *variable = operand.kind == Operand::Symbol && operand.value != 0
                                 ? &body.variables[operand.value - 1]
                                 : nullptr;
  return variable && variable->space == Variable::Space::Parameter ? variable : nullptr;
}

void Frame::promoteRegisters() {
  DominatorTree dominators(ir.function());
  PromoteMemToReg(allCells, dominators);
}

} // namespace kcheck::frontend::ptx
