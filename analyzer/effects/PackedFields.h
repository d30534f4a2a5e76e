#pragma once

#include <cstdint>

namespace llvm {
class Use;
} // namespace llvm

namespace kcheck::effects {

inline constexpr uint64_t allBits = ~uint64_t{0};

/// Which bits of an operand may bear on the given bits of its instruction's result. It errs towards
/// "may". The answer is none only if no bits are asked for, or if the operand is packed into a word
/// beside them, as data is beside an index.
uint64_t bitsBehind(const llvm::Use &operand, uint64_t ofResult);

} // namespace kcheck::effects
