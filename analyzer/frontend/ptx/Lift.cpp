#include "analyzer/frontend/ptx/Lift.h"

#include "analyzer/frontend/ptx/Fragment.h"
#include "analyzer/frontend/ptx/Frame.h"
#include "analyzer/frontend/ptx/Groups.h"
#include "analyzer/frontend/ptx/Limits.h"
#include "analyzer/frontend/ptx/Lines.h"
#include "analyzer/frontend/ptx/Symbols.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace kcheck::frontend::ptx {
namespace {

bool isParameterSpace(StringRef modifier) {
  return modifier == "param" || modifier.starts_with("param::");
}

class Lifter {
public:
  Lifter(Symbols &symbols, const Function &source, const Body &body, llvm::Function &function)
      : symbols(symbols), source(source), body(body), function(function), ir(function, true),
        frame(symbols, source, body, ir), labels(body.labels) {}

  void run(ArrayRef<DILocation *> locations) {
    enter(newBlock());
    frame.addVariables();
    fallInto(newBlock());
    const Groups groups(body);
    for (size_t at = 0; at < body.instructions.size();) {
      const ArrayRef<Instruction> group =
          ArrayRef(body.instructions).slice(at, groups.lengthAt(at));
      frame.line = group.front().line;
      location = locations[group.size() > 1 && group.front().label ? at + 1 : at];
      end->setDebugLoc(location);
      ir.startAt(*end);
      if (group.size() == 1)
        lift(group.front());
      else
        liftFragment({group.begin(), group.end()});
      at += group.size();
    }
    leave();
    end->eraseFromParent();
    EliminateUnreachableBlocks(function);
    frame.promoteRegisters();
  }

private:
  BasicBlock *newBlock() { return BasicBlock::Create(ir.getContext(), "", &function); }

  BasicBlock *blockOf(uint64_t label) {
    return labels[label] ? labels[label] : labels[label] = newBlock();
  }

  /// The current block must have its terminator, in front of `end`.
  void enter(BasicBlock *block) {
    if (end) {
      block->moveAfter(end->getParent());
      end->eraseFromParent();
    }
    end = new UnreachableInst(ir.getContext(), block);
    end->setDebugLoc(location);
    ir.startAt(*end);
  }

  void fallInto(BasicBlock *block) {
    ir.CreateBr(block);
    enter(block);
  }

  Fragment collect(std::vector<Statement> statements,
                   SmallVector<std::optional<uint64_t>> &numbers) {
    Fragment fragment;
    SmallDenseMap<uint64_t, size_t> slots;
    const auto visit = [&](auto &self, Operand &operand, FirstOperand use,
                           StringRef opcode) -> void {
      for (Operand &part : operand.parts)
        self(self, part, use, opcode);
      if (operand.kind == Operand::Symbol) {
        if (Value *address = frame.addressOf(operand, opcode)) {
          operand = {Operand::Register, fragment.slots.size()};
          fragment.slots.push_back({address->getType(), address});
          numbers.emplace_back();
        } else if (!operand.name.starts_with('%') && operand.name != "WARP_SZ") {
          frame.fail("'" + operand.name + "' is not declared");
        }
      } else if (operand.kind == Operand::Register) {
        const uint64_t number = operand.value;
        // A lone instruction's result needs no tie to an operand in the same register.
        if (use == FirstOperand::Written && statements.size() == 1)
          slots.erase(number);
        const auto [known, isNew] = slots.try_emplace(number, fragment.slots.size());
        if (isNew) {
          fragment.slots.push_back({frame.registerType(number)});
          numbers.emplace_back(number);
        }
        operand.value = known->second;
        Fragment::Slot &slot = fragment.slots[operand.value];
        if (use != FirstOperand::Written && !slot.before && !slot.isWritten)
          slot.before = frame.read(number);
        slot.isWritten |= use != FirstOperand::Read;
      }
    };
    for (Statement &statement : statements) {
      const FirstOperand first = firstOperandOf(statement);
      if (statement.guard)
        visit(visit, *statement.guard, FirstOperand::Read, statement.opcode);
      // What an instruction reads, it reads before it writes.
      for (Operand &operand : reverse(statement.operands))
        visit(visit, operand, &operand == &statement.operands.front() ? first : FirstOperand::Read,
              statement.opcode);
    }
    fragment.statements = std::move(statements);
    return fragment;
  }

  void liftFragment(std::vector<Statement> statements) {
    SmallVector<std::optional<uint64_t>> numbers;
    Fragment fragment = collect(std::move(statements), numbers);
    emit(ir, fragment);
    for (const auto [slot, number] : zip_equal(fragment.slots, numbers))
      if (slot.isWritten)
        frame.write(*number, slot.after);
  }

