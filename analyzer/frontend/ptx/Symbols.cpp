#include "analyzer/frontend/ptx/Symbols.h"

#include "analyzer/effects/Space.h"
#include "analyzer/frontend/ptx/Limits.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>

using namespace llvm;

namespace kcheck::frontend::ptx {
namespace {

constexpr uint64_t addressBytes = 8;

effects::Space spaceOf(const Variable &variable) {
  return variable.space == Variable::Space::Shared     ? effects::Shared
         : variable.space == Variable::Space::Constant ? effects::ConstantBank
                                                       : effects::Global;
}

/// PTX does not say what is constant. These are the names that compilers give to string literals
/// and to their own tables, which no host code can ask for.
bool isLiteral(const Variable &variable) {
  constexpr StringLiteral prefixes[] = {
      "$str",        "_$_str",         "__unnamed_",      "__const_$_",
      "__cudart_",   "switch_$_table", "__conststring__", "assertMessage_",
      "assertFile_", "assertFunc_",    "printfFormat_",   "printfPrefix_"};
  return !variable.isVisible && !variable.isDeclaration &&
         variable.space != Variable::Space::Shared &&
         any_of(prefixes, [&](StringRef prefix) { return variable.name.starts_with(prefix); });
}

/// Compilers write every array as bytes. Those that the host can fill are taken to hold numbers
/// as wide as their alignment, so that a launch can state them.
Type *elementOf(LLVMContext &context, const Variable &variable, uint64_t bytes) {
  const bool isWidened = variable.space != Variable::Space::Shared && !isLiteral(variable) &&
                         variable.type == ScalarType{ScalarType::Bits, 8} &&
                         variable.alignment <= 8 && bytes % variable.alignment == 0;
  return isWidened                        ? Type::getIntNTy(context, 8 * variable.alignment)
         : variable.type.totalBits() > 64 ? Type::getInt64Ty(context)
                                          : typeOf(context, variable.type);
}

/// Runs of bytes between the addresses.
StructType *typeAroundAddresses(LLVMContext &context, const Initializer &contents, uint64_t bytes) {
  SmallVector<Type *> members;
  uint64_t end = 0;
  for (const Initializer::Address &address : contents.addresses) {
    if (address.at < end || address.at + addressBytes > bytes)
      throw InputError("the address of '" + address.symbol + "' does not fit its initialiser");
    members.append(
        {ArrayType::get(Type::getInt8Ty(context), address.at - end), Type::getInt64Ty(context)});
    end = address.at + addressBytes;
  }
  members.push_back(ArrayType::get(Type::getInt8Ty(context), bytes - end));
  return StructType::get(context, members, /*isPacked=*/true);
}

Constant *constantOf(Type *type, StringRef bytes) {
  if (type->isArrayTy())
    return ConstantDataArray::getRaw(bytes, type->getArrayNumElements(),
                                     type->getArrayElementType());
  return ConstantDataArray::getRaw(bytes, 1, type)->getAggregateElement(0U);
}

void addLaunchBounds(llvm::Function &kernel, const Function &function) {
  constexpr std::pair<StringLiteral, StringLiteral> attributes[] = {
      {"maxntid", "nvvm.maxntid"},
      {"reqntid", "nvvm.reqntid"},
      {"minnctapersm", "nvvm.minctasm"},
      {"maxnreg", "nvvm.maxnreg"},
      {"explicitcluster", "nvvm.cluster_dim"},
      {"reqnctapercluster", "nvvm.cluster_dim"},
      {"maxclusterrank", "nvvm.maxclusterrank"},
      {"blocksareclusters", "nvvm.blocksareclusters"}};
  for (const auto &[directive, attribute] : attributes)
    if (const auto found = function.directives.find(directive); found != function.directives.end())
      kernel.addFnAttr(
          attribute,
          directive == "explicitcluster"
              ? "0,0,0"
              : join(map_range(found->second, [](uint64_t each) { return utostr(each); }), ","));
}

} // namespace

Type *typeOf(LLVMContext &context, ScalarType type) {
  if (type == ScalarType{ScalarType::Float, 32})
    return Type::getFloatTy(context);
  if (type == ScalarType{ScalarType::Float, 64})
    return Type::getDoubleTy(context);
  return Type::getIntNTy(context, type.totalBits());
}

Symbols::Symbols(const File &file, Module &module) : file(file), module(module) {
  // These bear on where the kernel's own variables lie, which follows the order of the file.
  for (const Variable &variable : file.variables)
    if (variable.space != Variable::Space::Global)
      outlines[&variable] = declare(variable, {});
}

GlobalValue *Symbols::named(StringRef name) {
  if (const auto index = file.functionNamed.find(name); index != file.functionNamed.end()) {
    const Function &function = file.functions[index->second];
    GlobalValue *&known = made[&function];
    return known ? known : known = declare(function);
  }
  const auto index = file.variableNamed.find(name);
  if (index == file.variableNamed.end())
    return nullptr;
  const Variable &variable = file.variables[index->second];
  if (GlobalValue *known = made.lookup(&variable))
    return known;
  GlobalVariable *outline = outlines.lookup(&variable);
  GlobalVariable *global = add(variable);
  if (outline) {
    global->takeName(outline);
    module.removeGlobalVariable(global);
    module.insertGlobalVariable(outline->getIterator(), global);
    outline->eraseFromParent();
  }
  // A shared variable that a function declares is laid out apart from those of the file.
  if (variable.space == Variable::Space::Shared)
    global->setLinkage(GlobalValue::ExternalLinkage);
  return made[&variable] = global;
}

GlobalVariable *Symbols::add(const Variable &variable) {
  Initializer contents = parseInitializer(file, variable);
  GlobalVariable *global = declare(variable, contents);
  if (!contents.bytes.empty() && !global->isDeclaration() &&
      variable.space != Variable::Space::Shared)
    uninitialized.emplace_back(global, std::move(contents));
  return global;
}

GlobalVariable *Symbols::declare(const Variable &variable, const Initializer &contents) {
  LLVMContext &context = module.getContext();
  const uint64_t bytes = std::max<uint64_t>(variable.bytes(), contents.bytes.size());
  if (!contents.bytes.empty() && bytes > limits::initializedBytes)
    throw InputError("'" + variable.name + "' has an initialiser and more than " +
                     utostr(limits::initializedBytes) + " bytes, which is kcheck's limit");
  Type *type = elementOf(context, variable, bytes);
  if (!contents.addresses.empty())
    type = typeAroundAddresses(context, contents, bytes);
  else if (const uint64_t size = type->getScalarSizeInBits() / 8;
           !variable.shape.empty() || size != bytes)
    type = ArrayType::get(type, bytes / size);

  const bool isShared = variable.space == Variable::Space::Shared;
  Constant *start = variable.isDeclaration ? nullptr
                    : isShared             ? UndefValue::get(type)
                                           : Constant::getNullValue(type);
  const auto linkage = isLiteral(variable) ? GlobalValue::PrivateLinkage
                       : isShared && start ? GlobalValue::InternalLinkage
                                           : GlobalValue::ExternalLinkage;
  auto *global =
      new GlobalVariable(module, type, isLiteral(variable), linkage, start, variable.name, nullptr,
                         GlobalValue::NotThreadLocal, spaceOf(variable),
                         /*isExternallyInitialized=*/!isShared && !isLiteral(variable));
  global->setAlignment(Align(variable.alignment));
  return global;
}

void Symbols::initialize(GlobalVariable &global, const Initializer &contents) {
  std::string padded = contents.bytes;
  padded.resize(module.getDataLayout().getTypeAllocSize(global.getValueType()));
  auto *record = dyn_cast<StructType>(global.getValueType());
  if (!record)
    return global.setInitializer(constantOf(global.getValueType(), padded));
  Type *word = Type::getInt64Ty(module.getContext());
  SmallVector<Constant *> members;
  for (const auto [index, type] : enumerate(record->elements())) {
    if (type->isArrayTy()) {
      const uint64_t at = module.getDataLayout().getStructLayout(record)->getElementOffset(index);
      members.push_back(
          constantOf(type, StringRef(padded).substr(at, type->getArrayNumElements())));
      continue;
    }
    const Initializer::Address &address = contents.addresses[index / 2];
    Constant *target = named(address.symbol);
    if (!target)
      throw InputError("the initialiser of '" + global.getName().str() + "' names '" +
                       address.symbol + "', which is not declared");
    if (address.isGeneric)
      target = ConstantExpr::getPointerCast(target, PointerType::getUnqual(module.getContext()));
    target = ConstantExpr::getGetElementPtr(Type::getInt8Ty(module.getContext()), target,
                                            ConstantInt::get(word, address.offset));
    members.push_back(ConstantExpr::getPtrToInt(target, word));
  }
  global.setInitializer(ConstantStruct::get(record, members));
}

llvm::Function *Symbols::declare(const Function &function) {
  LLVMContext &context = module.getContext();
  const bool takesStrings =
      function.body.empty() && is_contained({"vprintf", "__assertfail"}, function.name);
  Type *pointer = PointerType::getUnqual(context), *result = Type::getVoidTy(context);
  SmallVector<Type *> parameters;
  for (const Variable &returned : function.results)
    if (isInMemory(returned))
      parameters.push_back(pointer);
    else
      result = typeOf(context, returned.type);
  for (const auto [index, parameter] : enumerate(function.parameters)) {
    const bool isString = takesStrings && parameter.type.bits == 64 && index < 4;
    parameters.push_back(isInMemory(parameter) || isString ? pointer
                                                           : typeOf(context, parameter.type));
  }
  llvm::Function *lifted =
      llvm::Function::Create(FunctionType::get(result, parameters, false),
                             GlobalValue::ExternalLinkage, function.name, module);
  lifted->addFnAttr(Attribute::Convergent);
  lifted->addFnAttr(Attribute::NoUnwind);
  if (function.body.empty())
    return lifted;
  lifted->addFnAttr("target-cpu", file.target);
  unlifted.emplace_back(&function, lifted);
  if (!function.isKernel)
    return lifted;
  lifted->setCallingConv(CallingConv::PTX_Kernel);
  addLaunchBounds(*lifted, function);
  for (const auto [parameter, argument] : zip_equal(function.parameters, lifted->args())) {
    // Compilers start it with the kernel's symbol, which may have hundreds of letters.
    StringRef name = parameter.name;
    if (function.name.starts_with("_Z"))
      name.consume_front(function.name + "_");
    argument.setName(name);
    if (isInMemory(parameter))
      argument.addAttrs(
          AttrBuilder(context)
              .addByValAttr(ArrayType::get(Type::getInt8Ty(context), parameter.bytes()))
              .addAlignmentAttr(parameter.alignment));
  }
  return lifted;
}

std::pair<const Function *, llvm::Function *> Symbols::nextToLift() {
  while (!uninitialized.empty()) {
    const auto [global, contents] = std::move(uninitialized.back());
    uninitialized.pop_back();
    initialize(*global, contents);
  }
  if (unlifted.empty())
    return {};
  const auto next = unlifted.back();
  unlifted.pop_back();
  return next;
}

} // namespace kcheck::frontend::ptx
