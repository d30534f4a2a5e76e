#include "analyzer/model/ContractResults.h"
#include "analyzer/model/Executor.h"
#include "analyzer/model/Operations.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kcheck::model {
namespace {

using llvm::Instruction;

bool isWide(const llvm::Type *type) { return type->getScalarSizeInBits() > 64; }

llvm::User::const_op_range dataOperands(const Instruction &instruction) {
  const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call ? call->args() : instruction.operands();
}

std::string resultOf(const Instruction &instruction) {
  std::string name = effects::describe(instruction);
  if (const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction); name.empty() && call)
    name = call->getCalledOperand()->getName();
  return "the result of '" + (name.empty() ? instruction.getOpcodeName() : name) + "'";
}

/// Whether equal operands give an equal float, modelled or not. Matrix instructions take more.
bool isFunction(const Instruction &instruction) {
  const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return instruction.getType()->isFPOrFPVectorTy() &&
         (!call || effects::classify(*call) == effects::CallKind::Pure ||
          (effects::classify(*call) == effects::CallKind::Opaque && !call->arg_empty() &&
           call->arg_size() <= 2));
}

/// Where the cells of a member of an aggregate start.
size_t firstCellOf(llvm::Type *type, llvm::ArrayRef<unsigned> path,
                   const llvm::DataLayout &layout) {
  size_t first = 0;
  for (const unsigned index : path) {
    for (unsigned i = 0; i < index; ++i)
      first += fieldsOf(llvm::GetElementPtrInst::getTypeAtIndex(type, i), layout).size();
    type = llvm::GetElementPtrInst::getTypeAtIndex(type, index);
  }
  return first;
}

} // namespace

void Executor::execute(const Instruction &instruction) {
  if (const auto *local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
    model.values[local] = {model.objects.pointerTo(model.objects.ofVariable(*local))};
    return;
  }
  if (llvm::isa<llvm::InsertElementInst, llvm::ExtractElementInst>(instruction)) {
    const llvm::Value &index = *instruction.getOperand(instruction.getNumOperands() - 1);
    const Int lanes = fieldsOf(instruction.getOperand(0)->getType(), machine.layout).size();
    const Cell lane = valueOf(index).front();
    machine.flow.use(machine.point.guard, lane.taint);
    if (const Term outside = nonNegative(
            machine.asUnsigned(lane.bits, std::min(machine.widthOf(index.getType()), 64U)) - lanes);
        !outside.isFalse())
      machine.gap(outside, reason::undefinedBehaviour,
                  "this index may lie beyond the " + toString(lanes) + " lanes of its vector");
  }
  const bool feeds = follows(instruction);
  std::optional<Cells> result;
  if (llvm::isa<llvm::LoadInst>(instruction))
    if (const auto parameter = frontend::parameterOf(kernel.source.signature, instruction))
      result = parameterValue(*parameter, instruction.getType());
  if (!result && (instruction.mayReadOrWriteMemory() || llvm::isa<llvm::CallBase>(instruction))) {
    recordAccesses(instruction);
    if (kernel.flow.feeds(instruction) && !llvm::isa<llvm::LoadInst>(instruction))
      for (const effects::Access &access : effects::accessesOf(instruction))
        if (access.kind != effects::AccessKind::Write)
          memory.noteRead(valueOf(*access.pointer).front());
    if (const auto *called = llvm::dyn_cast<llvm::CallBase>(&instruction))
      result = call(*called);
    else if (feeds)
      result = load(instruction);
    updateMemory(instruction);
  }
  if (!result && feeds)
    result = compute(instruction);
  if (!result || !feeds)
    return;
  if (const auto &unwrapped = machine.options.repairs.unwrapped; unwrapped.contains(&instruction))
    machine.moveTo(
        both(machine.point.guard, inRange(result->front().bits, unwrapped.at(&instruction))));
  model.values[&instruction] = std::move(*result);
}

Cells Executor::valueOf(const llvm::Value &value) {
  if (const auto found = model.values.find(&value); found != model.values.end())
    return found->second;
  if (const auto *constant = llvm::dyn_cast<llvm::Constant>(&value))
    return constantValue(*constant);
  if (llvm::isa<llvm::Argument>(value))
    if (const auto parameter = frontend::parameterOf(kernel.source.signature, value))
      return parameterValue(*parameter, value.getType());
  return approximated(value.getType(), "a value that is not followed");
}

Cells Executor::parameterValue(unsigned index, llvm::Type *type) {
  const Term scalar = model.launch.scalars[index];
  if (type->isPointerTy() && !scalar)
    return {model.objects.pointerTo(model.objects.ofArgument(index))};
  if (!scalar || !(type->isIntegerTy() || type->isFloatingPointTy()) || isWide(type))
    return approximated(type, "a parameter of an unusual type");
  return {{machine.toType(scalar, type)}};
}

