#include "analyzer/frontend/ptx/Fragment.h"

#include "analyzer/effects/Expansion.h"
#include "analyzer/effects/Table.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/Format.h>

using namespace llvm;

namespace kcheck::frontend::ptx {
namespace {

using effects::Emitter;
using effects::Row;

StringRef nameOf(const Statement &statement) {
  return StringRef(statement.opcode).split('.').first;
}

auto modifiersOf(const Statement &statement) { return drop_begin(split(statement.opcode, '.')); }

bool hasSelector(const Operand &operand) {
  return (operand.kind == Operand::Register && !operand.name.empty()) ||
         any_of(operand.parts, hasSelector);
}

bool isPlainTransfer(const Statement &statement) {
  return !statement.guard && all_of(modifiersOf(statement), [](StringRef modifier) {
    const std::optional<ScalarType> type = effects::ptx::parseType(modifier);
    return type ? type->totalBits() <= 64
                : is_contained(
                      {"global", "shared", "shared::cta", "const", "local", "nc", "v2", "v4"},
                      modifier);
  });
}

bool mayBeNative(const Statement &statement) {
  const StringRef name = nameOf(statement);
  if (any_of(statement.operands, hasSelector) || is_contained(modifiersOf(statement), "cc"))
    return false;
  if (name == "ld" || name == "st")
    return isPlainTransfer(statement);
  // Natively, that would become a conversion for the block's own window.
  if (name == "cvta")
    return !is_contained(modifiersOf(statement), "shared::cluster");
  if (name == "mov" || name == "selp")
    return true;
  if (is_contained({"bar", "barrier", "trap", "div", "rem"}, name)
          ? statement.guard.has_value()
          : !is_contained({"add", "sub", "mul", "mad", "abs", "neg", "min", "max", "and", "or",
                           "xor", "not", "shl", "shr", "bfe", "setp", "cvt", "popc", "clz"},
                          name))
    return false;
  return none_of(modifiersOf(statement), [](StringRef modifier) {
    const std::optional<ScalarType> type = effects::ptx::parseType(modifier);
    return type && type->isFloat();
  });
}

bool emitNatively(Emitter &ir, Fragment &fragment) {
  if (fragment.statements.size() != 1 || !mayBeNative(fragment.statements.front()))
    return false;
  effects::Registers registers;
  for (const Fragment::Slot &slot : fragment.slots) {
    registers.slotOf.push_back(registers.slots.size());
    registers.slots.push_back({slot.type, slot.before});
  }
  const size_t start = ir.emitted().size();
  const effects::ptx::Program program{.operands = static_cast<unsigned>(fragment.slots.size()),
                                      .statements = fragment.statements};
  effects::expandProgram(ir, program, registers);
  // A marker stands for what only kcheck understands.
  const auto isMarker = [](const Emitter::Emitted &each) {
    return isa<CallInst>(each.instruction) && !isa<IntrinsicInst>(each.instruction);
  };
  if (any_of(ir.emitted().drop_front(start), isMarker) ||
      any_of(zip(fragment.slots, registers.slots), [](const auto &pair) {
        return std::get<0>(pair).isWritten && !std::get<1>(pair).value;
      })) {
    ir.rollBack(start);
    return false;
  }
  if (is_contained(modifiersOf(fragment.statements.front()), "nc"))
    for (const Emitter::Emitted &each : ir.emitted().drop_front(start))
      if (isa<LoadInst>(each.instruction))
        each.instruction->setMetadata(LLVMContext::MD_invariant_load,
                                      MDNode::get(ir.getContext(), {}));
  for (const auto [slot, held] : zip(fragment.slots, registers.slots))
    if (slot.isWritten)
      slot.after = ir.reinterpret(held.value, slot.type);
  return true;
}

/// Writes a fragment as one call of inline PTX.
class Assembler {
public:
  Assembler(Emitter &ir, Fragment &fragment)
      : ir(ir), fragment(fragment), names(fragment.slots.size()) {}

  void run() {
    for (const auto [index, slot] : enumerate(fragment.slots))
      if (slot.isWritten)
        addOutput(index, slot);
    for (const auto [output, index] : enumerate(written))
      if (Value *before = fragment.slots[index].before)
        addArgument(ir.reinterpret(before, resultTypes[output]), utostr(output));
    for (const Statement &statement : fragment.statements)
      print(statement);
    finish();
  }

private:
  /// The table of LLVM's constraints has no registers of 8 bits.
  Type *carrierOf(Type *type) const { return type->isIntegerTy(8) ? ir.getInt16Ty() : type; }

