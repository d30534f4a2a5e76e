// Random loops must show the same values interpreted as compiled.

#include "replay/cpu/Bytecode.h"
#include "replay/cpu/CpuTarget.h"

#include <gtest/gtest.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>

#include <random>

namespace kcheck::replay::cpu {
namespace {

using namespace llvm;

constexpr uint64_t mixer = 0x9e3779b97f4a7c15;

/// The machine is a digest of all that was shown.
uint64_t show(Machine *machine, uint64_t value) noexcept {
  uint64_t &digest = *reinterpret_cast<uint64_t *>(machine);
  digest = (digest ^ digest >> 29 ^ value) * mixer;
  return digest;
}

/// Like the instrumenter, it makes only valid divisors and amounts, and shows no NaN.
class RandomLoop {
public:
  RandomLoop(Module &module, unsigned seed) : random(seed), builder(module.getContext()) {
    Type *word = builder.getInt64Ty(), *pointer = builder.getPtrTy();
    shows = Function::Create(FunctionType::get(word, {pointer, word}, false),
                             Function::InternalLinkage, "show", module);
    builder.SetInsertPoint(block(shows));
    Value *old = builder.CreateLoad(word, shows->getArg(0));
    Value *digest = builder.CreateMul(
        builder.CreateXor(builder.CreateXor(old, builder.CreateLShr(old, 29)), shows->getArg(1)),
        builder.getInt64(mixer));
    builder.CreateStore(digest, shows->getArg(0));
    builder.CreateRet(digest);

    entry = Function::Create(
        FunctionType::get(builder.getVoidTy(), {pointer, pointer, word, word, word}, false),
        Function::ExternalLinkage, entryName, module);
    values = {entry->getArg(2), entry->getArg(3), entry->getArg(4)};
    writeLoop();
  }

  Function *entry;

private:
  BasicBlock *block(Function *in) { return BasicBlock::Create(builder.getContext(), "", in); }

  template <class Item>
  Item oneOf(std::initializer_list<Item> items) {
    return items.begin()[random() % items.size()];
  }
  IntegerType *anyType() { return builder.getIntNTy(oneOf({1, 2, 7, 8, 16, 24, 32, 33, 63, 64})); }

  Value *anyValue(IntegerType *type) {
    const unsigned bits = type->getBitWidth();
    if (random() % 4 == 0)
      return builder.getInt(
          oneOf({APInt(bits, 0), APInt(bits, 1), APInt::getAllOnes(bits),
                 APInt::getSignedMinValue(bits), APInt::getSignedMaxValue(bits)}));
    Value *value = values[random() % values.size()];
    return builder.CreateIntCast(value, type, random() % 2 == 0);
  }

  Value *floatOperation() {
    Type *real = oneOf({builder.getFloatTy(), builder.getDoubleTy()});
    IntegerType *word = builder.getIntNTy(real->getScalarSizeInBits());
    const auto any = [&] { return builder.CreateBitCast(anyValue(word), real); };
    Value *a = any(), *b = any();
    if (random() % 3 == 0)
      return builder.CreateFCmp(CmpInst::Predicate(random() % 16), a, b);
    Value *result = random() % 5 == 0
                        ? builder.CreateFMA(builder.CreateFNeg(a), b, any())
                        : builder.CreateBinOp(oneOf({Instruction::FAdd, Instruction::FSub,
                                                     Instruction::FMul, Instruction::FDiv}),
                                              a, b);
    return builder.CreateSelect(builder.CreateFCmpUNO(result, result), ConstantInt::get(word, 7),
                                builder.CreateBitCast(result, word));
  }