Cells Executor::constantValue(const llvm::Constant &constant) {
  llvm::Type *type = constant.getType();
  if (type->isVectorTy() || type->isAggregateType()) {
    Cells cells;
    for (unsigned i = 0; const llvm::Constant *element = constant.getAggregateElement(i); ++i)
      cells.append(constantValue(*element));
    if (cells.size() == fieldsOf(type, machine.layout).size())
      return cells;
  } else if (llvm::isa<llvm::UndefValue>(constant)) {
    return {machine.arbitrary(type)};
  } else if (llvm::isa<llvm::ConstantPointerNull>(constant)) {
    return {model.objects.pointerTo(Objects::literalNull)};
  } else if (llvm::isa<llvm::GlobalVariable>(constant)) {
    return {model.objects.pointerTo(model.objects.ofVariable(constant))};
  } else if (llvm::isa<llvm::Function>(constant)) {
    return {model.objects.pointerTo(model.objects.ofFunction(constant))};
  } else if (const auto *integer = llvm::dyn_cast<llvm::ConstantInt>(&constant);
             integer && !isWide(type)) {
    return {{type->isIntegerTy(1) ? model.store.truth(integer->isOne())
                                  : model.store.number(integer->getSExtValue())}};
  } else if (const auto *real = llvm::dyn_cast<llvm::ConstantFP>(&constant);
             real && !isWide(type)) {
    return {{model.store.number(real->getValue().bitcastToAPInt().getZExtValue())}};
  }
  return approximated(type, "a constant that is not modelled");
}

Cells Executor::approximated(llvm::Type *type, const std::string &what, Reason why) {
  Cells cells;
  for (const Field &field : fieldsOf(type, machine.layout))
    cells.push_back(machine.approximate(field.type, what, why));
  return cells;
}

Cells Executor::compute(const Instruction &instruction) {
  llvm::Type *type = instruction.getType();
  if (llvm::isa<llvm::BitCastInst>(instruction))
    return reinterpret(instruction);
  if (const Term promised = resultByContract(machine))
    return {{promised}};
  if (llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst, llvm::ShuffleVectorInst,
                llvm::ExtractValueInst, llvm::InsertValueInst, llvm::FreezeInst>(instruction))
    return rearrange(instruction);

  const auto fields = fieldsOf(type, machine.layout);
  llvm::SmallVector<Cells, 3> operands;
  bool modelled =
      !isWide(type) && (!type->isAggregateType() || llvm::isa<llvm::SelectInst>(instruction));
  const auto &replaced = machine.options.repairs.operands;
  for (const llvm::Use &operand : dataOperands(instruction)) {
    if (replaced.contains(&operand))
      operands.push_back({{model.launch.integer(replaced.at(&operand))}});
    else
      operands.push_back(operand->getType()->isSized() ? valueOf(*operand) : Cells{});
    modelled &= !isWide(operand->getType()) &&
                (operands.back().size() == 1 || operands.back().size() == fields.size());
  }

  const unsigned variablesBefore = model.store.variableCount();
  Cells result;
  for (size_t lane = 0; lane < fields.size(); ++lane) {
    llvm::SmallVector<Cell, 3> inputs;
    Cell cell;
    if (modelled) {
      for (const Cells &operand : operands)
        inputs.push_back(operand[operand.size() == 1 ? 0 : lane]);
      try {
        cell = computeLane(instruction, inputs);
        if (cell.bits)
          cell.taint = checkFlags(machine, instruction, inputs, cell.taint);
        if (cell.bits && type->isIntOrIntVectorTy())
          tabulator.narrow(cell.bits);
        if (cell.bits && inputs.size() == 2 && instruction.isCommutative() &&
            !cell.bits.isTruthValue())
          cell.bits =
              reductions.combine(cell.bits, inputs[0].bits, inputs[1].bits, machine.widthOf(type));
      } catch (const IntOverflow &) {
        cell = {};
      }
    }
    if (!cell.bits) {
      cell = machine.approximate(fields[lane].type, resultOf(instruction));
      for (const Cells &operand : operands)
        for (const Cell &input : operand)
          cell.taint = machine.flow.join(cell.taint, input.taint);
      // What is not computed cannot be seen not to overflow, or not to divide by zero.
      const unsigned width = std::min(machine.widthOf(fields[lane].type), 64U);
      if (instruction.isIntDivRem())
        cell.taint = machine.hazard(Hazard::Kind::DivisionByZero, machine.toInteger(cell.bits),
                                    width, cell.taint);
      if (kernel.flow.mayOverflow(instruction))
        cell.taint = machine.hazard(Hazard::Kind::Overflow, machine.toInteger(cell.bits) * 2, width,
                                    cell.taint);
    }
    result.push_back(cell);
  }
  if (!machine.probing && model.store.variableCount() != variablesBefore &&
      isFunction(instruction) && llvm::all_of(operands, [&](const Cells &operand) {
        return llvm::all_of(operand,
                            [&](const Cell &cell) { return machine.isUniform(cell.bits); });
      }))
    for (const Cell &cell : result)
      for (const Term leaf : leavesOf(cell.bits))
        if (leaf.is(term::Kind::Variable) && leaf->level > variablesBefore)
          machine.markUniform(leaf);
  return result;
}

