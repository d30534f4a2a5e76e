#include "analyzer/frontend/SharedLayout.h"

#include "analyzer/frontend/VariableUses.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// A block's own shared memory starts at 0, or behind the kilobyte that the driver keeps.
constexpr uint64_t windowAlignment = 1024;

struct Variable {
  GlobalVariable *global;
  uint64_t bytes, declared;
  VariableUses uses;
  /// Null without debug info.
  const DIGlobalVariable *description = nullptr;
  /// The function that declares it; null at file scope.
  const DISubprogram *owner = nullptr;
  /// The block of that function that declares it, or the function itself; null if it is not known.
  const DILocalScope *scope = nullptr;
  std::optional<uint64_t> offset;
};

bool liesWithin(const DILocalScope *inner, const DILocalScope *outer) {
  while (inner != outer && isa_and_nonnull<DILexicalBlockBase>(inner))
    inner = cast<DILexicalBlockBase>(inner)->getScope();
  return inner == outer;
}

/// Debug info gives a static variable no block. It is the innermost around a use that starts above
/// the declaration.
const DILocalScope *scopeOf(const Variable &variable) {
  const unsigned line = variable.description->getLine();
  const auto around = [&](const DILocalScope *scope) -> const DILocalScope * {
    for (; scope != variable.owner; scope = cast<DILexicalBlockBase>(scope)->getScope())
      if (const auto *block = dyn_cast<DILexicalBlock>(scope); block && block->getLine() <= line)
        return block->getLine() < line ? block : nullptr;
    return scope;
  };
  const DILocalScope *innermost = nullptr;
  for (const User *user : variable.global->users())
    if (const auto *instruction = dyn_cast<Instruction>(user))
      for (const DILocation *at = instruction->getDebugLoc(); at; at = at->getInlinedAt())
        if (at->getLine() != 0 && at->getScope()->getSubprogram() == variable.owner)
          if (const DILocalScope *scope = around(at->getScope());
              scope && (!innermost || liesWithin(scope, innermost)))
            innermost = scope;
  return innermost;
}

Variable describe(GlobalVariable &global, const Function &kernel) {
  Variable variable{&global, bytesOf(global), declaredAlignment(global), usesOf(global, kernel)};
  SmallVector<DIGlobalVariableExpression *, 1> descriptions;
  global.getDebugInfo(descriptions);
  if (descriptions.empty())
    return variable;
  variable.description = descriptions.front()->getVariable();
  if (const auto *scope = dyn_cast_or_null<DILocalScope>(variable.description->getScope())) {
    variable.owner = scope->getSubprogram();
    variable.scope = scopeOf(variable);
  }
  return variable;
}

class Planner {
public:
  Planner(const Kernel &kernel, const Surroundings &surroundings)
      : kernel(kernel), surroundings(surroundings) {
    for (GlobalVariable &global : kernel.module->globals()) {
      if (global.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED)
        continue;
      if (isDynamicShared(global))
        dynamic.push_back(&global);
      else
        fixed.push_back(describe(global, *kernel.function));
    }
    for (const Surroundings::SharedVariable &variable : surroundings.sharedVariables)
      if (!kernel.module->getNamedGlobal(variable.symbol) &&
          (!variable.kernel || isOwn(*variable.kernel)))
        unused.push_back(&variable);
  }

  SharedLayout run() {
    predictOffsets();
    SharedLayout layout;
    for (const Variable &variable : fixed) {
      const uint64_t alignment = std::max(variable.declared, alignmentBefore(&variable));
      layout.variables.push_back(
          {variable.global, {variable.declared, alignment, variable.offset}});
      if (isKept(variable))
        layout.staticBytes.least += variable.bytes;
      if (!isDropped(variable))
        layout.staticBytes.most += variable.bytes + mostPaddingBefore(variable);
    }
    for (const Surroundings::SharedVariable *variable : unused)
      layout.staticBytes.most += alignTo(variable->bytes, variable->alignment);
    const std::optional<uint64_t> end = endBefore(nullptr);
    if (end)
      layout.staticBytes = {*end, *end};

    // ptxas gives dynamic shared memory at least this.
    uint64_t promised = dynamic.empty() ? 1 : widestAccess;
    for (const GlobalVariable *global : dynamic)
      promised = std::max(promised, declaredAlignment(*global));
    for (GlobalVariable *global : dynamic)
      layout.variables.push_back({global,
                                  {promised, std::max(promised, alignmentBefore(nullptr)),
                                   end ? std::optional(alignTo(*end, promised)) : std::nullopt}});
    layout.staticBytes = {
        alignTo(layout.staticBytes.least, promised),
        alignTo(layout.staticBytes.most, std::max(promised, surroundings.dynamicAlignment))};
    return layout;
  }

private:
  /// A kernel's copy has a description of its own.
  bool isOwn(const DISubprogram &description) const {
    const DISubprogram *own = kernel.function->getSubprogram();
    return own && own->getName() == description.getName() &&
           own->getLine() == description.getLine();
  }

