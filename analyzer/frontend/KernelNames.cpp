#include "analyzer/frontend/KernelNames.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;

std::string withoutSpaces(StringRef text) {
  std::string result;
  llvm::copy_if(text, std::back_inserter(result), [](char c) { return !llvm::isSpace(c); });
  return result;
}

/// With its parameters, which tells overloads apart.
std::string declarationOf(const KernelEntry &kernel) {
  const std::string declaration = llvm::demangle(kernel.symbol);
  return declaration.starts_with("void ") ? declaration.substr(5) : declaration;
}

} // namespace

bool isOfLibrary(StringRef name) {
  return name.starts_with("cub::") || name.starts_with("thrust::");
}

KernelNames::KernelNames(const Unit &unit) : unit(&unit) {
  for (const auto [position, kernel] : llvm::enumerate(unit.kernels)) {
    const auto file = [&](Index &index, StringRef name) {
      if (auto &kernels = index[name]; kernels.empty() || kernels.back() != position)
        kernels.push_back(position);
    };
    file(bySymbol, kernel.symbol);
    if (!isOfLibrary(kernel.name))
      file(bySymbol, "");
    const std::string full = withoutSpaces(kernel.name);
    file(byName, full);
    file(byDeclaration, withoutSpaces(declarationOf(kernel)));
    for (const StringRef name : {StringRef(full), StringRef(full).split('<').first})
      for (StringRef ending = name; !ending.empty(); ending = ending.split("::").second)
        file(byEnding, ending);
  }
}

llvm::ArrayRef<unsigned> KernelNames::called(StringRef name) const {
  const auto resolved = unit->resolvedNames.find(name.str());
  const StringRef symbol = resolved == unit->resolvedNames.end() ? name : resolved->second;
  name = name.trim();
  name.consume_front("void ");
  name.consume_front("::");
  const std::string wanted = withoutSpaces(name);
  if (const auto found = bySymbol.find(wanted.empty() ? "" : symbol); found != bySymbol.end())
    return found->second;
  for (const Index *index : {&byName, &byDeclaration, &byEnding})
    if (const auto found = index->find(wanted); found != index->end())
      return found->second;
  return {};
}

std::string KernelNames::distinctName(unsigned kernel) const {
  const KernelEntry &entry = unit->kernels[kernel];
  return byName.at(withoutSpaces(entry.name)).size() > 1 ? declarationOf(entry) : entry.name;
}

} // namespace kcheck::frontend