Cell Executor::computeLane(const Instruction &instruction, llvm::ArrayRef<Cell> operands) {
  llvm::Type *type = instruction.getType()->getScalarType();
  if (llvm::isa<llvm::SelectInst>(instruction)) {
    Cell chosen = machine.choose(operands[0].bits, operands[1], operands[2]);
    chosen.taint = machine.flow.join(chosen.taint, operands[0].taint);
    if (type->isFloatingPointTy())
      if (const Term flushed = asFlushToZero(operands[0].bits, operands[1].bits, operands[2].bits))
        chosen.bits = flushed;
    return chosen;
  }
  if (instruction.isBinaryOp() && type->isIntegerTy()) {
    Cell result = integerOperation(machine, instruction, operands[0], operands[1]);
    if (const Term remainder = decomposedRemainder(instruction, operands[0].bits, operands[1].bits))
      result.bits = remainder;
    return result;
  }

  Terms bits;
  unsigned taint = 0;
  for (const Cell &operand : operands) {
    bits.push_back(operand.bits);
    taint = machine.flow.join(taint, operand.taint);
  }
  Cell result;
  if (const auto *gep = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
    result = address(*gep, operands);
  } else if (const auto *compare = llvm::dyn_cast<llvm::CmpInst>(&instruction)) {
    result.bits = comparison(machine, *compare, operands[0], operands[1]);
  } else if (const auto *cast = llvm::dyn_cast<llvm::CastInst>(&instruction)) {
    result = conversion(machine, *cast, operands[0]);
  } else if (type->isFloatingPointTy()) {
    result.bits = floatArithmetic(machine, instruction, bits);
  } else if (const auto *called = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
             called && type->isIntegerTy()) {
    const auto id = called->getIntrinsicID();
    if (id == llvm::Intrinsic::fptosi_sat || id == llvm::Intrinsic::fptoui_sat)
      result.bits = floatToInteger(machine, bits[0], called->getArgOperand(0)->getType(),
                                   machine.widthOf(type), id == llvm::Intrinsic::fptosi_sat);
    else if (const Term value = integerIntrinsic(machine, *called, bits))
      result.bits = machine.toType(value, type);
    if (result.bits && kernel.flow.mayOverflow(instruction))
      taint = machine.hazard(Hazard::Kind::Overflow, machine.toInteger(result.bits),
                             machine.widthOf(type), taint);
  }
  result.taint = taint;
  return result;
}

/// LLVM turns `x % d` beside `x / d` into `x - x / d * d`, which bounds handle less well.
Term Executor::decomposedRemainder(const Instruction &subtraction, Term dividend, Term multiple) {
  const auto *product = llvm::dyn_cast<Instruction>(subtraction.getOperand(1));
  if (subtraction.getOpcode() != Instruction::Sub || dividend.isTruthValue() || !product ||
      product->getOpcode() != Instruction::Mul)
    return {};
  // In a vector, any lane with this product will do.
  const Cells products = valueOf(*product);
  const size_t lane = std::ranges::find(products, multiple, &Cell::bits) - products.begin();
  if (lane == products.size())
    return {};
  const auto bitsOf = [&](const llvm::Value *value) { return valueOf(*value)[lane].bits; };
  for (const unsigned side : {0, 1}) {
    const auto *division = llvm::dyn_cast<Instruction>(product->getOperand(side));
    if (!division ||
        (division->getOpcode() != Instruction::SDiv && division->getOpcode() != Instruction::UDiv))
      continue;
    const Term divisor = bitsOf(division->getOperand(1));
    if (bitsOf(division->getOperand(0)) == dividend &&
        bitsOf(product->getOperand(1 - side)) == divisor)
      return remainderOf(machine, *division, dividend, divisor);
  }
  return {};
}

