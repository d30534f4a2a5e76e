// Moves, comparisons, selections and special registers.

#include "analyzer/effects/Table.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

using ptx::Operand;

/// An operand that is only passed on: a pointer stays one if it fills the type.
Value *passOn(Operation &op, size_t index, ptx::Type type) {
  Value *pointer = op.pointerIn(op[index]);
  if (pointer && op.ir.bitsOf(pointer->getType()) <= type.totalBits())
    return pointer;
  return op.read(index, type);
}

void move(Operation &op) {
  ptx::Type type = op.takeType();
  ArrayRef<Operand> targets = op.elements(0), sources = op.elements(1);
  size_t count = std::max(targets.size(), sources.size());
  op.require(op.size() == 2);
  if (count == 1)
    return op.write(targets.front(), op[1].kind == Operand::Vector ? op.read(sources.front(), type)
                                                                   : passOn(op, 1, type));
  if (type.kind != ptx::Type::Bits || (count != 2 && count != 4) || type.bits < 8 * count ||
      std::min(targets.size(), sources.size()) != 1)
    return op.fail();
  ptx::Type part{ptx::Type::Bits, static_cast<unsigned>(type.bits / count)};
  if (targets.size() == 1) {
    SmallVector<Value *, 4> parts;
    for (const Operand &source : sources)
      parts.push_back(op.read(source, part));
    return op.write(0, pack(op.ir, parts));
  }
  Value *whole = op.read(1, type);
  for (auto [index, target] : enumerate(targets))
    op.write(target, unpack(op.ir, whole, index, llvmType(op.ir, part)));
}

CmpInst::Predicate takeComparison(Operation &op, ptx::Type type) {
  using P = CmpInst::Predicate;
  struct Comparison {
    StringLiteral name;
    P onFloats, onUnsigned = P::BAD_ICMP_PREDICATE;
  };
  constexpr Comparison comparisons[] = {{"eq", P::FCMP_OEQ, P::ICMP_EQ},
                                        {"ne", P::FCMP_ONE, P::ICMP_NE},
                                        {"lt", P::FCMP_OLT, P::ICMP_ULT},
                                        {"le", P::FCMP_OLE, P::ICMP_ULE},
                                        {"gt", P::FCMP_OGT, P::ICMP_UGT},
                                        {"ge", P::FCMP_OGE, P::ICMP_UGE},
                                        {"lo", P::BAD_ICMP_PREDICATE, P::ICMP_ULT},
                                        {"ls", P::BAD_ICMP_PREDICATE, P::ICMP_ULE},
                                        {"hi", P::BAD_ICMP_PREDICATE, P::ICMP_UGT},
                                        {"hs", P::BAD_ICMP_PREDICATE, P::ICMP_UGE},
                                        {"equ", P::FCMP_UEQ},
                                        {"neu", P::FCMP_UNE},
                                        {"ltu", P::FCMP_ULT},
                                        {"leu", P::FCMP_ULE},
                                        {"gtu", P::FCMP_UGT},
                                        {"geu", P::FCMP_UGE},
                                        {"num", P::FCMP_ORD},
                                        {"nan", P::FCMP_UNO}};
  for (const Comparison &each : comparisons) {
    P predicate = type.isFloat() ? each.onFloats : each.onUnsigned;
    if (predicate == P::BAD_ICMP_PREDICATE || !op.take(each.name))
      continue;
    bool bySign = type.isSigned() && each.onFloats != P::BAD_ICMP_PREDICATE;
    return bySign ? ICmpInst::getSignedPredicate(predicate) : predicate;
  }
  op.fail();
  return type.isFloat() ? P::FCMP_OEQ : P::ICMP_EQ;
}

/// The comparison of setp and set, and its optional combination with a predicate.
class Test {
public:
  Test(Operation &op, ptx::Type type)
      : op(op), predicate(takeComparison(op, type)), flushes(type.isFloat() && op.take("ftz")),
        combination(op.takeAny({"and", "or", "xor"})) {
    op.require(op.size() == (combination.empty() ? 3 : 4));
  }

  Value *compare(ArrayRef<Value *> in) {
    Value *a = flushes ? flushSubnormal(op.ir, in[0]) : in[0];
    return op.ir.CreateCmp(predicate, a, flushes ? flushSubnormal(op.ir, in[1]) : in[1]);
  }

  Value *combine(Value *holds) {
    if (combination.empty())
      return holds;
    auto opcode = combination == "and"  ? Instruction::And
                  : combination == "or" ? Instruction::Or
                                        : Instruction::Xor;
    return op.ir.CreateBinOp(opcode, holds, op.read(3, ptx::pred));
  }

private:
  Operation &op;
  CmpInst::Predicate predicate;
  bool flushes;
  StringRef combination;
};

