#pragma once

#include "verify/Trace.h"

namespace kcheck::verify {

/// The operands that a repair of an address might change, found along the sums that make it.
struct AddressParts {
  /// Adds those of one more address. The trace has the terms.
  void add(const Trace &trace, const llvm::Value &pointer, Term one);

  struct Part {
    /// An operand that is the same for all threads, and its value. For a shift, that is the factor.
    const llvm::Use *operand = nullptr;
    Term value;
    /// The bytes that each unit of the instruction's result adds to the address.
    Term scale;

    const llvm::Instruction &instruction() const;
    /// Whether it is what a loop adds to a pointer or an index in each round.
    bool isAdvance() const;
  };
  /// Factors and advances; other summands; and the limits of remainders, minima and bit masks.
  std::vector<Part> strides, offsets, bounds;
  /// The instructions `a ^ b`, with either operand.
  std::vector<Part> swizzles;

private:
  void descend(const Trace &trace, const llvm::Value &value, Term scale);
  void descendSummand(const Trace &trace, const llvm::Use &operand, Term scale);
  void descendProduct(const Trace &trace, const llvm::Instruction &product, Term scale);

  llvm::DenseSet<const llvm::Value *> visited;
};

} // namespace kcheck::verify
