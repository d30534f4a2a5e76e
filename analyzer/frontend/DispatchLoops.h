#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Function;
} // namespace llvm

namespace kcheck::frontend {

/// On the stores of the orders. Nothing else may write their bytes: see model/Premises.h.
inline constexpr llvm::StringLiteral ordersMetadata = "kcheck.orders";
/// On a kernel whose loop has been unrolled.
inline constexpr llvm::StringLiteral dispatchesAttribute = "kcheck-dispatches";

/// Triton's specialised warps wait in a loop: each round starts with a barrier, and a switch on a
/// byte of shared memory that the other warps have set for each of them.
///
/// That barrier waits for all threads, so its k-th opening is the k-th for each. If every round
/// passes it equally often, and the other warps pass it a fixed number of times, then it is known
/// which constants they have stored before each round. This gives each round a copy of the loop
/// that branches on the warp's number.
void unrollDispatchLoop(llvm::Function &kernel);

} // namespace kcheck::frontend