  /// The space of parameters becomes generic memory, which is read one scalar at a time.
  void liftParameterAccess(Statement statement) {
    SmallVector<StringRef> words(split(statement.opcode, '.'));
    erase_if(words, isParameterSpace);
    if (words.front() == "cvta") {
      words = {"mov", "u64"};
      for (Argument &argument : function.args())
        if (argument.hasByValAttr())
          argument.addAttr(Attribute::get(ir.getContext(), "nvvm.grid_constant"));
    }
    const std::optional<ScalarType> type = effects::ptx::parseType(words.back());
    if (words.front() == "ld" && type && !statement.guard && statement.operands.size() == 2 &&
        statement.operands.back().kind == Operand::Address)
      return loadParameter(statement.operands.front(), statement.operands.back(), *type);
    statement.opcode = join(words, ".");
    liftFragment({std::move(statement)});
  }

  void loadParameter(const Operand &targets, const Operand &address, ScalarType type) {
    const Operand &base = address.parts.front();
    const Variable *parameter = frame.parameterIn(base);
    if (!parameter && base.kind != Operand::Register)
      frame.fail("'ld.param' needs a parameter or a register for its address");
    Value *start = parameter ? frame.variables[base.value - 1]
                             : ir.reinterpret(frame.read(base.value), ir.getPtrTy());
    const uint64_t bytes = std::max(type.totalBits() / 8, 1U);
    uint64_t at = address.value;
    for (const Operand &target :
         targets.kind == Operand::Vector ? ArrayRef(targets.parts) : ArrayRef(targets)) {
      if (target.kind == Operand::Register) {
        Type *held = frame.registerType(target.value);
        Type *own = held->isFloatingPointTy() && ir.bitsOf(held) == 8 * bytes
                        ? held
                        : ir.getIntNTy(8 * bytes);
        Value *value = nullptr;
        // A scalar is read whole, so that a pointer is not cut into pieces.
        if (parameter && !isInMemory(*parameter) && at < 8 && at + bytes <= parameter->bytes()) {
          value = ir.CreateAlignedLoad(typeOf(ir.getContext(), parameter->type), start, Align(1));
          if (at != 0)
            value = ir.CreateLShr(ir.reinterpret(value, ir.getInt64Ty()), 8 * at);
          value = ir.reinterpret(value, own);
        } else {
          value = ir.CreateAlignedLoad(own, ir.advance(start, ir.getInt64(at)), Align(bytes));
        }
        frame.write(target.value, ir.reinterpret(value, held, type.isSigned()));
      }
      at += bytes;
    }
  }

  Value *conditionOf(const Operand &guard) {
    return guard.negated ? ir.CreateNot(frame.read(guard.value)) : frame.read(guard.value);
  }

  void lift(const Instruction &instruction) {
    if (instruction.label)
      return fallInto(blockOf(*instruction.label));
    const StringRef name = StringRef(instruction.opcode).split('.').first;
    if (!transfersControl(instruction))
      return any_of(split(instruction.opcode, '.'), isParameterSpace)
                 ? liftParameterAccess(instruction)
                 : liftFragment({instruction});
    BasicBlock *next = newBlock();
    if (instruction.guard) {
      BasicBlock *taken = name == "bra" ? blockOf(instruction.operands.front().value) : newBlock();
      ir.CreateCondBr(conditionOf(*instruction.guard), taken, next);
      if (name == "bra")
        return enter(next);
      enter(taken);
    }
    if (name == "bra") {
      ir.CreateBr(blockOf(instruction.operands.front().value));
    } else if (name == "brx") {
      liftTable(instruction);
    } else if (name == "call") {
      liftCall(instruction);
      ir.CreateBr(next);
    } else if (name == "ret" || (name == "exit" && source.isKernel)) {
      leave();
    } else {
      liftFragment({{.opcode = name.str()}});
      ir.CreateUnreachable();
    }
    enter(next);
  }

  /// An index beyond the table is undefined, so it counts as a trap.
  void liftTable(const Instruction &instruction) {
    BasicBlock *beyond = newBlock();
    SwitchInst *table =
        ir.CreateSwitch(valueOf(instruction.operands.front(), ir.getInt32Ty()), beyond);
    for (const auto [index, label] : enumerate(drop_begin(instruction.operands)))
      table->addCase(ir.getInt32(index), blockOf(label.value));
    enter(beyond);
    ir.CreateIntrinsic(Intrinsic::trap, {});
    ir.CreateUnreachable();
  }

