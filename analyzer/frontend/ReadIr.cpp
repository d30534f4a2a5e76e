#include "analyzer/frontend/ReadIr.h"

#include "analyzer/frontend/Excerpt.h"
#include "analyzer/frontend/JoinedDescriptors.h"
#include "analyzer/frontend/Limits.h"
#include "analyzer/frontend/NewerIr.h"
#include "analyzer/frontend/Prepare.h"
#include "analyzer/frontend/TensorMaps.h"
#include "analyzer/frontend/Vectors.h"
#include "analyzer/launch/TensorMap.h"
#include "analyzer/support/InputError.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/AsmParser/AsmParserContext.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SourceMgr.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;
using launch::Parameter;

/// Shared, constant and local pointers keep the width that the file gives them.
constexpr StringLiteral defaultLayout =
    "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";

bool isBitcodeFile(StringRef contents) {
  return isBitcode(contents.bytes_begin(), contents.bytes_end());
}

void refuseDeepNesting(const std::string &path, StringRef text) {
  unsigned depth = 0;
  bool quoted = false;
  for (const char c : text) {
    if (c == '"' || c == '\n')
      quoted = c == '"' && !quoted;
    else if (!quoted && (c == '(' || c == '[' || c == '{' || c == '<') &&
             ++depth > limits::bracketDepth)
      throw InputError("'" + path + "' nests brackets more than " +
                       std::to_string(limits::bracketDepth) + " deep, which is kcheck's limit");
    else if (!quoted && (c == ')' || c == ']' || c == '}' || c == '>') && depth > 0)
      --depth;
  }
}

std::unique_ptr<Module> parseText(const std::string &path, const std::string &text,
                                  LLVMContext &context, SMDiagnostic &error,
                                  AsmParserContext *places) {
  auto module = std::make_unique<Module>(path, context);
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(text, path), SMLoc());
  // Upgrading debug info would abort on a broken module.
  const bool failed =
      LLParser(text, sources, error, module.get(), nullptr, context, nullptr, places)
          .Run(false, [](StringRef, StringRef layout) {
            return layout.empty() ? std::optional(defaultLayout.str()) : std::nullopt;
          });
  return failed ? nullptr : std::move(module);
}

std::unique_ptr<Module> readText(const std::string &path, std::string text, Unit &unit,
                                 std::optional<AsmParserContext> &places) {
  constexpr unsigned maxRepairs = 32;
  for (unsigned repairs = 0;; ++repairs) {
    unit.context = std::make_shared<LLVMContext>();
    if (places)
      places.emplace();
    SMDiagnostic error;
    if (auto module = parseText(path, text, *unit.context, error, places ? &*places : nullptr))
      return module;
    if (repairs == 0) {
      if (std::string portable = withPortableFloats(text); portable != text) {
        text = std::move(portable);
        continue;
      }
    }
    const char *at = error.getLoc().getPointer();
    if (repairs == maxRepairs || !at || !dropUnknownAttribute(text, at - text.data()))
      throw InputError(
          "'" + path + "' is not LLVM IR that LLVM " LLVM_VERSION_STRING " can read:\n" + path +
          ":" + std::to_string(error.getLineNo()) + ":" + std::to_string(error.getColumnNo() + 1) +
          ": error: " + error.getMessage().str() + "\n" +
          StringRef(excerpt(error.getLineContents(), std::max(0, error.getColumnNo())))
              .rtrim()
              .str());
  }
}

std::unique_ptr<Module> readBitcode(const std::string &path, StringRef contents, Unit &unit) {
  unit.context = std::make_shared<LLVMContext>();
  const auto fail = [&](Error error) {
    return InputError("cannot read the bitcode in '" + path + "': " + toString(std::move(error)) +
                      "; if a newer LLVM wrote it, give its text form (.ll)");
  };
  Expected<std::unique_ptr<Module>> module =
      parseBitcodeFile(MemoryBufferRef(contents, path), *unit.context);
  if (!module)
    throw fail(module.takeError());
  if ((*module)->getDataLayoutStr().empty())
    (*module)->setDataLayout(defaultLayout);
  return std::move(*module);
}

void validate(Module &module, const std::string &path) {
  std::string problems;
  raw_string_ostream out(problems);
  bool brokenDebugInfo = false;
  if (verifyModule(module, &out, &brokenDebugInfo))
    throw InputError("'" + path + "' is not valid LLVM IR: " +
                     StringRef(problems).take_front(600).rtrim().str());
  if (brokenDebugInfo)
    StripDebugInfo(module);
  if (module.getTargetTriple().empty())
    module.setTargetTriple(Triple("nvptx64-nvidia-cuda"));
  if (module.getTargetTriple().getArch() != Triple::nvptx64)
    throw InputError("'" + path + "' is IR for " + module.getTargetTriple().str() +
                     "; kcheck reads IR for nvptx64");
}

