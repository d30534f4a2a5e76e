// The calls of the CUDA runtime that copy or set memory.

#include "host/interpreter/Arithmetic.h"
#include "host/launcher/Run.h"

namespace kcheck::host {
namespace {

using Space = Object::Space;

constexpr Int invalidValue = 1;

Value success() { return Value::of(0); }

std::string nameOf(const Native &call) { return call.function.getName().split('_').first.str(); }

bool mayHaveBytes(Run &run, const Value &bytes) {
  return !compareIntegers(run.paths, llvm::CmpInst::ICMP_NE, bytes, Value::of(0), 64).isNull();
}

/// Reports an operand that the runtime would refuse, or would run past.
bool isUsable(const Native &call, const Value &address, const Value &bytes) {
  Run &run = call.run;
  const std::string name = nameOf(call);
  if (bytes.isNull() || (address.isNumber() && !mayHaveBytes(run, bytes)))
    return !address.isNumber();
  const Object *object = address.object == 0 ? nullptr : &run.memory[address.object];
  const bool isKnown = object && address.isExact() && bytes.isExact() && object->bytes.isExact() &&
                       !(object->mayBeFreed && object->space == Space::Device);
  if (address.isNumber() && bytes.isExact()) {
    run.fault("out-of-bounds", [&] { return name + " uses a null or made-up pointer"; });
    return false;
  }
  if (object && object->isFreed) {
    run.fault("out-of-bounds", [&] { return name + " uses memory that has been freed"; });
    return false;
  }
  if (object && run.memory.overruns(address, bytes)) {
    run.fault("out-of-bounds", [&] {
      const auto show = [&](const Value &value) {
        return toString(run.paths.valueInExample(run.paths.lowBits(value)));
      };
      return name + " touches " + show(bytes) + " bytes from byte " + show(address) +
             " of memory that has " + show(object->bytes);
    });
    return false;
  }
  if (!isKnown && !run.interpreter.launchesAreCovered)
    run.doubt(reason::unknownHostValue,
              "it is not known whether " + name + " stays inside its memory");
  run.forgetIfReused(address.object);
  return !address.isNumber();
}

/// Whether the runtime refuses a wrong one, or ignores it, depends on the system.
void checkDirection(const Native &call, const Value &to, const Value &from, const Value &kind) {
  constexpr uint64_t toDevice = 1, fromDevice = 2, inferred = 4;
  if (!kind.isNumber() || kind.bits >= inferred)
    return;
  const auto contradicts = [&](const Value &address, uint64_t side) {
    if (address.object == 0)
      return false;
    const Object &object = call.run.memory[address.object];
    return object.space != Space::Mapped &&
           !(object.global && frontend::isShadow(*object.global)) &&
           (object.space == Space::Device) != ((kind.bits & side) != 0);
  };
  if (contradicts(to, toDevice) || contradicts(from, fromDevice))
    call.run.doubt(reason::undefinedBehaviour,
                   "the direction of " + nameOf(call) + " does not fit its pointers");
}

void noteTiming(const Native &call, const Value &from, const Value &bytes) {
  if (call.function.getName().contains("Async"))
    call.run.memory.lend(from, bytes);
  else
    call.run.memory.endLoans();
}

Value transfer(const Native &call, const Value &to, const Value &from, const Value &kind) {
  const Value &bytes = call[2];
  if (!isUsable(call, to, bytes) || !isUsable(call, from, bytes))
    return Value::of(mayHaveBytes(call.run, bytes) ? invalidValue : 0);
  checkDirection(call, to, from, kind);
  call.run.memory.copy(to, from, bytes);
  noteTiming(call, from, bytes);
  return success();
}

Value placeInVariable(const Native &call, size_t symbolIndex) {
  return advanced(call.run.paths, call.run.deviceCopyOf(call[symbolIndex]), call[3]);
}

Value copyToSymbol(const Native &call) {
  const Value place = placeInVariable(call, 0);
  call.run.forgetShadow(call[0].object);
  return transfer(call, place, call[1], call[4]);
}

Value copyFromSymbol(const Native &call) {
  if (isUsable(call, call[0], call[2]) && isUsable(call, placeInVariable(call, 1), call[2]))
    call.run.memory.fill(call[0], call[2], call.run.unknown());
  noteTiming(call, {}, {});
  return success();
}

Value setBytes(const Native &call) {
  Run &run = call.run;
  if (isUsable(call, call[0], call[2]))
    run.memory.fill(call[0], call[2], resize(run.paths, call[1], 32, 8, false));
  return success();
}

/// The pitch follows the pointer, and the height the width.
bool areRowsUsable(const Native &call, size_t pointerIndex, size_t widthIndex) {
  Run &run = call.run;
  const Value &pitch = call[pointerIndex + 1], &width = call[widthIndex],
              &height = call[widthIndex + 1];
  if (!mayHaveBytes(run, width) || !mayHaveBytes(run, height))
    return false;
  if (compareIntegers(run.paths, llvm::CmpInst::ICMP_ULE, width, pitch, 64).isNull()) {
    run.doubt(reason::undefinedBehaviour,
              nameOf(call) + " has rows that are wider than their pitch");
    return false;
  }
  const auto apply = [&](auto code, const Value &a, const Value &b) {
    return integerOperation(run.paths, code, a, b, 64);
  };
  const Value lastRow =
      apply(llvm::Instruction::Mul, pitch, apply(llvm::Instruction::Sub, height, Value::of(1)));
  return isUsable(call, call[pointerIndex], apply(llvm::Instruction::Add, lastRow, width));
}

constexpr Row rows[] = {
    {"cudaMemcpy cudaMemcpyAsync",
     [](const Native &call) { return transfer(call, call[0], call[1], call[3]); }},
    {"cudaMemcpyToSymbol cudaMemcpyToSymbolAsync", copyToSymbol},
    {"cudaMemcpyFromSymbol cudaMemcpyFromSymbolAsync", copyFromSymbol},
    {"cudaMemset cudaMemsetAsync", setBytes},
    {"cudaMemcpy2D cudaMemcpy2DAsync",
     [](const Native &call) {
       if (areRowsUsable(call, 0, 4) && areRowsUsable(call, 2, 4)) {
         checkDirection(call, call[0], call[2], call[6]);
         call.run.memory.forget(call[0].object);
       }
       noteTiming(call, {}, {});
       return success();
     }},
    {"cudaMemset2D cudaMemset2DAsync",
     [](const Native &call) {
       if (areRowsUsable(call, 0, 3))
         call.run.memory.forget(call[0].object);
       return success();
     }},
};

} // namespace

Model findInCopies(llvm::StringRef name) { return findRow(rows, name); }

} // namespace kcheck::host