  void leave() {
    Type *type = function.getReturnType();
    if (type->isVoidTy())
      ir.CreateRetVoid();
    else if (frame.variables.front())
      ir.CreateRet(ir.CreateAlignedLoad(type, frame.variables.front(), Align(1)));
    else
      ir.CreateRet(frame.read(body.registerOfVariable.at(0)));
  }

  /// The type in which an argument or a result of a call is passed.
  Type *passedType(const Operand &operand) {
    if (const Variable *parameter = frame.parameterIn(operand))
      return isInMemory(*parameter) ? ir.getPtrTy() : typeOf(ir.getContext(), parameter->type);
    if (operand.kind != Operand::Register)
      frame.fail("an operand of this call must be a register or a '.param' variable");
    return frame.registerType(operand.value);
  }

  Value *valueOf(const Operand &operand, Type *type) {
    if (operand.kind == Operand::Integer || operand.kind == Operand::Float32 ||
        operand.kind == Operand::Float64)
      return ir.reinterpret(ir.getInt64(operand.value), type);
    Type *own = passedType(operand);
    if (own->isPointerTy() && !type->isPointerTy())
      frame.fail("the call passes an array where the function takes a scalar");
    return ir.reinterpret(
        operand.kind == Operand::Register ? frame.read(operand.value)
        : own->isPointerTy()
            ? frame.variables[operand.value - 1]
            : ir.CreateAlignedLoad(own, frame.variables[operand.value - 1], Align(1)),
        type);
  }

  void liftCall(const Instruction &instruction) {
    const std::vector<Operand> &results = instruction.operands[0].parts;
    const Operand &target = instruction.operands[1];
    std::vector<Operand> passed = instruction.operands[2].parts;
    Type *result = results.empty() ? ir.getVoidTy() : passedType(results.front());
    if (result->isPointerTy()) {
      passed.insert(passed.begin(), results.front());
      result = ir.getVoidTy();
    }
    FunctionCallee callee;
    if (target.kind == Operand::Register) {
      const auto types =
          map_to_vector(passed, [&](const Operand &each) { return passedType(each); });
      auto *type = FunctionType::get(result, types, false);
      // Arrays are passed otherwise than the ABI has it, so such a call cannot be compiled again.
      callee = is_contained(types, ir.getPtrTy())
                   ? ir.module().getOrInsertFunction("a function through a pointer", type)
                   : FunctionCallee(type, ir.reinterpret(frame.read(target.value), ir.getPtrTy()));
    } else if (auto *named = dyn_cast_or_null<llvm::Function>(symbols.named(target.name));
               named && named->getCallingConv() != CallingConv::PTX_Kernel) {
      callee = named;
    } else {
      frame.fail("'" + target.name + "' is not a function that can be called");
    }
    FunctionType *type = callee.getFunctionType();
    if (results.size() > 1 || passed.size() != type->getNumParams() ||
        (!result->isVoidTy() && type->getReturnType()->isVoidTy()))
      frame.fail("the call does not match the declaration of '" + target.name + "'");
    SmallVector<Value *> arguments;
    for (const auto [operand, parameter] : zip_equal(passed, type->params()))
      arguments.push_back(valueOf(operand, parameter));
    CallInst *call = ir.CreateCall(callee, arguments);
    call->setConvergent();
    if (result->isVoidTy())
      return;
    if (results.front().kind == Operand::Register)
      frame.write(results.front().value, call);
    else
      ir.CreateAlignedStore(ir.reinterpret(call, result),
                            frame.variables[results.front().value - 1], Align(1));
  }

  Symbols &symbols;
  const Function &source;
  const Body &body;
  llvm::Function &function;
  effects::Emitter ir;
  Frame frame;
  std::vector<BasicBlock *> labels;
  /// What ends the current block until it has its terminator.
  llvm::Instruction *end = nullptr;
  DILocation *location = nullptr;
};

} // namespace

llvm::Function &liftKernel(const File &file, const Function &kernel, Module &module) {
  Symbols symbols(file, module);
  Lines lines(file, module);
  auto &lifted = *cast<llvm::Function>(symbols.named(kernel.name));
  size_t instructions = 0;
  for (auto next = symbols.nextToLift(); next.first; next = symbols.nextToLift()) {
    const auto [source, function] = next;
    const Body body = parseBody(file, *source);
    instructions += body.instructions.size();
    if (instructions > limits::instructions)
      throw InputError("with the functions that it may call, the kernel has more than " +
                       utostr(limits::instructions) + " instructions, which is kcheck's limit");
    Lifter(symbols, *source, body, *function).run(lines.locate(*function, *source, body));
  }
  lines.finish();
  return lifted;
}

} // namespace kcheck::frontend::ptx