void setPredicate(Operation &op) {
  ptx::Type type = op.takeType();
  Test test(op, type);
  // The second result is the upper lane's, or else the complement.
  SmallVector<Value *, 2> results;
  mapLanes(op, type, 2,
           [&](ArrayRef<Value *> in) { return results.emplace_back(test.compare(in)); });
  if (type.lanes == 1)
    results.push_back(op.ir.CreateNot(results.front()));
  op.require(op.elements(0).size() <= 2);
  for (auto [target, holds] : zip(op.elements(0), results))
    op.write(target, test.combine(holds));
}

void setValue(Operation &op) {
  ptx::Type to = op.takeType(), from = op.takeType();
  if (to.isFloat() ? to.lanes != from.lanes : to.bits < 16)
    return op.fail();
  Test test(op, from);
  Type *lane = to.isFloat() ? llvmType(op.ir, to.lane()) : op.ir.getIntNTy(to.bits / from.lanes);
  Constant *yes = to.isFloat() ? ConstantFP::get(lane, 1) : Constant::getAllOnesValue(lane);
  op.write(0, mapLanes(op, from, 2, [&](ArrayRef<Value *> in) {
             return op.ir.choose(test.combine(test.compare(in)), yes, Constant::getNullValue(lane));
           }));
}

void writeChoice(Operation &op, ptx::Type type, Value *condition) {
  Value *yes = passOn(op, 1, type), *no = passOn(op, 2, type);
  if (yes->getType() != no->getType()) {
    yes = op.read(1, type);
    no = op.read(2, type);
  }
  op.write(0, op.ir.choose(condition, yes, no));
}

void selectByPredicate(Operation &op) {
  ptx::Type type = op.takeType();
  writeChoice(op, type, op.read(3, ptx::pred));
}

void selectBySign(Operation &op) {
  ptx::Type type = op.takeType(), tested = op.takeType();
  Value *value = op.read(3, tested);
  bool isFloat = value->getType()->isFloatingPointTy();
  writeChoice(op, type,
              op.ir.CreateCmp(isFloat ? CmpInst::FCMP_OGE : CmpInst::ICMP_SGE, value,
                              Constant::getNullValue(value->getType())));
}

void convertAddress(Operation &op) {
  bool toSpace = op.take("to");
  Space space = op.takeSpace();
  op.require(space != Generic && op.takeType().bits == 64 && op.size() == 2);
  Value *pointer = op.asPointer(op[1], toSpace ? Generic : space);
  op.write(0, op.ir.toSpace(pointer, toSpace ? space : Generic));
}

/// Decided only where the pointer visibly derives from a variable or a kernel's parameter.
void testSpace(Operation &op) {
  Space asked = op.takeSpace();
  Value *pointer = op.pointerIn(op[1]);
  if (!pointer || spaceOf(pointer->getType()) != Generic)
    return op.fail();
  const Value *object = getUnderlyingObject(pointer, /*MaxLookup=*/32);
  Space space = isa<AllocaInst>(object) ? Local : spaceOf(object->getType());
  bool parameter =
      isa<Argument>(object) && space <= Global && !cast<Argument>(object)->hasByValAttr();
  // A parameter points to global memory, unless it is null.
  if (parameter && asked == Global)
    return op.write(0, op.ir.choose(op.ir.CreateIsNull(const_cast<Value *>(object)),
                                    op.ir.opaque(op.ir.getInt1Ty()), op.ir.getTrue()));
  op.require(parameter
                 ? asked == Shared || asked == Local
                 : isa<AllocaInst, GlobalVariable>(object) && (space == Shared || space == Local));
  op.write(0, op.ir.getInt1(space == asked));
}

constexpr Row rows[] = {
    {"mov", move},
    {"setp", setPredicate},
    {"set", setValue},
    {"selp", selectByPredicate},
    {"slct", selectBySign},
    {"cvt", convert},
    {"cvta", convertAddress},
    {"isspacep", testSpace},
    {"getctarank", notModelled},
    {"createpolicy", notModelled},
    {"istypep", notModelled},
};

