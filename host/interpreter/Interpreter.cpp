#include "host/interpreter/Interpreter.h"

#include "host/interpreter/Arithmetic.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kcheck::host {

using namespace llvm;
using Kind = Value::Kind;

void Interpreter::initialize() {
  const GlobalVariable *list = codes.module.getNamedGlobal("llvm.global_ctors");
  if (!list)
    return;
  const SaveAndRestore initializing(isInitializing, true);
  for (const Use &entry : list->getInitializer()->operands())
    if (auto *function = dyn_cast<Function>(llvm::cast<Constant>(entry)->getOperand(1)))
      call(*function, {});
}

Function *Interpreter::functionAt(const Value &address) {
  if (address.object == 0 || !address.offset().isNull())
    return nullptr;
  return const_cast<Function *>(dyn_cast_or_null<Function>(memory[address.object].global));
}

bool Interpreter::isInTryBlock() const {
  return any_of(frames, [](const Frame *frame) { return Code::isInTryBlock(*frame->current); });
}

bool Interpreter::mayStillLaunch() const {
  return isInitializing || summaryMayLaunch || frames.empty() ||
         codes.mayLaunch(*frames.back()->current) || any_of(frames, [&](const Frame *frame) {
           return frame->code.handlersMayLaunch || codes.mayLaunchAfter(*frame->current);
         });
}

/// Only the innermost handler sees where it happened.
void Interpreter::noteStuck() {
  if (!std::exchange(isUnwinding, true))
    wasStuckBeforeLaunch = mayStillLaunch();
}

Value Interpreter::call(Function &function, Values arguments) {
  constexpr size_t deepest = 1000;
  if (function.isDeclaration())
    return library.call(function, arguments);
  if (frames.size() == deepest)
    throw Stuck{reason::tooLarge, "the host code nests more than 1,000 calls"};
  if (arguments.size() < function.arg_size())
    throw Stuck{reason::undefinedBehaviour, "the host code calls a function of another type"};
  Frame frame{.code = codes.of(function), .loops = decltype(Frame::loops)()};
  frame.slots.resize(frame.code.slots.size());
  frame.current = &function.getEntryBlock().front();
  frames.push_back(&frame);
  const scope_exit leave([&] {
    frames.pop_back();
    memory.release(frame.variables);
  });
  for (const Argument &parameter : function.args()) {
    Value &slot = frame.slots[parameter.getArgNo()] = arguments[parameter.getArgNo()];
    if (!parameter.hasByValAttr())
      continue;
    const Value bytes = Value::of(sizeOf(parameter.getParamByValType()));
    const Value copy = memory.allocate(Object::Space::Stack, bytes, here());
    frame.variables.push_back(copy.object);
    memory.copy(copy, slot, bytes);
    slot = copy;
  }
  const Instruction *caller = here();
  try {
    run(frame, &function.getEntryBlock());
  } catch (const Stuck &) {
    noteStuck();
    throw;
  }
  memory.here = caller;
  return std::move(frame.result);
}

void Interpreter::count(Frame &frame, const Instruction &instruction) {
  constexpr uint64_t stepsBetweenClocks = 1 << 12;
  frame.current = &instruction;
  if (const DebugLoc &place = instruction.getDebugLoc();
      place && place.getLine() != 0 && !frame.code.isStub)
    memory.here = &instruction;
  if (budget.stepsLeft == 0)
    throw Stuck{reason::tooLarge, "the host code takes more steps than kcheck follows"};
  if (--budget.stepsLeft % stepsBetweenClocks == 0 && paths.isOutOfTime())
    throw Stuck{reason::timeout, "time ran out in the host code"};
}

const BasicBlock *Interpreter::step(Frame &frame, const Block &block) {
  for (const Instruction &instruction : make_range(block.getFirstNonPHIIt(), block.end())) {
    count(frame, instruction);
    if (!instruction.isTerminator())
      set(frame, instruction, execute(frame, instruction), false);
  }
  const Edges ways = waysOut(frame, *block.getTerminator());
  if (ways.size() != 1)
    return ways.empty() ? nullptr : branchOnUnknown(frame, block, ways);
  enter(frame, &block, *ways.front());
  return ways.front();
}

void Interpreter::run(Frame &frame, const Block *block) {
  while (block) {
    const Block *from = block;
    block = step(frame, *from);
    if (block && frame.code.loops.isLoopHeader(block))
      block = atLoopHeader(frame, from, *block);
  }
}

void Interpreter::enter(Frame &frame, const Block *from, const Block &to, bool joins) {
  SmallVector<Value, 2> incoming;
  for (const PHINode &phi : to.phis())
    incoming.push_back(valueOf(&frame, phi.getIncomingValueForBlock(from)));
  for (auto [phi, value] : zip_equal(to.phis(), incoming))
    set(frame, phi, std::move(value), joins);
}

Interpreter::Edges Interpreter::waysOut(Frame &frame, const Instruction &terminator) {
  if (const auto *branch = dyn_cast<BranchInst>(&terminator)) {
    const Value condition =
        branch->isConditional() ? valueOf(&frame, branch->getCondition()) : Value::of(1);
    if (condition.isNumber())
      return {branch->getSuccessor(condition.bits != 0 ? 0 : 1)};
    return {branch->getSuccessor(0), branch->getSuccessor(1)};
  }
  if (const auto *choice = dyn_cast<SwitchInst>(&terminator)) {
    const Value chosen = valueOf(&frame, choice->getCondition());
    const unsigned width = widthOf(choice->getCondition()->getType());
    if (!chosen.isExact() || chosen.object != 0 || width == 0)
      return Edges(successors(choice));
    for (const auto &option : choice->cases())
      if (compareIntegers(paths, CmpInst::ICMP_EQ, chosen, constant(*option.getCaseValue()), width)
              .bits != 0)
        return {option.getCaseSuccessor()};
    return {choice->getDefaultDest()};
  }
  const auto *exit = dyn_cast<ReturnInst>(&terminator);
  if (!exit)
    throw Stuck{reason::unmodelledHostCode,
                std::string("the host code gets to '") + terminator.getOpcodeName() + "'"};
  if (exit->getReturnValue()) {
    const Value value = valueOf(&frame, exit->getReturnValue());
    frame.result = frame.result.is(Kind::Unwritten) ? value : join(frame.result, value, here());
  }
  return {};
}

Value Interpreter::callFrom(Frame &frame, const CallBase &instruction) {
  SmallVector<Value, 6> arguments;
  for (const Use &argument : instruction.args())
    arguments.push_back(valueOf(&frame, argument));
  if (const auto *known = dyn_cast<IntrinsicInst>(&instruction))
    return intrinsic(*known, arguments);
  if (instruction.isInlineAsm())
    throw Stuck{reason::unmodelledHostCode, "the host code has inline assembly"};
  auto *function = dyn_cast<Function>(instruction.getCalledOperand());
  if (!function)
    function = functionAt(valueOf(&frame, instruction.getCalledOperand()));
  if (!function)
    throw Stuck{reason::unknownHostValue, "the host code calls a function that is not known"};
  if (function->getFunctionType() != instruction.getFunctionType())
    throw Stuck{reason::undefinedBehaviour, "the host code calls a function of another type"};
  return call(*function, arguments);
}

} // namespace kcheck::host
