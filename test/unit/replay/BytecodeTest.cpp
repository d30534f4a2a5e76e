#include "replay/cpu/Bytecode.h"

#include <gtest/gtest.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/SourceMgr.h>

#include <bit>
#include <cmath>

namespace kcheck::replay::cpu {
namespace {

/// Stands in for the machine.
using Shown = std::vector<uint64_t>;

uint64_t show(Machine *machine, uint64_t value) noexcept {
  reinterpret_cast<Shown *>(machine)->push_back(value);
  return 0;
}

/// A body that has %x and %y, and can call @show.
class Snippet {
public:
  explicit Snippet(const std::string &body) {
    llvm::SMDiagnostic error;
    module = llvm::parseAssemblyString(
        "declare i64 @show(ptr, i64)\n"
        "define void @entry(ptr %machine, ptr %slots, i64 %x, i64 %y, i64 %z) {\n" +
            body + "\n}",
        error, context);
    if (!module)
      throw std::invalid_argument(error.getMessage().str() + " in " + body);
    code = translate(*module->getFunction("entry"), {symbol("show", show)});
  }

  Shown interpreted(uint64_t x, uint64_t y) {
    Shown shown;
    const std::array<uint64_t, 2> slots{7, 9};
    interpret(code.value(), fuel, reinterpret_cast<Machine *>(&shown), slots.data(), {x, y, 0});
    return shown;
  }

