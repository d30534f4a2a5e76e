#pragma once

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace kcheck::replay::cpu {

/// Compilers differ in what they fuse, and in converting a float that its integer cannot hold.
/// Whether such a choice can decide an access of a lowered kernel.
bool hasFloatChoices(const llvm::Function &lowered);
/// Makes a copy of a lowered kernel take nvcc's usual choices, which its IR does not spell.
void takeOtherFloatChoices(llvm::Function &copy);

/// Gives the result of float arithmetic the GPU's NaN in place of the CPU's.
void pinNan(llvm::Instruction &instruction);

} // namespace kcheck::replay::cpu
