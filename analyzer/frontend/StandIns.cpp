#include "analyzer/frontend/StandIns.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;

constexpr llvm::StringLiteral runtimeText =
#include "Runtime.inc"
    ;
constexpr llvm::StringLiteral torchText = "#pragma once\n"
#include "Torch.inc"
    ;

constexpr StringRef standInName = "kcheck_torch.h";

/// Only headers whose contents the stand-in has. Any other may define a macro that matters.
constexpr StringRef torchHeaders =
    "torch/extension.h torch/torch.h torch/all.h torch/types.h torch/library.h torch/script.h "
    "torch/python.h torch/cuda.h torch/serialize/tensor.h torch/nn/functional.h "
    "ATen/ATen.h ATen/AccumulateType.h ATen/Context.h ATen/DeviceGuard.h ATen/Dispatch.h "
    "ATen/Functions.h ATen/NativeFunctions.h ATen/OpMathType.h ATen/Tensor.h ATen/TensorUtils.h "
    "ATen/ceil_div.h ATen/core/Tensor.h ATen/core/TensorAccessor.h ATen/cuda/Atomic.cuh "
    "ATen/cuda/CUDAContext.h ATen/cuda/Exceptions.h ATen/cuda/detail/KernelUtils.h "
    "c10/core/ScalarType.h c10/cuda/CUDAException.h c10/cuda/CUDAFunctions.h c10/cuda/CUDAGuard.h "
    "c10/cuda/CUDAStream.h c10/macros/Macros.h c10/util/ArrayRef.h c10/util/BFloat16.h "
    "c10/util/Exception.h c10/util/Half.h c10/util/Optional.h c10/util/irange.h THC/THCAtomics.cuh";

/// These are stood in for only beside PyTorch's.
constexpr StringRef bindingHeaders = "pybind11/pybind11.h pybind11/stl.h";

bool lists(StringRef list, StringRef name) {
  return llvm::is_contained(llvm::split(list, ' '), name);
}

} // namespace

bool isTorchHeader(StringRef name) {
  return name == standInName || lists(torchHeaders, name) || lists(bindingHeaders, name);
}

bool comesWithTorchStandIn(StringRef name) {
  const StringRef includes = torchText.split("\n\n// End of the includes").first;
  return isTorchHeader(name) || includes.contains(("#include <" + name + ">").str());
}

Directive torchStandIn() { return {Directive::Kind::Include, standInName.str()}; }

bool adoptTorchStandIn(std::vector<Directive> &directives,
                       llvm::function_ref<bool(StringRef)> isInstalled) {
  const auto includes = [](auto test) {
    return [=](const Directive &directive) {
      return directive.kind == Directive::Kind::Include && test(directive.name);
    };
  };
  const auto ofTorch =
      llvm::find_if(directives, includes([](StringRef name) { return lists(torchHeaders, name); }));
  if (ofTorch == directives.end() || isInstalled(ofTorch->name))
    return false;
  const auto first = llvm::find_if(directives, includes(isTorchHeader));
  *first = torchStandIn();
  directives.erase(std::remove_if(first + 1, directives.end(), includes(comesWithTorchStandIn)),
                   directives.end());
  return true;
}

void addTorchStandIn(CompileJob &job) {
  std::erase_if(job.memoryFiles, [](const auto &file) {
    return isTorchHeader(StringRef(file.first).substr(builtinFolder.size() + 1));
  });
  job.memoryFiles.emplace_back(builtinPath(standInName), torchText);
  for (const StringRef list : {torchHeaders, bindingHeaders})
    for (const StringRef name : llvm::split(list, ' '))
      job.memoryFiles.emplace_back(builtinPath(name), "#include <kcheck_torch.h>\n");
}

std::string hostPrelude(const std::string &toolkitDeclarations) {
  // At -1, libstdc++ leaves the code of std::string to the program.
  return "#include <bits/c++config.h>\n#undef _GLIBCXX_EXTERN_TEMPLATE\n"
         "#define _GLIBCXX_EXTERN_TEMPLATE -1\n" +
         toolkitDeclarations + runtimeText.str();
}

} // namespace kcheck::frontend
