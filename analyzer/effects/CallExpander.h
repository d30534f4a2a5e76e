#pragma once

#include "analyzer/effects/Emitter.h"
#include "analyzer/effects/Ptx.h"

#include <llvm/ADT/StringMap.h>

namespace kcheck::effects {

/// The values that stand for a call's result: none, one, or one for each field of a struct.
using Results = llvm::SmallVector<llvm::Value *, 4>;

/// Spells calls out. Each distinct piece of PTX is parsed once.
class CallExpander {
public:
  explicit CallExpander(Emitter &ir) : ir(ir) {}

  /// Emits the meaning of a call in front of it. Returns nothing if the call stands for itself.
  std::optional<Results> expand(llvm::CallInst &call);

private:
  Results expandAssembly(llvm::CallInst &call);
  /// `tiedTo` holds, for each argument, the result whose register it shares.
  std::optional<Results> expandPtx(llvm::CallInst &call, llvm::StringRef text,
                                   llvm::ArrayRef<std::optional<unsigned>> tiedTo = {});

  Emitter &ir;
  llvm::StringMap<std::optional<ptx::Program>> programs;
};

/// The calls that no PTX instruction stands for: printf, masked accesses, most of libdevice.
std::optional<Results> expandLibraryCall(Emitter &ir, llvm::CallInst &call, llvm::StringRef name);

llvm::SmallVector<llvm::Type *, 4> resultTypes(const llvm::CallInst &call);
Results opaqueResults(Emitter &ir, llvm::CallInst &call);

} // namespace kcheck::effects