void resolveFiles(Module &module, StringRef irPath) {
  SetVector<DIFile *> files;
  for (Function &function : module) {
    if (DISubprogram *scope = function.getSubprogram())
      files.insert(scope->getFile());
    for (Instruction &instruction : instructions(function)) {
      instruction.dropDbgRecords();
      for (const DILocation *frame = instruction.getDebugLoc(); frame;
           frame = frame->getInlinedAt())
        files.insert(frame->getFile());
    }
  }
  files.remove(nullptr);
  for (DIFile *file : files) {
    SmallString<128> named(sys::path::is_absolute(file->getFilename()) ? "" : file->getDirectory());
    sys::path::append(named, file->getFilename());
    file->replaceOperandWith(0, MDString::get(module.getContext(), resolvedPath(named, irPath)));
  }
}

/// Gives code without debug info the places of its instructions in the IR file.
void locateInText(Module &module, StringRef path, const AsmParserContext &places) {
  DIBuilder builder(module);
  DIFile *file = builder.createFile(path, "");
  builder.createCompileUnit(DISourceLanguageName(dwarf::DW_LANG_C), file, "", false, "", 0, "",
                            DICompileUnit::LineTablesOnly);
  DISubroutineType *type = builder.createSubroutineType(builder.getOrCreateTypeArray({}));
  for (Function &function : module) {
    if (function.isDeclaration() || function.getSubprogram())
      continue;
    const std::optional<FileLocRange> header = places.getFunctionLocation(&function);
    const unsigned line = header ? header->Start.Line + 1 : 0;
    DISubprogram *scope =
        builder.createFunction(file, function.getName(), "", file, line, type, line,
                               DINode::FlagZero, DISubprogram::SPFlagDefinition);
    function.setSubprogram(scope);
    for (Instruction &instruction : instructions(function)) {
      const std::optional<FileLocRange> place = places.getInstructionLocation(&instruction);
      instruction.setDebugLoc(DILocation::get(module.getContext(),
                                              place ? place->Start.Line + 1 : 0,
                                              place ? place->Start.Col + 1 : 0, scope));
    }
  }
  builder.finalize();
  if (!module.getModuleFlag("Debug Info Version"))
    module.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
}

/// libdevice asks the compiler about its settings through calls.
void resolveReflection(Unit &unit, StringRef arch) {
  const Module &module = *unit.module;
  unsigned version = 0;
  if (arch.drop_until(isDigit).take_while(isDigit).getAsInteger(10, version))
    version = 0;
  const auto *flush =
      mdconst::dyn_extract_or_null<ConstantInt>(module.getModuleFlag("nvvm-reflect-ftz"));
  for (const StringRef name : {"__nvvm_reflect", "llvm.nvvm.reflect"}) {
    Function *reflect = module.getFunction(name);
    if (!reflect)
      continue;
    for (User *user : make_early_inc_range(reflect->users())) {
      auto *call = dyn_cast<CallInst>(user);
      StringRef question;
      if (!call || call->arg_size() != 1 || !call->getType()->isIntegerTy(32) ||
          !getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(), question))
        continue;
      unit.reflectsArchitecture |= question == "__CUDA_ARCH";
      const bool flushes = question == "__CUDA_FTZ" && flush && !flush->isZero();
      call->replaceAllUsesWith(
          ConstantInt::get(call->getType(), question == "__CUDA_ARCH" ? version * 10 : flushes));
      call->eraseFromParent();
    }
  }
}

void addLeaves(const DataLayout &layout, Type *type, Parameter leaf, launch::Signature &signature) {
  const auto addMember = [&](Type *member, const std::string &suffix, uint64_t offset) {
    addLeaves(layout, member,
              {.name = leaf.name + suffix,
               .position = leaf.position,
               .byteOffset = leaf.byteOffset + offset},
              signature);
  };
  if (auto *record = dyn_cast<StructType>(type)) {
    for (const auto [index, member] : enumerate(record->elements()))
      addMember(member, "." + std::to_string(index),
                layout.getStructLayout(record)->getElementOffset(index));
  } else if (auto *array = dyn_cast<ArrayType>(type)) {
    constexpr uint64_t descriptorBytes = 64;
    Type *element = array->getElementType();
    if (layout.getTypeAllocSize(array) > limits::parameterArrayLeaves * 8 ||
        array->getNumElements() > limits::parameterArrayLeaves ||
        (element->isIntegerTy(8) && array->getNumElements() >= descriptorBytes))
      return;
    for (uint64_t i = 0; i < array->getNumElements(); ++i)
      addMember(element, "[" + std::to_string(i) + "]", i * layout.getTypeAllocSize(element));
  } else if (type->isIntOrPtrTy() || type->isFloatingPointTy()) {
    leaf.kind = type->isPointerTy()   ? Parameter::Kind::Pointer
                : type->isIntegerTy() ? Parameter::Kind::Integer
                                      : Parameter::Kind::Float;
    leaf.bits = layout.getTypeSizeInBits(type);
    signature.parameters.push_back(std::move(leaf));
  }
}