  /// Otherwise they are sorted by alignment and size.
  bool keepsOrder() const { return surroundings.isOptimised && !surroundings.isLinked; }
  /// LLVM IR is taken as it will be compiled, and so is source that is not optimised.
  bool isFinal() const { return !kernel.fromSource || !surroundings.isOptimised; }
  bool isKept(const Variable &variable) const { return isFinal() || variable.uses.staysWhole; }
  bool isDropped(const Variable &variable) const {
    return !isFinal() && !surroundings.isLinked && variable.uses.isOnlyWritten;
  }

  /// A function's variables are emitted in the order of the source, outer scopes first.
  bool surelyPrecedes(const Variable &first, const Variable &second) const {
    if (!keepsOrder() || !kernel.fromSource || !first.scope || first.owner != second.owner)
      return false;
    if (&first < &second)
      return first.scope == first.owner || first.scope == second.scope ||
             (second.scope && !liesWithin(first.scope, second.scope));
    return second.scope && second.scope != first.scope && liesWithin(second.scope, first.scope);
  }

  /// Variables that several kernels use go last, and those of namespaces and of static, inline and
  /// template functions may. The rest follow the source.
  bool precedes(const Variable &first, const Variable &second) const {
    if (surelyPrecedes(first, second))
      return true;
    if (!keepsOrder() || !surroundings.hasOneKernel)
      return false;
    if (!kernel.fromSource)
      return &first < &second &&
             first.global->hasLocalLinkage() == second.global->hasLocalLinkage();
    if (!first.description || !second.description || (first.owner && first.owner == second.owner) ||
        first.description->getFile() != second.description->getFile())
      return false;
    const bool isPlain =
        first.owner ? is_contained(surroundings.plainFunctions, first.owner)
                    : isa_and_nonnull<DICompileUnit, DIFile>(first.description->getScope());
    return isPlain &&
           (first.description->getLine() < second.description->getLine() ||
            (!first.owner && !second.owner &&
             first.description->getLine() == second.description->getLine() && &first < &second));
  }

  /// What divides the end of all that may lie before a variable, or (null) before dynamic shared
  /// memory, whichever of them the optimiser keeps.
  uint64_t alignmentBefore(const Variable *variable) const {
    uint64_t alignment = windowAlignment;
    for (const Surroundings::SharedVariable *other : unused)
      alignment = MinAlign(alignment, other->bytes);
    for (const Variable &other : fixed) {
      // The linker gives a variable one place for all the kernels that use it.
      if (!keepsOrder() && !surroundings.hasOneKernel &&
          other.owner != kernel.function->getSubprogram())
        return 1;
      if (&other == variable || (variable && surelyPrecedes(*variable, other)))
        continue;
      alignment = MinAlign(alignment, isFinal() || other.uses.isIndexedAtRunTime
                                          ? other.bytes
                                          : smallestPart(other.global->getValueType()));
    }
    return alignment;
  }

  uint64_t smallestPart(Type *type) const {
    uint64_t bytes = kernel.module->getDataLayout().getTypeAllocSize(type);
    for (Type *part : type->subtypes())
      bytes = MinAlign(bytes, smallestPart(part));
    return bytes;
  }

  uint64_t greatestAlignment(const Variable &variable) const {
    return std::max(variable.declared, isFinal() ? 1 : variable.uses.mayBeRaisedTo);
  }

  uint64_t mostPaddingBefore(const Variable &variable) const {
    const uint64_t alignment = greatestAlignment(variable);
    return alignment - std::min(alignment, alignmentBefore(&variable));
  }

  /// Where all that lies before a variable, or (null) before dynamic shared memory, ends.
  std::optional<uint64_t> endBefore(const Variable *variable) const {
    if (!unused.empty())
      return std::nullopt;
    uint64_t end = 0;
    for (const Variable &other : fixed) {
      if (&other == variable || isDropped(other) || (variable && precedes(*variable, other)))
        continue;
      if (!other.offset || (variable && !precedes(other, *variable)))
        return std::nullopt;
      end = std::max(end, *other.offset + other.bytes);
    }
    return end;
  }

  void predictOffsets() {
    for (bool changed = true; std::exchange(changed, false);) {
      for (Variable &variable : fixed) {
        const std::optional<uint64_t> end =
            variable.offset || !isKept(variable) ? std::nullopt : endBefore(&variable);
        if (end && alignTo(*end, variable.declared) % greatestAlignment(variable) == 0) {
          variable.offset = alignTo(*end, variable.declared);
          changed = true;
        }
      }
    }
  }

  const Kernel &kernel;
  const Surroundings &surroundings;
  /// In the module's order, which within a function is that of the source.
  std::vector<Variable> fixed;
  std::vector<GlobalVariable *> dynamic;
  /// Gone from the kernel here, but perhaps not from a debug build.
  std::vector<const Surroundings::SharedVariable *> unused;
};

} // namespace

uint64_t declaredAlignment(const GlobalVariable &global) {
  return global.getPointerAlignment(global.getDataLayout()).value();
}

uint64_t bytesOf(const GlobalVariable &global) {
  Type *type = global.getValueType();
  return type->isSized() ? global.getDataLayout().getTypeAllocSize(type).getFixedValue() : 0;
}

SharedLayout layOutShared(const Kernel &kernel, const Surroundings &surroundings) {
  return Planner(kernel, surroundings).run();
}

} // namespace kcheck::frontend
