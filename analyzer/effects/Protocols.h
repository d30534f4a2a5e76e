#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

/// The parts of a lowered kernel through which its warps and blocks work together.
namespace kcheck::effects {

/// Whether it is the write of `tensormap.cp_fenceproxy`. Its datum is the read.
bool publishesMap(const llvm::Instruction &instruction);
/// Of `tensormap.replace`: "global_dim" and the like. Its data are the value and the axis.
std::optional<std::string> mapFieldSetBy(const llvm::Instruction &instruction);
/// Notes the writes from which the map of a copy's access to its tensor has been read.
void linkToMakers(llvm::Instruction &copy, const std::vector<llvm::Instruction *> &makers);
/// Those writes, each by the name that makerName() gives it. Empty for any other instruction.
std::vector<const void *> makersOf(const llvm::Instruction &copy);
const void *makerName(const llvm::Instruction &write);

/// `elect.sync`, which yields the lane that it has chosen and whether that is the thread's own.
bool isElection(const llvm::Instruction &instruction);

/// Whether a call of CallKind::Ordering stands for an access to Blackwell's tensor memory.
bool usesTensorMemory(const llvm::Instruction &instruction);

/// A shared address is this times its block's rank in the cluster, plus an offset.
inline constexpr int64_t bytesPerRank = 1 << 24, mostRanks = 16;

/// Whether the thread itself, and no copy engine or mbarrier, accesses memory through `mapa`.
bool isRemoteAccess(const llvm::Instruction &instruction);
bool arrivesAtCluster(const llvm::Instruction &instruction);
/// A step of lowering. The result of `mapa` stands for the same place in the thread's own block,
/// which has the same bounds. This turns the accesses through it into ones whose data is not
/// modelled and that mayReachOtherBlocks(), and hides the address from what could tell them apart.
void separateRemoteAccesses(llvm::Function &lowered);

/// Whether threads of other warps may meet this barrier at another instruction.
bool isSpecialised(const llvm::Instruction &barrier);
/// A step of lowering. If a branch on the thread's index leads to barriers on both sides, it says
/// so of all that are not aligned. Nothing takes those to cut the kernel into intervals.
void markSpecialisedBarriers(llvm::Function &lowered);

} // namespace kcheck::effects