  Value *operation() {
    using Op = Instruction;
    using namespace Intrinsic;
    IntegerType *type = anyType();
    Value *a = anyValue(type), *b = anyValue(type);
    const auto unless = [&](Value *isBad, uint64_t instead) {
      return builder.CreateSelect(isBad, ConstantInt::get(type, instead), b);
    };
    switch (random() % 8) {
    case 0: {
      const unsigned bits = type->getBitWidth();
      if (bits == 1)
        return builder.CreateSelect(a, b, anyValue(type));
      Value *wraps =
          builder.CreateAnd(builder.CreateICmpEQ(a, builder.getInt(APInt::getSignedMinValue(bits))),
                            builder.CreateICmpEQ(b, Constant::getAllOnesValue(type)));
      return builder.CreateBinOp(oneOf({Op::UDiv, Op::URem, Op::SDiv, Op::SRem}), a,
                                 unless(builder.CreateOr(builder.CreateIsNull(b), wraps), 1));
    }
    case 1: {
      const unsigned most = type->getBitWidth() - 1;
      return builder.CreateBinOp(
          oneOf({Op::Shl, Op::LShr, Op::AShr}), a,
          unless(builder.CreateICmpUGT(b, ConstantInt::get(type, most)), most));
    }
    case 2: return builder.CreateICmp(CmpInst::Predicate(CmpInst::ICMP_EQ + random() % 10), a, b);
    case 3: return builder.CreateBinaryIntrinsic(oneOf({smin, smax, umin, umax}), a, b);
    case 4: {
      Value *pair = builder.CreateBinaryIntrinsic(
          oneOf({sadd_with_overflow, ssub_with_overflow, smul_with_overflow, uadd_with_overflow,
                 usub_with_overflow, umul_with_overflow}),
          a, b);
      return builder.CreateExtractValue(pair, random() % 2);
    }
    case 5:
      return builder.CreatePtrToInt(
          builder.CreatePtrAdd(builder.CreateIntToPtr(a, builder.getPtrTy()), b), anyType());
    case 6: return floatOperation();
    default:
      return builder.CreateBinOp(oneOf({Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor}), a,
                                 b);
    }
  }

  void compute(unsigned count) {
    while (count-- > 0) {
      values.push_back(operation());
      Value *wide = builder.CreateIntCast(values.back(), builder.getInt64Ty(), random() % 2 == 0);
      Value *digest = builder.CreateCall(shows, {entry->getArg(0), wide});
      if (count % 4 == 0)
        values.push_back(digest);
    }
  }

  /// A switch in the header leads to three latches, and each shuffles the carried values.
  void writeLoop() {
    BasicBlock *start = block(entry), *header = block(entry), *end = block(entry);
    builder.SetInsertPoint(header);
    PHINode *round = builder.CreatePHI(builder.getInt8Ty(), 4);
    round->addIncoming(builder.getInt8(0), start);
    IntegerType *type = anyType();
    std::array<PHINode *, 3> carried{};
    for (PHINode *&phi : carried)
      phi = builder.CreatePHI(type, 4);
    builder.SetInsertPoint(start);
    for (PHINode *phi : carried)
      phi->addIncoming(anyValue(type), start);
    builder.CreateBr(header);

    builder.SetInsertPoint(header);
    append_range(values, carried);
    compute(12);
    Value *next = builder.CreateAdd(round, builder.getInt8(1));
    Value *goesOn = builder.CreateICmpULT(next, builder.getInt8(6));
    const std::array latches{block(entry), block(entry), block(entry)};
    SwitchInst *choice = builder.CreateSwitch(anyValue(builder.getIntNTy(2)), latches[0]);
    choice->addCase(builder.getIntN(2, 1), latches[1]);
    choice->addCase(builder.getIntN(2, 3), latches[2]);
    const size_t common = values.size();
    for (BasicBlock *latch : latches) {
      builder.SetInsertPoint(latch);
      compute(6);
      round->addIncoming(next, latch);
      for (PHINode *phi : carried)
        phi->addIncoming(random() % 2 ? carried[random() % 3] : anyValue(type), latch);
      builder.CreateCondBr(goesOn, header, end);
      values.resize(common);
    }
    builder.SetInsertPoint(end);
    compute(6);
    builder.CreateRetVoid();
  }

  std::mt19937_64 random;
  IRBuilder<NoFolder> builder;
  Function *shows;
  std::vector<Value *> values;
};

TEST(Bytecode, ShowsWhatMachineCodeShows) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    LLVMContext context;
    Module module("loop", context);
    const std::optional<Bytecode> code =
        translate(*RandomLoop(module, seed).entry, {symbol("show", show)});
    ASSERT_TRUE(code) << "seed " << seed;
    Jit jit;
    const Program::Entry compiled = cantFail(jit.compile(module));
    std::mt19937_64 random(seed);
    for (unsigned run = 0; run < 64; ++run) {
      const Index3 thread{random(), random() >> run, -(random() >> run)};
      uint64_t expected = 0, digest = 0;
      compiled(reinterpret_cast<Machine *>(&expected), nullptr, thread[0], thread[1], thread[2]);
      int64_t fuel = 1'000'000;
      interpret(*code, fuel, reinterpret_cast<Machine *>(&digest), nullptr, thread);
      ASSERT_EQ(digest, expected) << "seed " << seed << ", run " << run;
    }
  }
}

} // namespace
} // namespace kcheck::replay::cpu
