#include "analyzer/frontend/ParameterNames.h"

#include "analyzer/frontend/Dependencies.h"
#include "analyzer/frontend/triton/Triton.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>

namespace kcheck::frontend {
namespace {

/// Of a parameter: the name that it was given here.
constexpr llvm::StringLiteral nameAttribute = "kcheck.name";

std::string compiledName(const llvm::Argument &argument) {
  return argument.hasName() ? argument.getName().str() : std::to_string(argument.getArgNo());
}

std::vector<std::string> chooseNames(const llvm::Function &kernel, const triton::Names &found) {
  std::vector<std::string> names;
  llvm::append_range(names, llvm::map_range(kernel.args(), compiledName));
  llvm::StringSet<> taken(llvm::from_range, names);
  for (const auto [name, better] : llvm::zip(names, found))
    if (!better.empty() && taken.insert(better).second)
      name = better;
  for (const auto [position, name] : llvm::enumerate(names))
    if (llvm::all_of(name, llvm::isDigit))
      for (name = "arg" + std::to_string(position); !taken.insert(name).second;)
        name += '_';
  return names;
}

} // namespace

void restoreNames(Kernel &kernel, const std::string &path, Dependencies &dependencies) {
  llvm::Function &function = *kernel.function;
  const llvm::DISubprogram *scope = function.getSubprogram();
  const bool isTritons = scope && scope->getUnit() && scope->getUnit()->getProducer() == "triton";
  // Debug info may have named it by an absolute path, which would not move with its neighbour.
  if (isTritons && path.starts_with('/') &&
      scope->getFilename().starts_with(path.substr(0, path.rfind('/'))))
    dependencies.noteSpelling();
  if (isTritons)
    triton::correctColumns(function, dependencies);
  const std::vector<std::string> names =
      chooseNames(function, triton::findNames(function, path, isTritons, dependencies));
  for (const auto [argument, name] : llvm::zip_equal(function.args(), names))
    argument.addAttr(llvm::Attribute::get(function.getContext(), nameAttribute, name));
  for (launch::Parameter &leaf : kernel.signature.parameters)
    leaf.name.replace(0, compiledName(*function.getArg(leaf.position)).size(),
                      names[leaf.position]);
}

std::vector<std::string> compiledNames(const Kernel &kernel) {
  std::vector<std::string> names;
  for (const launch::Parameter &leaf : kernel.signature.parameters) {
    const llvm::Attribute given =
        kernel.function->getAttributes().getParamAttr(leaf.position, nameAttribute);
    names.push_back(leaf.name);
    if (given.isValid())
      names.back().replace(0, given.getValueAsString().size(),
                           compiledName(*kernel.function->getArg(leaf.position)));
  }
  return names;
}

} // namespace kcheck::frontend
