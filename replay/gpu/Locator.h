#pragma once

#include "replay/instrument/Lanes.h"
#include "replay/instrument/Objects.h"

namespace kcheck::replay::gpu {

/// Where a pointer stands, as values of the kernel: an i32 and three i64.
struct Location {
  llvm::Value *object, *offset, *objectBytes;
  /// Its low bits are those of the address.
  llvm::Value *alignedLike;
};

/// Whether a variable's address goes anywhere but, through offsets and casts, into accesses.
bool escapes(const llvm::Value &variable);

/// Once all checks are in: moves each shared variable as far off its boundary as ptxas would put it
/// in the original kernel.
void shiftVariables(llvm::Module &module);

/// Emits the code that measures pointers against their objects.
class Locator {
public:
  /// `bounds` are the parameters of the instrumented kernel that hold cuda::Bounds.
  Locator(const instrument::Objects &objects, const launch::Signature &signature,
          const llvm::DataLayout &layout, llvm::ArrayRef<llvm::Value *> bounds);

  /// `object` is the pointer's shadow. Nothing if the pointer derives from no known object.
  std::optional<Location> locate(instrument::Builder &builder, llvm::Value *pointer,
                                 llvm::Value *object, uint64_t alignment);

  /// For a pointer that is only known to derive from one of these objects. The first takes the
  /// blame if it lies in none.
  std::optional<Location> locateByAddress(instrument::Builder &builder, llvm::Value *pointer,
                                          llvm::ArrayRef<unsigned> among, uint64_t alignment);

  /// The offset of a pointer that derives from this variable.
  llvm::Value *offsetIn(instrument::Builder &builder, llvm::Value *pointer, llvm::Value *variable);

private:
  struct Extent {
    llvm::Value *start, *bytes;
  };

  llvm::Value *variableOf(unsigned object) const;
  llvm::Value *bytesOf(instrument::Builder &builder, llvm::Value *variable) const;
  Extent extentOf(instrument::Builder &builder, unsigned object) const;
  Location locateIn(instrument::Builder &builder, llvm::Value *pointer, unsigned object,
                    uint64_t alignment);
  Location locateAmong(instrument::Builder &builder, llvm::Value *pointer, llvm::Value *object);

  const instrument::Objects &objects;
  const llvm::DataLayout &layout;
  llvm::DenseMap<unsigned, Extent> arguments;
  /// The objects that a pointer chosen at run time can derive from, and the shared ones.
  std::vector<unsigned> candidates, shared;
};

} // namespace kcheck::replay::gpu
