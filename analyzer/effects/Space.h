#pragma once

#include <llvm/IR/DerivedTypes.h>

namespace kcheck::effects {

/// NVPTX address spaces.
enum Space : unsigned {
  Generic = 0,
  Global = 1,
  Shared = 3,
  ConstantBank = 4,
  Local = 5,
  SharedCluster = 7
};

class Spaces {
public:
  constexpr Spaces(std::initializer_list<Space> spaces) {
    for (const Space space : spaces)
      mask |= 1U << space;
  }
  static constexpr Spaces all() { return {Global, Shared, ConstantBank, Local}; }
  static constexpr Spaces fromBits(unsigned bits) {
    Spaces spaces({});
    spaces.mask = bits;
    return spaces;
  }

  unsigned bits() const { return mask; }
  bool contains(Space space) const { return (mask >> space & 1) != 0; }
  Spaces operator&(Spaces other) const { return fromBits(mask & other.mask); }

private:
  unsigned mask = 0;
};

/// Of a pointer type, or a vector of them.
inline Space spaceOf(const llvm::Type *pointer) {
  return static_cast<Space>(pointer->getPointerAddressSpace());
}

} // namespace kcheck::effects
