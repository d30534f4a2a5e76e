#pragma once

#include <llvm/ADT/SetVector.h>

namespace llvm {
class Function;
class LoadInst;
class Value;
} // namespace llvm

/// In PTX an address is an integer. These steps change no value; they only show the rest of kcheck
/// which object an address derives from. Where they cannot tell, it stays an `inttoptr`.
namespace kcheck::frontend::ptx {

/// Rebuilds sums, differences and choices over the address of exactly one pointer as pointers.
/// Says whether an address became a pointer.
bool recoverPointers(llvm::Function &function);

/// The integer arguments and loads that are plainly the base of an address in global or generic
/// memory. Of a sum of two that could both be, it names neither.
llvm::SetVector<llvm::Value *> findBases(llvm::Function &function);

/// Those of them that somewhere get only terms added that are too small to be an address.
llvm::SetVector<llvm::Value *> findCertainBases(llvm::Function &function);

/// Turns steps in bytes through a frame or a struct parameter into indices of elements, by which
/// the preparation follows what a small array holds.
void showElements(llvm::Function &function);

/// Makes a load of 64 bits load a pointer.
void loadAsPointer(llvm::LoadInst &load);

} // namespace kcheck::frontend::ptx