Intrinsic::ID launchRegister(StringRef name) {
  return StringSwitch<Intrinsic::ID>(name)
      .Case("%tid.x", Intrinsic::nvvm_read_ptx_sreg_tid_x)
      .Case("%tid.y", Intrinsic::nvvm_read_ptx_sreg_tid_y)
      .Case("%tid.z", Intrinsic::nvvm_read_ptx_sreg_tid_z)
      .Case("%ntid.x", Intrinsic::nvvm_read_ptx_sreg_ntid_x)
      .Case("%ntid.y", Intrinsic::nvvm_read_ptx_sreg_ntid_y)
      .Case("%ntid.z", Intrinsic::nvvm_read_ptx_sreg_ntid_z)
      .Case("%ctaid.x", Intrinsic::nvvm_read_ptx_sreg_ctaid_x)
      .Case("%ctaid.y", Intrinsic::nvvm_read_ptx_sreg_ctaid_y)
      .Case("%ctaid.z", Intrinsic::nvvm_read_ptx_sreg_ctaid_z)
      .Case("%nctaid.x", Intrinsic::nvvm_read_ptx_sreg_nctaid_x)
      .Case("%nctaid.y", Intrinsic::nvvm_read_ptx_sreg_nctaid_y)
      .Case("%nctaid.z", Intrinsic::nvvm_read_ptx_sreg_nctaid_z)
      .Case("%cluster_nctaid.x", Intrinsic::nvvm_read_ptx_sreg_cluster_nctaid_x)
      .Case("%cluster_nctaid.y", Intrinsic::nvvm_read_ptx_sreg_cluster_nctaid_y)
      .Case("%cluster_nctaid.z", Intrinsic::nvvm_read_ptx_sreg_cluster_nctaid_z)
      .Case("%is_explicit_cluster", Intrinsic::nvvm_is_explicit_cluster)
      .Case("%dynamic_smem_size", Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size)
      .Case("%total_smem_size", Intrinsic::nvvm_read_ptx_sreg_total_smem_size)
      .Default(Intrinsic::not_intrinsic);
}

/// Clusters tile the grid, and rank their blocks with x fastest.
Value *clusterRegister(Emitter &ir, StringRef name) {
  const auto read = [&](const char *base, StringRef axis) {
    return specialRegister(ir, (base + ("." + axis)).str());
  };
  const auto size = [&](StringRef axis) { return read("%cluster_nctaid", axis); };
  if (name == "%cluster_nctarank" || name == "%cluster_ctarank") {
    const bool isCount = name == "%cluster_nctarank";
    Value *result = ir.getInt32(isCount ? 1 : 0);
    for (const StringRef axis : {"z", "y", "x"}) {
      result = ir.CreateMul(result, size(axis));
      if (!isCount)
        result = ir.CreateAdd(result, read("%cluster_ctaid", axis));
    }
    return result;
  }
  const auto [base, axis] = name.split('.');
  if (!is_contained({"x", "y", "z"}, axis) ||
      !is_contained({"%cluster_ctaid", "%clusterid", "%nclusterid"}, base))
    return nullptr;
  Value *blocks = read(base == "%nclusterid" ? "%nctaid" : "%ctaid", axis);
  return base == "%cluster_ctaid" ? ir.CreateURem(blocks, size(axis))
                                  : ir.CreateUDiv(blocks, size(axis));
}

Value *laneMask(Emitter &ir, StringRef relation) {
  Value *own = ir.CreateShl(ir.getInt32(1), laneId(ir));
  Value *below = ir.CreateSub(own, ir.getInt32(1));
  Value *upTo = ir.CreateOr(own, below);
  return StringSwitch<Value *>(relation)
      .Case("eq", own)
      .Case("lt", below)
      .Case("le", upTo)
      .Case("ge", ir.CreateNot(below))
      .Case("gt", ir.CreateNot(upTo))
      .Default(nullptr);
}

} // namespace

Value *laneId(Emitter &ir) {
  Value *linear = specialRegister(ir, "%tid.z");
  for (auto [size, index] : {std::pair{"%ntid.y", "%tid.y"}, std::pair{"%ntid.x", "%tid.x"}}) {
    linear = ir.CreateMul(linear, specialRegister(ir, size));
    linear = ir.CreateAdd(linear, specialRegister(ir, index));
  }
  return ir.CreateAnd(linear, launch::warpSize - 1);
}

Value *specialRegister(Emitter &ir, StringRef name) {
  if (Intrinsic::ID id = launchRegister(name))
    return ir.CreateIntrinsic(id, {});
  if (name == "%laneid")
    return laneId(ir);
  if (name == "WARP_SZ")
    return ir.getInt32(launch::warpSize);
  if (name.consume_front("%lanemask_"))
    return laneMask(ir, name);
  // The slot that the warp occupies on its multiprocessor, not its number within the block.
  if (name == "%warpid")
    return ir.CreateAnd(ir.opaque(ir.getInt32Ty()), 63);
  if (name == "%clock" || name == "%clock_hi" || name == "%globaltimer_lo" ||
      name == "%globaltimer_hi")
    return ir.arbitrary(ir.getInt32Ty());
  // It counts nanoseconds, so the top bit is centuries away. cuda::barrier subtracts two readings.
  if (name == "%globaltimer")
    return ir.CreateLShr(ir.arbitrary(ir.getInt64Ty()), 1);
  if (name == "%clock64")
    return ir.arbitrary(ir.getInt64Ty());
  return clusterRegister(ir, name);
}

ArrayRef<Row> moveRows() { return rows; }

} // namespace kcheck::effects
