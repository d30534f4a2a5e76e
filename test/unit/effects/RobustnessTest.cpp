// Lowered() checks that what it makes is valid IR.

#include "Harness.h"
#include "analyzer/effects/IndexFlow.h"
#include "analyzer/effects/Table.h"

#include <gtest/gtest.h>
#include <llvm/IR/Verifier.h>

#include <random>

namespace kcheck::effects::test {
namespace {

class RandomPtx {
public:
  explicit RandomPtx(unsigned seed) : random(seed) {
    for (auto family : {integerRows(), bitRows(), floatRows(), moveRows(), memoryRows(),
                        matrixRows(), syncRows()})
      for (const Row &row : family)
        names.push_back(row.name.str());
    names.insert(names.end(), 12, "cvt");
    names.insert(names.end(), {"mov", "mov", "ld", "st", "atom", "exit"});
  }

  std::string program() {
    std::string text = "{.reg .pred p; .reg .b64 d; .reg .f16 h; .reg .b128 q;";
    size_t labelAt = random() % 12;
    for (size_t i = 0; i < 8; ++i)
      text += (i == labelAt ? "again: " : "") + pick({"", "", "@p ", "@!$6 "}) +
              (random() % 12 ? instruction() : "bra again") + ";";
    text += "}";
    if (random() % 8 == 0)
      text[random() % text.size()] = pick({"{", "}", "[", ";", "$", "|", "/", "0", ".", "-"})[0];
    return text;
  }

private:
  std::string pick(const Lines &choices) { return choices[random() % choices.size()]; }

  std::string scalar() {
    return pick({"$0", "$1", "$2", "$3", "$4", "$5",      "$6", "$7", "$8", "p",         "!p",
                 "d",  "h",  "q",  "_",  "s",  "%laneid", "0",  "16", "-1", "0f3f800000"});
  }

  std::string instruction() {
    std::string text = pick(names);
    for (size_t i = random() % 3; i > 0; --i)
      text += "." + pick({"lo",      "hi",
                          "wide",    "cc",
                          "rn",      "rz",
                          "rmi",     "sat",
                          "ftz",     "approx",
                          "relu",    "global",
                          "shared",  "v2",
                          "add",     "cas",
                          "lt",      "and",
                          "to",      "clamp",
                          "sync",    "any",
                          "up",      "acquire",
                          "x1.m8n8", "a.row.m16n16k16",
                          "m64n8k32"});
    for (size_t i = text.starts_with("cvt") || random() % 6 == 0 ? 2 : 1; i > 0; --i)
      text += "." + pick({"pred", "b8", "s8", "u16", "b32", "b32", "s32", "u64", "b64", "b128",
                          "f16", "bf16", "f16x2", "f32", "f32x2", "f64"});
    for (size_t i = 0, count = 1 + random() % 4; i < count; ++i)
      text += (i ? ", " : " ") +
              pick({scalar(), scalar(), scalar(), scalar(), scalar(), "[" + scalar() + "]",
                    "{" + scalar() + "," + scalar() + "}", scalar() + "|p"});
    return text;
  }

  std::mt19937 random;
  Lines names;
};

TEST(Robustness, RandomPtxLowersToValidIr) {
  RandomPtx generator(1 +
                      testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  for (int round = 0; round < 1500 && !HasFailure(); ++round) {
    std::string ptx = generator.program();
    SCOPED_TRACE(ptx);
    Lowered kernel(
        R"(define void @k(ptr %p, ptr addrspace(3) %t, i32 %n, i1 %c, <2 x half> %v) {
      %r = call {i32, ptr, float} asm ")" +
        ptx +
        R"(", "=r,=l,=f,l,r,r,b,r,l"(ptr %p, ptr addrspace(3) %t, i32 %n, i1 %c, <2 x half> %v, i64 7)
      store {i32, ptr, float} %r, ptr %p
      ret void })");
    EXPECT_TRUE(IndexFlow(*kernel.lowered).feeds(*kernel.lowered->getArg(0)) ||
                kernel.text().find("ptr %p, align") == std::string::npos);
    EXPECT_EQ(kernel.text().find(" asm "), std::string::npos);
    EXPECT_EQ(kernel.text().find("nsw"), std::string::npos);
    emitFootprint(kernel.original->front().front());
    EXPECT_FALSE(llvm::verifyFunction(*kernel.original, &llvm::errs()));
  }
}

TEST(Robustness, MalformedTextIsRefused) {
  for (const char *text :
       {"{", "}", "mov.u32 $0, 1", "mov.u32 $2, 1;", "a: a: ", ".reg .b32 x, x;",
        ".reg .b32 x<999999>;", "ld.u8 $0, [[$1]];", "mov.u32 $0, 08;", "/* open",
        "mov.u32 $0, 99999999999999999999;", ".shared .b32 x;", "@;", "mov.b32 {{{$0}}}, 1;"})
    EXPECT_FALSE(ptx::parse(text, 2)) << text;
}

/// Calls every NVVM intrinsic that is not overloaded, with parameters for its arguments.
TEST(Robustness, EveryIntrinsicLowersAndNoneLosesItsPointer) {
  llvm::LLVMContext context;
  llvm::Module module("intrinsics", context);
  for (llvm::Intrinsic::ID id = 1; id < llvm::Intrinsic::num_intrinsics; ++id) {
    llvm::StringRef name = llvm::Intrinsic::getBaseName(id);
    if (!name.starts_with("llvm.nvvm.") || llvm::Intrinsic::isOverloaded(id))
      continue;
    llvm::Function *callee = llvm::Intrinsic::getOrInsertDeclaration(&module, id);
    if (llvm::any_of(callee->args(), [](auto &each) { return each.getType()->isMetadataTy(); }))
      continue;
    auto *caller = llvm::Function::Create(callee->getFunctionType(),
                                          llvm::Function::ExternalLinkage, "", module);
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(context, "", caller));
    llvm::Value *result = builder.CreateCall(
        callee, llvm::SmallVector<llvm::Value *>(llvm::make_pointer_range(caller->args())));
    builder.CreateRet(result->getType()->isVoidTy() ? nullptr : result);

    llvm::Function *lowered = lower(*caller);
    bool acts = false;
    for (llvm::Instruction &instruction : lowered->front()) {
      auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      acts |= !accessesOf(instruction).empty() || (call && classify(*call) == CallKind::Unknown);
    }
    bool takesPointer =
        llvm::any_of(callee->args(), [](auto &each) { return each.getType()->isPointerTy(); });
    bool harmless =
        callee->doesNotAccessMemory() || name.contains("prefetch") || name.contains("fence");
    EXPECT_TRUE(acts || !takesPointer || harmless) << name.str();
    // Parameters are not valid as immediate arguments, so a call that remains cannot be checked.
    EXPECT_TRUE(callee->getNumUses() > 1 || !llvm::verifyFunction(*lowered, &llvm::errs()))
        << name.str();
  }
}

} // namespace
} // namespace kcheck::effects::test
