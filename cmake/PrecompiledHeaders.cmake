# Most of a file's compile time goes to parsing LLVM's headers, so the libraries share these.
set(llvm_headers
  <algorithm> <array> <chrono> <functional> <map> <memory> <optional> <random> <ranges> <set> <span>
  <string> <unordered_map> <variant> <vector>
  <llvm/ADT/DenseSet.h> <llvm/ADT/PostOrderIterator.h> <llvm/ADT/SetVector.h>
  <llvm/ADT/StringExtras.h> <llvm/ADT/StringSet.h> <llvm/ADT/StringSwitch.h>
  <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ValueTracking.h> <llvm/IR/Dominators.h>
  <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>
  <llvm/Support/FileSystem.h> <llvm/Support/FormatVariadic.h> <llvm/Support/Path.h>
  <llvm/Transforms/Utils/BasicBlockUtils.h> <llvm/Transforms/Utils/Cloning.h>)
set(clang_headers ${llvm_headers}
  <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/DeclTemplate.h> <clang/AST/ExprCXX.h>
  <clang/Frontend/CompilerInstance.h> <clang/Frontend/FrontendAction.h> <clang/Lex/Preprocessor.h>)

file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
foreach(set llvm clang)
  add_library(kcheck_${set}_headers OBJECT ${PROJECT_BINARY_DIR}/Empty.cpp)
  set_target_properties(kcheck_${set}_headers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(kcheck_${set}_headers PRIVATE kcheck_options kcheck_llvm)
  target_precompile_headers(kcheck_${set}_headers PRIVATE ${${set}_headers})
endforeach()

# kcheck_precompile(TARGET llvm|clang)
function(kcheck_precompile target set)
  target_precompile_headers(${target} REUSE_FROM kcheck_${set}_headers)
endfunction()