Cell Executor::address(const llvm::GetElementPtrInst &gep, llvm::ArrayRef<Cell> operands) {
  Term offset = operands[0].bits;
  const unsigned addressWidth = machine.layout.getIndexTypeSizeInBits(gep.getType());
  const Cell *index = &operands[1];
  for (auto step = llvm::gep_type_begin(gep); step != llvm::gep_type_end(gep); ++step, ++index) {
    if (llvm::StructType *record = step.getStructTypeOrNull()) {
      offset = offset + Int(machine.layout.getStructLayout(record)
                                ->getElementOffset(index->bits->constant)
                                .getFixedValue());
      continue;
    }
    const unsigned width = machine.widthOf(step.getOperand()->getType());
    const Term count =
        width < 64 || addressWidth < 64 ? machine.asSigned(index->bits, width) : index->bits;
    offset = offset + count * Int(step.getSequentialElementStride(machine.layout).getFixedValue());
  }
  return {offset, operands[0].object};
}

Cells Executor::rearrange(const Instruction &instruction) {
  Cells cells = valueOf(*instruction.getOperand(0));
  llvm::Type *source = instruction.getOperand(0)->getType();
  const auto isLane = [&](const Cell &index, unsigned operand, size_t lane) {
    const unsigned width =
        std::min(machine.widthOf(instruction.getOperand(operand)->getType()), 64U);
    return isZero(machine.asUnsigned(index.bits, width) - Int(lane));
  };
  if (llvm::isa<llvm::ExtractElementInst>(instruction)) {
    const Cell index = valueOf(*instruction.getOperand(1)).front();
    if (index.bits.isNumber() && index.bits->constant >= 0 &&
        index.bits->constant < Int(cells.size()))
      return {cells[index.bits->constant]};
    Cell result = machine.arbitrary(instruction.getType());
    for (size_t lane = 0; lane < cells.size(); ++lane)
      result = machine.choose(isLane(index, 1, lane), cells[lane], result);
    result.taint = machine.flow.join(result.taint, index.taint);
    return {result};
  }
  if (llvm::isa<llvm::InsertElementInst>(instruction)) {
    const Cell value = valueOf(*instruction.getOperand(1)).front();
    const Cell index = valueOf(*instruction.getOperand(2)).front();
    for (size_t lane = 0; lane < cells.size(); ++lane) {
      cells[lane] = machine.choose(isLane(index, 2, lane), value, cells[lane]);
      cells[lane].taint = machine.flow.join(cells[lane].taint, index.taint);
    }
  } else if (const auto *shuffled = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    cells.append(valueOf(*instruction.getOperand(1)));
    Cells result;
    for (const int lane : shuffled->getShuffleMask())
      result.push_back(lane < 0 ? machine.arbitrary(source->getScalarType()) : cells[lane]);
    return result;
  } else if (const auto *extract = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction)) {
    return Cells(
        llvm::ArrayRef(cells).slice(firstCellOf(source, extract->getIndices(), machine.layout),
                                    fieldsOf(extract->getType(), machine.layout).size()));
  } else if (const auto *insert = llvm::dyn_cast<llvm::InsertValueInst>(&instruction)) {
    llvm::copy(valueOf(*instruction.getOperand(1)),
               cells.begin() + firstCellOf(source, insert->getIndices(), machine.layout));
  }
  return cells;
}

Cells Executor::reinterpret(const Instruction &bitcast) {
  Cells source = valueOf(*bitcast.getOperand(0));
  llvm::Type *to = bitcast.getType();
  const unsigned fromWidth = bitcast.getOperand(0)->getType()->getScalarSizeInBits();
  const unsigned toWidth = to->getScalarSizeInBits();
  if (fromWidth == toWidth)
    return source;

  const bool modelled = std::max(fromWidth, toWidth) <= 64 &&
                        std::max(fromWidth, toWidth) % std::min(fromWidth, toWidth) == 0;
  Cells result = modelled ? Cells(source.size() * fromWidth / toWidth)
                          : approximated(to, "an integer of more than 64 bits");
  for (size_t lane = 0; lane < result.size(); ++lane) {
    Term sum = model.store.number(0);
    const size_t firstBit = lane * toWidth, endBit = firstBit + toWidth;
    for (size_t part = firstBit / fromWidth; part * fromWidth < endBit; ++part) {
      result[lane].taint = machine.flow.join(result[lane].taint, source[part].taint);
      if (modelled && fromWidth > toWidth)
        sum = floorDiv(source[part].bits, pow2(firstBit % fromWidth));
      else if (modelled)
        sum = sum +
              machine.asUnsigned(source[part].bits, fromWidth) * pow2(part * fromWidth - firstBit);
    }
    if (modelled)
      result[lane].bits = machine.toType(sum, to);
  }
  return result;
}

} // namespace kcheck::model
