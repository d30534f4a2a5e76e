#pragma once

#include <vector>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace kcheck::replay::cpu {

/// Compilers differ in what they fuse, and in converting a float that its integer cannot hold.
/// Which product of a sum a reading fuses; all but the first also convert as nvcc usually does.
/// The last four put exp, log and their kin at the ends of their errors: all low, all high, or
/// each at the other end than the one before it.
enum class FloatReading { AsWritten, FusesLeft, FusesRight, Low, High, LowFirst, HighFirst };
inline constexpr unsigned floatReadingCount = 7;

/// The readings besides the first that can decide an access of a lowered kernel otherwise.
std::vector<FloatReading> otherFloatReadings(const llvm::Function &lowered);
/// Rewrites a copy of a lowered kernel.
void applyFloatReading(llvm::Function &copy, FloatReading reading);

/// Gives the result of float arithmetic the GPU's NaN in place of the CPU's.
void pinNan(llvm::Instruction &instruction);

} // namespace kcheck::replay::cpu