  std::string constraintFor(Type *type) const {
    if (type->isFloatingPointTy())
      return type->isFloatTy() ? "f" : "d";
    const unsigned bits = ir.bitsOf(type);
    return bits == 1 ? "b" : bits == 16 ? "h" : bits == 32 ? "r" : bits == 64 ? "l" : "q";
  }

  /// What the text calls an operand. A byte passes through a register of the text's own.
  std::string nameFor(const std::string &placeholder, const Fragment::Slot &slot) {
    if (!slot.type->isIntegerTy(8))
      return placeholder;
    const std::string name = "byte" + placeholder.substr(1);
    prologue += ".reg .b8 " + name + "; ";
    if (slot.before)
      prologue += "cvt.u8.u16 " + name + ", " + placeholder + "; ";
    if (slot.isWritten)
      epilogue += " cvt.u16.u8 " + placeholder + ", " + name + ";";
    return name;
  }

  void addOutput(size_t index, const Fragment::Slot &slot) {
    names[index] = nameFor("$" + utostr(constraints.size()), slot);
    written.push_back(index);
    resultTypes.push_back(carrierOf(slot.type));
    // A later instruction may read an input, which must then not have an earlier result's register.
    constraints.push_back((fragment.statements.size() > 1 ? "=&" : "=") +
                          constraintFor(resultTypes.back()));
  }

  std::string addArgument(Value *value, std::string constraint = "") {
    arguments.push_back(value);
    constraints.push_back(constraint.empty() ? constraintFor(value->getType())
                                             : std::move(constraint));
    return "$" + utostr(constraints.size() - 1);
  }

  /// The state space of each address of an instruction: they are named in the operands' order.
  std::optional<effects::Space> nextSpace(const Statement &statement, const Operand &operand) {
    const StringRef name = nameOf(statement);
    const bool isNarrow = ir.bitsOf(fragment.slots[operand.parts.front().value].type) < 64;
    if (operand.kind == Operand::Coordinates)
      return name == "cp" && !isNarrow ? std::optional(effects::Generic) : std::nullopt;
    // Addresses in tensor memory are numbers.
    if (name == "tcgen05" && spaces.empty())
      return std::nullopt;
    if (spaces.empty())
      return isNarrow || addresses != 0 ? effects::Shared : effects::Generic;
    const effects::Space space = spaces.front();
    spaces.erase(spaces.begin());
    ++addresses;
    return isNarrow && space <= effects::Global ? std::nullopt : std::optional(space);
  }

  void findSpaces(const Statement &statement) {
    spaces.clear();
    addresses = 0;
    const bool hasMap = is_contained(map_range(statement.operands, std::mem_fn(&Operand::kind)),
                                     Operand::Coordinates);
    for (const StringRef modifier : modifiersOf(statement))
      if (modifier == "shared" || modifier.starts_with("shared::"))
        spaces.push_back(effects::Shared);
      else if (modifier == "const" || modifier == "local" || (modifier == "global" && !hasMap))
        spaces.push_back(modifier == "const"   ? effects::ConstantBank
                         : modifier == "local" ? effects::Local
                                               : effects::Global);
  }

  void printBase(const Statement &statement, const Operand &address) {
    const Operand &base = address.parts.front();
    if (base.kind != Operand::Register)
      return print(base);
    const Fragment::Slot &slot = fragment.slots[base.value];
    const std::optional<effects::Space> space = nextSpace(statement, address);
    if (!space || !slot.type->isIntegerTy() || (slot.isWritten && fragment.statements.size() > 1))
      return print(base);
    out << addArgument(ir.castTo(llvm::Instruction::IntToPtr, slot.before, ir.getPtrTy(*space)));
  }

  void printRegister(const Operand &operand) {
    std::string &name = names[operand.value];
    if (const Fragment::Slot &slot = fragment.slots[operand.value]; name.empty()) {
      const bool isFloat = floatInputs && slot.type->isIntegerTy(ir.bitsOf(floatInputs));
      name = nameFor(
          addArgument(ir.reinterpret(slot.before, isFloat ? floatInputs : carrierOf(slot.type))),
          slot);
    }
    out << name << operand.name;
  }

  void printAll(ArrayRef<Operand> operands, StringRef separator = ", ") {
    interleave(operands, out, [&](const Operand &each) { print(each); }, separator);
  }

