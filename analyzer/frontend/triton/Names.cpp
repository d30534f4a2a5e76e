#include "analyzer/frontend/Dependencies.h"
#include "analyzer/frontend/Limits.h"
#include "analyzer/frontend/triton/Triton.h"
#include "analyzer/support/Files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

namespace kcheck::frontend::triton {
namespace {

using namespace llvm;

constexpr std::array scratchNames{"global_scratch", "profile_scratch"};

/// The items of a list, given what follows its opening bracket.
std::vector<StringRef> itemsOf(StringRef list) {
  std::vector<StringRef> items;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < list.size() && depth >= 0; ++i) {
    if (list[i] == '"')
      i = std::min(list.find('"', i + 1), list.size() - 1);
    depth += int(StringRef("([{<").contains(list[i])) - int(StringRef(")]}>").contains(list[i]));
    if (depth < 0 || (depth == 0 && list[i] == ',')) {
      items.push_back(list.slice(start, i).trim());
      start = i + 1;
    }
  }
  llvm::erase(items, "");
  return items;
}

bool hasType(const Argument &argument, StringRef type) {
  if (argument.hasByValAttr())
    return type.starts_with("!tt.tensordesc");
  if (argument.getType()->isPointerTy())
    return type.starts_with("!tt.ptr");
  // PTX passes a bool as a byte, and a float as bits.
  unsigned bits = 0;
  return !type.starts_with("!") &&
         !type.drop_until(isDigit).take_while(isDigit).getAsInteger(10, bits) &&
         divideCeil(bits, 8) == divideCeil(argument.getType()->getScalarSizeInBits(), 8);
}

/// "t[2][0]" for "t.2.0", and "d.strides[0]" for the "d.stride.0" of a descriptor.
std::string asPython(StringRef name, const std::vector<StringRef> &all) {
  std::string result;
  for (const StringRef part : split(name, '.')) {
    const bool isOfDescriptor =
        part == "stride" &&
        is_contained(all, name.take_front(part.data() - name.data()).rtrim('.'));
    result += result.empty()          ? part.str()
              : all_of(part, isDigit) ? "[" + part.str() + "]"
              : isOfDescriptor        ? ".strides"
                                      : "." + part.str();
  }
  return result;
}

} // namespace

std::string readNeighbour(const std::string &path, Dependencies &dependencies) {
  uint64_t bytes = 0;
  if (!dependencies.exists(path) || !sys::fs::is_regular_file(path) ||
      sys::fs::file_size(path, bytes) || bytes > limits::fileBytes)
    return "";
  const auto buffer = MemoryBuffer::getFile(path);
  return buffer ? decodeText((*buffer)->getBuffer().str()) : "";
}

unsigned mostScratchPointers(const Function &kernel) {
  unsigned count = 0;
  for (const Argument &argument : reverse(kernel.args())) {
    if (count == scratchNames.size() || !argument.getType()->isPointerTy() ||
        argument.hasByValAttr())
      break;
    ++count;
  }
  return count;
}

Names namesInMlir(const Function &kernel, StringRef mlir) {
  const StringRef list = mlir.split("tt.func public @" + kernel.getName().str() + "(").second;
  const std::vector<StringRef> items = itemsOf(list);
  if (items.size() > kernel.arg_size() ||
      items.size() + mostScratchPointers(kernel) < kernel.arg_size())
    return {};
  const Regex named(R"x( loc\("([A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z0-9_]+)*)"\()x");
  std::vector<StringRef> stated;
  for (const auto [item, argument] : zip_first(items, kernel.args())) {
    if (!hasType(argument, item.split(':').second.ltrim()))
      return {};
    SmallVector<StringRef> match;
    stated.push_back(named.match(item, &match) ? match[1] : "");
  }
  Names names;
  // Triton 3.6 gives all parts of a tuple its name, and does not say which it dropped.
  for (const StringRef name : stated)
    names.push_back(count(stated, name) == 1 ? asPython(name, stated) : "");
  return names;
}

Names findNames(const Function &kernel, StringRef inputPath, bool isTritons,
                Dependencies &dependencies) {
  Names names;
  for (const char *extension : {"ttgir", "ttir"}) {
    SmallString<128> path(inputPath);
    sys::path::replace_extension(path, extension);
    if (names.empty())
      names = namesInMlir(kernel, readNeighbour(path.str().str(), dependencies));
  }
  if (const DISubprogram *scope = kernel.getSubprogram(); names.empty() && isTritons && scope)
    names = namesInPython(kernel, readNeighbour(scope->getFilename().str(), dependencies),
                          scope->getLine());
  if (!names.empty())
    append_range(names, ArrayRef(scratchNames).take_front(kernel.arg_size() - names.size()));
  return names;
}

} // namespace kcheck::frontend::triton
