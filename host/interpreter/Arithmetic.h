#pragma once

#include "host/interpreter/Paths.h"

#include <llvm/IR/InstrTypes.h>

/// What the host's processor computes. A result that cannot be described is unknown, and a question
/// about a symbolic operand narrows the path.
namespace kcheck::host {

/// The width of an integer or a pointer; 0 for other types and for more than 64 bits.
unsigned widthOf(const llvm::Type *type);

/// Throws Stuck for a division by zero.
Value integerOperation(Paths &paths, llvm::Instruction::BinaryOps code, const Value &a,
                       const Value &b, unsigned width);
/// Whether a signed sum, difference or product is known not to fit.
bool overflows(Paths &paths, llvm::Instruction::BinaryOps code, const Value &a, const Value &b,
               unsigned width);
Value compareIntegers(Paths &paths, llvm::CmpInst::Predicate predicate, const Value &a,
                      const Value &b, unsigned width);
Value resize(Paths &paths, const Value &value, unsigned from, unsigned to, bool isSigned);
/// An address and a number of bytes.
Value advanced(Paths &paths, const Value &address, const Value &bytes);

// FloatArithmetic.cpp

std::optional<double> realOf(const Value &value, const llvm::Type *type);
Value ofReal(double real, const llvm::Type *type);
Value floatOperation(Paths &paths, llvm::Instruction::BinaryOps code, const Value &a,
                     const Value &b, const llvm::Type *type);
Value compareFloats(llvm::CmpInst::Predicate predicate, const Value &a, const Value &b,
                    const llvm::Type *type);
/// From or to a floating-point type.
Value convert(Paths &paths, llvm::Instruction::CastOps code, const Value &value,
              const llvm::Type *from, const llvm::Type *to);
/// Whether it is the name of a function of <math.h> on doubles that only computes its result.
bool isMathFunction(llvm::StringRef name);
/// All operands have the result's type.
Value mathFunction(Paths &paths, llvm::StringRef name, llvm::ArrayRef<Value> operands,
                   const llvm::Type *type);

inline Value unknownFrom(const Value &a, const Value &b = {}) {
  return Value::unknown(a.origin ? a.origin : b.origin);
}

} // namespace kcheck::host
