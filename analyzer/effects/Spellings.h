#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace llvm {
class FunctionType;
} // namespace llvm

/// Calls spelt as inline PTX, so that they share its table. The operands are the results (the
/// fields of a struct one by one) and then the arguments.
namespace kcheck::effects {

/// The name has neither "llvm.nvvm." nor the suffixes of overloaded types.
std::optional<std::string> spellIntrinsic(llvm::StringRef name, const llvm::FunctionType &type);

/// The name has no "__nv_".
std::optional<std::string> spellLibdevice(llvm::StringRef name, const llvm::FunctionType &type);

/// "OPCODE $0, $1, ...;" over a result and all arguments.
std::string spellPlainly(llvm::StringRef opcode, const llvm::FunctionType &type);

/// A conversion between PTX types. The rounding is rn, rz, rm or rp.
std::string spellConversion(llvm::StringRef to, llvm::StringRef from, llvm::StringRef rounding,
                            llvm::StringRef modifiers = "");

} // namespace kcheck::effects
