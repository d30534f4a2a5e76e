#pragma once

#include "analyzer/effects/FaultKind.h"
#include "analyzer/effects/Space.h"
#include "analyzer/launch/Architecture.h"

#include <llvm/ADT/SmallVector.h>

#include <optional>

namespace llvm {
class Instruction;
class Value;
} // namespace llvm

/// What the hardware asks of an instruction of a lowered kernel, besides bounds and alignment.
namespace kcheck::effects {

/// Where an object lies: in Global, Shared, ConstantBank or Local.
struct Residence {
  Space space = Global;
  bool isReadOnly = false;
};

/// Of an alloca or a global; of a buffer if there is no variable.
Residence residenceOf(const llvm::Value *variable);

/// Whether an address in that space can point to such an object.
bool reaches(Space space, Residence residence);

enum class Permission { Allowed, WrongSpace, ReadOnly };

/// Which objects an access may touch.
struct AccessRule {
  Spaces spaces = Spaces::all();
  /// The generic address of a constant also serves as a global one; a converted one does not.
  bool isGeneric = true;
  bool needsWritable = false;

  Permission permission(Residence residence) const;
};

/// Of one of accessesOf(instruction).
AccessRule ruleOf(const llvm::Instruction &instruction, unsigned access);

/// A condition on the operands of the instruction that follows it.
struct Requirement {
  /// An i1.
  llvm::Value *condition = nullptr;
  /// The integer that it is about; null if its value would tell a reader nothing.
  llvm::Value *operand = nullptr;
  FaultKind kind = FaultKind::InvalidOperand;
  /// Completes "the instruction needs".
  llvm::StringRef need;
};

/// Takes a call of CallKind::Requirement apart.
std::optional<Requirement> requirementOf(const llvm::Instruction &instruction);

inline constexpr unsigned warpgroupSize = 4 * launch::warpSize;

/// All threads of a warp or warpgroup must exist and execute the instruction that follows it.
struct Convergence {
  unsigned threads = 0;
  /// The operands that must be equal in all of them.
  llvm::SmallVector<llvm::Value *, 2> same;
};

/// Takes a call of CallKind::Convergence apart.
std::optional<Convergence> convergenceOf(const llvm::Instruction &instruction);

} // namespace kcheck::effects