KernelEntry describe(const Function &function) {
  KernelEntry kernel{function.getName().str(), nameOfSymbol(function.getName().str())};
  const DataLayout &layout = function.getDataLayout();
  for (const Argument &argument : function.args()) {
    Type *type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    kernel.signature.parameterBytes.push_back(
        type->isSized() ? layout.getTypeAllocSize(type).getKnownMinValue() : 0);
    const Parameter whole{.name = argument.hasName() ? argument.getName().str()
                                                     : std::to_string(argument.getArgNo()),
                          .position = argument.getArgNo()};
    if (isTensorMap(argument))
      append_range(kernel.signature.parameters, launch::tensor_map::leavesOf(whole));
    else if (argument.hasByValAttr() || !type->isAggregateType())
      addLeaves(layout, type, whole, kernel.signature);
  }
  return kernel;
}

bool lacksDebugInfo(const Module &module) {
  return any_of(module, [](const Function &function) {
    return !function.isDeclaration() && !function.getSubprogram();
  });
}

} // namespace

std::string resolvedPath(StringRef named, StringRef inputPath) {
  const bool absolute = sys::path::is_absolute(named);
  SmallString<128> beside(sys::path::parent_path(inputPath));
  sys::path::append(beside, absolute ? sys::path::filename(named) : named);
  sys::path::remove_dots(beside);
  return (absolute && (sys::fs::exists(named) || !sys::fs::exists(beside)) ? named : beside.str())
      .str();
}

std::string nameOfSymbol(const std::string &symbol) {
  ItaniumPartialDemangler demangler;
  if (!demangler.partialDemangle(symbol.c_str()))
    if (const std::unique_ptr<char, decltype(&std::free)> name{
            demangler.getFunctionName(nullptr, nullptr), std::free})
      return name.get();
  return symbol;
}

std::vector<launch::Variable> variablesOf(const Module &module) {
  std::vector<launch::Variable> variables;
  for (const GlobalVariable &global : module.globals()) {
    launch::Variable variable{.name = demangle(global.getName()), .symbol = global.getName().str()};
    Type *type = global.getValueType();
    for (; type->isArrayTy(); type = type->getArrayElementType())
      variable.axes.emplace_back(
          type->getArrayNumElements(),
          module.getDataLayout().getTypeAllocSize(type->getArrayElementType()));
    const unsigned bits = type->getScalarSizeInBits();
    if (isTrueConstant(global) || global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED ||
        !(type->isIntegerTy() || type->isFloatingPointTy()) ||
        !is_contained({8U, 16U, 32U, 64U}, bits))
      continue;
    variable.element = launch::parseDtype((type->isIntegerTy()  ? "i"
                                           : type->isBFloatTy() ? "bf"
                                                                : "f") +
                                          std::to_string(bits));
    variables.push_back(std::move(variable));
  }
  return variables;
}

Unit readIr(const Source &source, const std::string &contents) {
  Unit unit{.fromSource = false, .inputFiles = {source.path}};
  std::optional<AsmParserContext> places;
  if (isBitcodeFile(contents)) {
    unit.module = readBitcode(source.path, contents, unit);
  } else {
    refuseDeepNesting(source.path, contents);
    // Recording places takes time, and Triton's IR brings better ones.
    if (!StringRef(contents).contains("!DISubprogram("))
      places.emplace();
    unit.module = readText(source.path, contents, unit, places);
  }
  Module &module = *unit.module;
  validate(module, source.path);
  resolveFiles(module, source.path);
  if (lacksDebugInfo(module))
    locateInText(module, source.path, places ? *places : places.emplace());
  resolveReflection(unit, source.arch);
  for (Function &function : module) {
    if (!function.isDeclaration() && function.getCallingConv() == CallingConv::PTX_Kernel)
      unit.kernels.push_back(describe(function));
    unfoldAcrossLanes(function);
    rebuildJoinedDescriptors(function);
    for (Instruction &instruction : instructions(function)) {
      // A file must not speak in the voice of the preparation.
      instruction.setMetadata(parameterMetadata, nullptr);
      instruction.setMetadata(tensorMapMetadata, nullptr);
      if (isa<AllocaInst, PHINode>(instruction) && instruction.hasName())
        instruction.setName(instruction.getName().str() + nameEnd);
    }
  }
  unit.variables = variablesOf(module);
  return unit;
}

} // namespace kcheck::frontend
