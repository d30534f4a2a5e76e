#include "analyzer/frontend/Kernel.h"

#include "analyzer/frontend/Prepare.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// The innermost frame of an instruction that is the user's. In compiled CUDA all frames are;
/// elsewhere, those in the kernel's own file.
const DILocation *userFrame(const Instruction &instruction) {
  const DISubprogram *kernel = instruction.getFunction()->getSubprogram();
  const bool anyFile = !kernel || instruction.getModule()->getNamedMetadata(compiledMetadata);
  for (const DILocation *frame = instruction.getDebugLoc(); frame; frame = frame->getInlinedAt())
    if (frame->getLine() != 0 &&
        (anyFile || !frame->getInlinedAt() || frame->getFilename() == kernel->getFilename()))
      return frame;
  return nullptr;
}

const DILocation *nearestFrame(const Instruction &instruction) {
  for (const Instruction *next = &instruction; next; next = next->getNextNode())
    if (const DILocation *frame = userFrame(*next))
      return frame;
  for (const Instruction *before = &instruction; before; before = before->getPrevNode())
    if (const DILocation *frame = userFrame(*before))
      return frame;
  return nullptr;
}

/// "tile" from the symbol of `ns::kernel<4>(float *)::tile`.
std::string unqualified(StringRef symbol) {
  const std::string name = demangle(symbol.starts_with("_Z") ? symbol.split('.').first : symbol);
  StringRef text = name;
  if (text.ends_with(">"))
    text = text.substr(0, text.find('<'));
  return (text.contains("::") ? text.rsplit("::").second : text).str();
}

SourceLocation locateFunction(const Function &function) {
  if (const DISubprogram *definition = function.getSubprogram())
    return {definition->getFilename().str(), definition->getLine(), 0};
  return {function.getParent()->getModuleIdentifier(), 0, 0};
}

} // namespace

std::optional<unsigned> parameterOf(const launch::Signature &signature, const Value &value) {
  if (const auto *load = dyn_cast<LoadInst>(&value))
    if (const MDNode *mark = load->getMetadata(parameterMetadata))
      return mdconst::extract<ConstantInt>(mark->getOperand(0))->getZExtValue();
  const auto *argument = dyn_cast<Argument>(&value);
  if (!argument || argument->hasByValAttr())
    return std::nullopt;
  for (const auto [index, parameter] : enumerate(signature.parameters))
    if (parameter.position == argument->getArgNo())
      return index;
  return std::nullopt;
}

SourceLocation locate(const Instruction &instruction) {
  if (const DILocation *frame = nearestFrame(instruction))
    return {frame->getFilename().str(), frame->getLine(), frame->getColumn()};
  return locateFunction(*instruction.getFunction());
}

SourceLocation locateKernel(const Kernel &kernel) { return locateFunction(*kernel.function); }

std::string variableName(const Value &value) {
  StringRef name = value.getName();
  if (!isa<GlobalValue>(value))
    return name.contains(nameEnd) ? name.split(nameEnd).first.str() : "";
  // The initialiser of a local array: "__const.kernel.table".
  if (name.consume_front("__const."))
    return name.split('.').second.split('.').first.str();
  return name.starts_with(".") ? "" : unqualified(name);
}

ArrayLayout arrayLayout(const Value &allocaOrGlobal) {
  ArrayLayout result;
  Type *type = nullptr;
  const DataLayout *layout = nullptr;
  if (const auto *local = dyn_cast<AllocaInst>(&allocaOrGlobal)) {
    type = local->getAllocatedType();
    layout = &local->getDataLayout();
    if (const auto *count = dyn_cast<ConstantInt>(local->getArraySize()); count && !count->isOne())
      result.shape.push_back(count->getLimitedValue());
  } else if (const auto *global = dyn_cast<GlobalVariable>(&allocaOrGlobal)) {
    type = global->getValueType();
    layout = &global->getDataLayout();
  } else {
    return result;
  }
  for (; type->isArrayTy(); type = type->getArrayElementType())
    result.shape.push_back(type->getArrayNumElements());
  if (type->isSized())
    result.elementBytes = std::max<uint64_t>(1, layout->getTypeAllocSize(type));
  return result;
}

bool isTrueConstant(const Value &global) {
  const auto *variable = dyn_cast<GlobalVariable>(&global);
  return variable && variable->isConstant() && variable->hasDefinitiveInitializer();
}

} // namespace kcheck::frontend