  void print(const Operand &operand) {
    if (operand.negated)
      out << '!';
    switch (operand.kind) {
    case Operand::Register: return printRegister(operand);
    case Operand::Symbol: out << join(split(operand.name, '$'), "$$"); return;
    case Operand::Label: out << "L" << operand.value; return;
    case Operand::Integer: out << static_cast<int64_t>(operand.value); return;
    case Operand::Float32: out << "0f" << format_hex_no_prefix(operand.value, 8, true); return;
    case Operand::Float64: out << "0d" << format_hex_no_prefix(operand.value, 16, true); return;
    case Operand::Sink: out << '_'; return;
    case Operand::Pair: return printAll(operand.parts, "|");
    case Operand::Vector:
      out << '{';
      printAll(operand.parts);
      out << '}';
      return;
    case Operand::Address:
    case Operand::Coordinates:
      out << '[';
      printBase(*current, operand);
      for (const Operand &part : drop_begin(operand.parts)) {
        out << ", ";
        print(part);
      }
      if (operand.value != 0)
        out << '+' << static_cast<int64_t>(operand.value);
      out << ']';
      return;
    }
  }

  void print(const Statement &statement) {
    if (statement.label) {
      out << 'L' << *statement.label << ": ";
      return;
    }
    current = &statement;
    findSpaces(statement);
    const Row *row = effects::findRow(statement.opcode);
    const bool computes = row && row->effect != Row::Acts;
    acts |= !computes;
    // Where all registers are of bits, this is what tells a float parameter from an integer.
    const StringRef last = StringRef(statement.opcode).rsplit('.').second;
    floatInputs = !computes       ? nullptr
                  : last == "f32" ? ir.getFloatTy()
                  : last == "f64" ? ir.getDoubleTy()
                                  : nullptr;
    if (statement.guard) {
      out << '@';
      print(*statement.guard);
      out << ' ';
    }
    out << join(split(statement.opcode, '$'), "$$") << (statement.operands.empty() ? "" : " ");
    printAll(statement.operands);
    out << (&statement == &fragment.statements.back() ? ";" : "; ");
  }

  /// Every call has side effects, so that none moves past a wait for registers, as of `wgmma`.
  void finish() {
    if (!prologue.empty() || fragment.statements.size() > 1)
      text = "{ " + prologue + text + epilogue + " }";
    if (acts)
      constraints.emplace_back("~{memory}");
    Type *result = resultTypes.empty()       ? ir.getVoidTy()
                   : resultTypes.size() == 1 ? resultTypes.front()
                                             : StructType::get(ir.getContext(), resultTypes);
    auto *type = FunctionType::get(
        result, map_to_vector(arguments, [](const Value *each) { return each->getType(); }), false);
    CallInst *call = ir.CreateCall(
        InlineAsm::get(type, text, join(constraints, ","), /*hasSideEffects=*/true), arguments);
    call->setDoesNotThrow();
    if (acts) {
      call->setConvergent();
    } else {
      call->setOnlyAccessesInaccessibleMemory();
      call->addFnAttr(Attribute::WillReturn);
    }
    for (const auto [output, index] : enumerate(written))
      fragment.slots[index].after =
          ir.reinterpret(written.size() == 1 ? call : ir.CreateExtractValue(call, output),
                         fragment.slots[index].type);
  }

  Emitter &ir;
  Fragment &fragment;
  /// By slot.
  std::vector<std::string> names;
  std::string text, prologue, epilogue;
  raw_string_ostream out{text};
  SmallVector<size_t> written;
  SmallVector<Type *> resultTypes;
  SmallVector<Value *> arguments;
  SmallVector<std::string> constraints;
  bool acts = false;

  /// Of the statement that is being printed.
  const Statement *current = nullptr;
  SmallVector<effects::Space, 2> spaces;
  unsigned addresses = 0;
  Type *floatInputs = nullptr;
};

} // namespace

FirstOperand firstOperandOf(const Statement &statement) {
  const StringRef opcode = statement.opcode, name = nameOf(statement);
  if (statement.operands.empty() ||
      !is_contained({Operand::Register, Operand::Vector, Operand::Pair},
                    statement.operands.front().kind) ||
      ((name == "bar" || name == "barrier") && !opcode.contains(".red")) || name == "nanosleep" ||
      name == "stackrestore" || opcode.starts_with("tcgen05.dealloc"))
    return FirstOperand::Read;
  // An instruction that is not known may do either.
  return statement.guard || name == "wgmma" || !effects::findRow(opcode) ? FirstOperand::Updated
                                                                         : FirstOperand::Written;
}

void emit(Emitter &ir, Fragment &fragment) {
  if (!emitNatively(ir, fragment))
    Assembler(ir, fragment).run();
}

} // namespace kcheck::frontend::ptx
