#pragma once

#include "analyzer/term/Floats.h"

#include <llvm/ADT/DenseMap.h>

namespace llvm {
class Value;
} // namespace llvm

namespace kcheck::model {

/// Finds the products that a compiler may fuse into a sum, which skips their rounding.
class Fusion {
public:
  struct Product {
    term::Term left, right;

    bool operator==(const Product &) const = default;
  };
  using Products = llvm::SmallVector<Product, 2>;

  /// To be told of each float operation. One on numbers folds at once, but what is a number to the
  /// launch is a variable to the compiler.
  void note(const term::FloatOp &op, llvm::ArrayRef<term::Term> operands, term::Term result);

  /// The products that a term may be the rounded result of.
  Products productsIn(term::Term term, term::FloatFormat format) const;
  /// False if the IR shows that a value is no product, or one that must be rounded.
  static bool mayBeProduct(const llvm::Value &value);

private:
  llvm::DenseMap<std::pair<term::Term, unsigned>, Products> folded;
};

} // namespace kcheck::model