  /// What LLVM makes of the first value shown. Nothing where it leaves that undefined.
  std::optional<uint64_t> folded(uint64_t x, uint64_t y) {
    llvm::Function &entry = *module->getFunction("entry");
    llvm::Type *word = entry.getArg(2)->getType();
    std::map<llvm::Value *, llvm::Constant *> known{
        {entry.getArg(2), llvm::ConstantInt::get(word, x)},
        {entry.getArg(3), llvm::ConstantInt::get(word, y)}};
    for (llvm::Instruction &instruction : llvm::instructions(entry)) {
      if (instruction.getOperand(0) == entry.getArg(0)) {
        const auto *value = llvm::dyn_cast<llvm::ConstantInt>(known.at(instruction.getOperand(1)));
        return value ? std::optional(value->getZExtValue()) : std::nullopt;
      }
      llvm::SmallVector<llvm::Constant *> operands;
      for (llvm::Value *operand : instruction.operand_values())
        operands.push_back(known.contains(operand) ? known[operand]
                                                   : llvm::cast<llvm::Constant>(operand));
      known[&instruction] =
          llvm::ConstantFoldInstOperands(&instruction, operands, module->getDataLayout());
    }
    return std::nullopt;
  }

  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  std::optional<Bytecode> code;
  int64_t fuel = 1'000'000;
};

/// Each computes %r from %a and %b, all of type {0}.
std::vector<std::string> operations() {
  std::vector<std::string> all{"%n = trunc {0} %a to i1\n%r = sext i1 %n to {0}"};
  for (const std::string name : {"add", "sub", "mul", "udiv", "urem", "sdiv", "srem", "shl", "lshr",
                                 "ashr", "and", "or", "xor"})
    all.push_back("%r = " + name + " {0} %a, %b");
  for (const std::string name :
       {"eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"})
    all.push_back("%c = icmp " + name + " {0} %a, %b\n%r = select i1 %c, {0} 2, {0} 1");
  for (const std::string name : {"smin", "smax", "umin", "umax"})
    all.push_back("%r = call {0} @llvm." + name + ".{0}({0} %a, {0} %b)");
  for (const std::string name : {"sadd", "ssub", "smul", "uadd", "usub", "umul"}) {
    const std::string pair =
        "%p = call {{{0}, i1} @llvm." + name + ".with.overflow.{0}({0} %a, {0} %b)\n";
    all.push_back(pair + "%r = extractvalue {{{0}, i1} %p, 0");
    all.push_back(pair + "%c = extractvalue {{{0}, i1} %p, 1\n%r = zext i1 %c to {0}");
  }
  return all;
}

TEST(Bytecode, ComputesWhatLlvmFolds) {
  for (const unsigned bits : {3, 8, 32, 33, 64})
    for (const std::string &operation : operations())
      for (const char *widening : {"zext", "sext"}) {
        const std::string body =
            "%a = {1} i64 %x to {0}\n%b = {1} i64 %y to {0}\n" + operation +
            "\n%w = {2} {0} %r to i64\ncall i64 @show(ptr %machine, i64 %w)\nret void";
        Snippet snippet(llvm::formatv(body.c_str(), "i" + std::to_string(bits),
                                      bits == 64 ? "bitcast" : "trunc",
                                      bits == 64 ? "bitcast" : widening));
        const uint64_t sign = uint64_t{1} << (bits - 1), root = uint64_t{1} << bits / 2;
        const Shown values{0,        1,    2,        3,     bits - 1, root - 1, root,
                           sign - 1, sign, sign + 1, -root, ~1UL,     ~0UL};
        for (const uint64_t x : values)
          for (const uint64_t y : values)
            if (const std::optional<uint64_t> expected = snippet.folded(x, y))
              ASSERT_EQ(snippet.interpreted(x, y), Shown{*expected})
                  << operation << " in " << bits << " bits, of " << x << " and " << y;
      }
}

TEST(Bytecode, ComputesTheFloatsThatLlvmFolds) {
  std::vector<std::string> all{"%r = fneg {0} %a",
                               "%r = call {0} @llvm.fma({0} %a, {0} %b, {0} -1.0)"};
  for (const std::string name : {"fadd", "fsub", "fmul", "fdiv"})
    all.push_back("%r = " + name + " {0} %a, %b");
  for (const std::string name : {"oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq",
                                 "ugt", "uge", "ult", "ule", "une"})
    all.push_back("%c = fcmp " + name + " {0} %a, %b\n%r = select i1 %c, {0} 2.0, {0} 1.0");
  for (const bool isWide : {false, true})
    for (const std::string &operation : all) {
      // The instrumenter gives every NaN the same bits too.
      const std::string body =
          "%i = {2} i64 %x to {1}\n%j = {2} i64 %y to {1}\n"
          "%a = bitcast {1} %i to {0}\n%b = bitcast {1} %j to {0}\n" +
          operation +
          "\n%nan = fcmp uno {0} %r, %r\n%s = select i1 %nan, {0} 7.0, {0} %r\n"
          "%t = bitcast {0} %s to {1}\n%w = {3} {1} %t to i64\n"
          "call i64 @show(ptr %machine, i64 %w)\nret void";
      Snippet snippet(isWide
                          ? llvm::formatv(body.c_str(), "double", "i64", "bitcast", "bitcast").str()
                          : llvm::formatv(body.c_str(), "float", "i32", "trunc", "zext").str());
      Shown values{1};
      for (const double value : {0.0, -0.0, 0.1, 10.0, -3.0, 3e38, HUGE_VAL, std::nan("")})
        values.push_back(isWide ? std::bit_cast<uint64_t>(value)
                                : std::bit_cast<uint32_t>(float(value)));
      for (const uint64_t x : values)
        for (const uint64_t y : values)
          ASSERT_EQ(snippet.interpreted(x, y), Shown{snippet.folded(x, y).value()}) << body;
    }
}

TEST(Bytecode, SwapsPhisAtOnceAndRunsOutOfFuel) {
  Snippet snippet(R"(start:
    %place = getelementptr i8, ptr %slots, i64 8
    %nine = load i64, ptr %place
    br label %loop
  loop:
    %a = phi i64 [%y, %start], [%b, %loop]
    %b = phi i64 [%nine, %start], [%a, %loop]
    %count = phi i64 [1, %start], [%next, %loop]
    call i64 @show(ptr %machine, i64 %a)
    %next = add i64 %count, 1
    %left = sub i64 %x, %count
    switch i64 %left, label %loop [i64 0, label %end]
  end:
    %base = inttoptr i64 %b to ptr
    %before = getelementptr i8, ptr %base, i32 -2
    %address = ptrtoint ptr %before to i64
    call i64 @show(ptr %machine, i64 %address)
    ret void)");
  EXPECT_EQ(snippet.interpreted(3, 5), (Shown{5, 9, 5, 7}));
  EXPECT_GT(snippet.fuel, 0);
  snippet.interpreted(0, 5);
  EXPECT_LT(snippet.fuel, 0);
}

TEST(Bytecode, LeavesTheRestToTheCompiler) {
  for (const std::string line : {"sitofp i64 %x to float", "zext i64 %x to i128",
                                 "bitcast i64 %x to <2 x i32>", "call i64 @llvm.ctpop.i64(i64 %x)"})
    EXPECT_FALSE(Snippet("%r = " + line + "\nret void").code) << line;
}

} // namespace
} // namespace kcheck::replay::cpu
