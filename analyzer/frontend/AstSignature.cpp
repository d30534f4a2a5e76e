#include "analyzer/frontend/Ast.h"
#include "analyzer/frontend/Initializers.h"
#include "analyzer/frontend/Kernel.h"
#include "analyzer/frontend/Limits.h"
#include "analyzer/launch/TensorMap.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace clang;
using launch::ElementType;
using launch::Parameter;

PrintingPolicy plainPolicy(const ASTContext &context) {
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.SuppressTagKeyword = true;
  policy.SuppressDefaultTemplateArgs = false;
  return policy;
}

std::string nameOf(const NamedDecl &declaration) {
  std::string name;
  llvm::raw_string_ostream out(name);
  declaration.getNameForDiagnostic(out, plainPolicy(declaration.getASTContext()), true);
  return name;
}

llvm::StringRef recordName(QualType type) {
  const RecordDecl *record = type->getAsRecordDecl();
  return record && record->getIdentifier() ? record->getName() : "";
}

/// The dtype of a floating-point type, the classes that stand for small ones included.
std::string floatName(const ASTContext &context, QualType type) {
  if (type->isRealFloatingType())
    return type->isBFloat16Type() ? "bf16" : "f" + std::to_string(context.getTypeSize(type));
  if (!type->isRecordType() || type->isIncompleteType())
    return "";
  const uint64_t bits = context.getTypeSize(type);
  const llvm::StringRef name = recordName(type);
  if (bits == 8 && (name.starts_with("__nv_fp8_") || name.starts_with("Float8_") ||
                    name == "float_e4m3_t" || name == "float_e5m2_t"))
    return "f8";
  return llvm::StringSwitch<const char *>(bits == 16 ? name : "")
      .Cases({"__half", "half", "half_t", "Half", "float16"}, "f16")
      .Cases({"__nv_bfloat16", "__bfloat", "bfloat16_t", "BFloat16", "bfloat16"}, "bf16")
      .Default("");
}

std::optional<ElementType> elementType(const ASTContext &context, QualType type) {
  if (type->isIncompleteType() || type->isFunctionType() || type->isVariablyModifiedType())
    return std::nullopt;
  const uint64_t bytes = context.getTypeSizeInChars(type).getQuantity();
  if (bytes == 0)
    return std::nullopt;
  if (std::string name = floatName(context, type); !name.empty())
    return ElementType{ElementType::Kind::Float, bytes, name};
  if (type->isBooleanType())
    return ElementType{ElementType::Kind::Bool, bytes, "bool"};
  if (type->isSignedIntegerOrEnumerationType())
    return ElementType{ElementType::Kind::Signed, bytes, "i" + std::to_string(bytes * 8)};
  if (type->isUnsignedIntegerOrEnumerationType())
    return ElementType{ElementType::Kind::Unsigned, bytes, "u" + std::to_string(bytes * 8)};
  return ElementType{
      ElementType::Kind::Aggregate, bytes,
      type.getCanonicalType().getUnqualifiedType().getAsString(plainPolicy(context))};
}

/// Lists the leaves of one parameter.
class Flattener {
public:
  Flattener(const ASTContext &context, unsigned position, std::vector<Parameter> &leaves)
      : context(context), position(position), leaves(leaves) {}

  void add(QualType type, const std::string &name, uint64_t offset) {
    Parameter leaf{.name = name, .position = position, .byteOffset = offset};
    if (type->isPointerType() || type->isReferenceType()) {
      leaf.kind = Parameter::Kind::Pointer;
      leaf.bits = 64;
      leaf.pointee = elementType(context, type->getPointeeType());
      if (const QualType inner = type->getPointeeType(); inner->isPointerType())
        leaf.innerPointee = elementType(context, inner->getPointeeType());
    } else if (type->isIntegralOrEnumerationType()) {
      leaf.bits = context.getIntWidth(type);
      leaf.sign = type->isSignedIntegerOrEnumerationType() ? Parameter::Sign::Signed
                                                           : Parameter::Sign::Unsigned;
    } else if (!floatName(context, type).empty() && context.getTypeSize(type) > 8) {
      leaf.kind = Parameter::Kind::Float;
      leaf.bits = context.getTypeSize(type);
    } else {
      if (const ConstantArrayType *array = context.getAsConstantArrayType(type))
        addArray(*array, name, offset);
      else if (isTensorMap(type))
        llvm::for_each(launch::tensor_map::leavesOf(leaf), [&](Parameter &each) { keep(each); });
      else if (const CXXRecordDecl *record = type->getAsCXXRecordDecl())
        addRecord(*record, name, offset);
      return;
    }
    keep(leaf);
  }

private:
  bool isTensorMap(QualType type) const {
    return recordName(type) == "CUtensorMap_st" &&
           context.getTypeSize(type) == 8 * launch::tensor_map::bytes;
  }

  void keep(Parameter &leaf) {
    // A field may hide one of a base class.
    while (!names.insert(leaf.name).second)
      leaf.name += '_';
    leaves.push_back(std::move(leaf));
  }

  void addArray(const ConstantArrayType &array, const std::string &name, uint64_t offset) {
    if (context.getConstantArrayElementCount(&array) > limits::parameterArrayLeaves)
      return;
    const uint64_t stride = context.getTypeSizeInChars(array.getElementType()).getQuantity();
    for (uint64_t i = 0; i < array.getZExtSize(); ++i)
      add(array.getElementType(), name + "[" + std::to_string(i) + "]", offset + i * stride);
  }

  void addRecord(const CXXRecordDecl &record, const std::string &name, uint64_t offset) {
    const ASTRecordLayout &layout = context.getASTRecordLayout(&record);
    const FieldDecl *largest = nullptr;
    for (const FieldDecl *field : record.fields()) {
      if (field->isBitField() || field->getType()->isIncompleteType())
        continue;
      if (!largest ||
          context.getTypeSize(field->getType()) > context.getTypeSize(largest->getType()))
        largest = field;
    }
    const size_t first = leaves.size();
    for (const FieldDecl *field : record.fields()) {
      // Leaves do not overlap, so one member speaks for a union.
      if (field->isBitField() || (record.isUnion() && field != largest))
        continue;
      std::string fieldName = name;
      if (field->getIdentifier())
        fieldName += "." + field->getName().str();
      else if (!field->isAnonymousStructOrUnion())
        fieldName += "." + std::to_string(field->getFieldIndex());
      add(field->getType(), fieldName, offset + layout.getFieldOffset(field->getFieldIndex()) / 8);
    }
    for (const CXXBaseSpecifier &base : record.bases()) {
      const CXXRecordDecl *baseRecord = base.getType()->getAsCXXRecordDecl();
      if (!base.isVirtual())
        addRecord(*baseRecord, name, offset + layout.getBaseClassOffset(baseRecord).getQuantity());
    }
    std::sort(leaves.begin() + static_cast<ptrdiff_t>(first), leaves.end(),
              [](const Parameter &a, const Parameter &b) { return a.byteOffset < b.byteOffset; });
  }

  const ASTContext &context;
  unsigned position;
  std::vector<Parameter> &leaves;
  llvm::StringSet<> names;
};

/// Lists a variable or a field, and then the fields within it.
void addVariable(const ASTContext &context, QualType type, launch::Variable variable,
                 std::vector<launch::Variable> &variables) {
  while (const ConstantArrayType *array = context.getAsConstantArrayType(type)) {
    type = array->getElementType();
    variable.axes.emplace_back(array->getZExtSize(),
                               context.getTypeSizeInChars(type).getQuantity());
  }
  const std::optional<ElementType> element = elementType(context, type);
  // In a packed struct a field may lie off the grid of its elements.
  const auto isOnGrid = [&](uint64_t bytes) { return bytes % element->bytes == 0; };
  if (!element)
    return;
  variable.element = *element;
  if (isOnGrid(variable.byteOffset) &&
      llvm::all_of(llvm::make_second_range(variable.axes), isOnGrid))
    variables.push_back(variable);
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record || element->kind != ElementType::Kind::Aggregate || record->isUnion())
    return;
  for (const FieldDecl *field : record->fields())
    if (!field->isBitField() && field->getIdentifier())
      addVariable(context, field->getType(),
                  {.name = variable.name + "." + field->getName().str(),
                   .symbol = variable.symbol,
                   .byteOffset = variable.byteOffset + context.getFieldOffset(field) / 8,
                   .axes = variable.axes,
                   .isField = true},
                  variables);
}

} // namespace

std::vector<launch::Variable>
variablesOf(const std::vector<Decl *> &declarations, const llvm::Module &module,
            llvm::function_ref<std::string(const VarDecl &)> symbolOf) {
  std::vector<const VarDecl *> settable;
  const auto consider = [&](const Decl *declaration) {
    const auto *variable = dyn_cast<VarDecl>(declaration);
    if (!variable || variable->hasAttr<CUDASharedAttr>() ||
        !(variable->isStaticLocal() || variable->hasAttr<CUDAConstantAttr>() ||
          variable->hasAttr<CUDADeviceAttr>()) ||
        variable->getASTContext().getSourceManager().isInSystemHeader(variable->getLocation()))
      return;
    const llvm::GlobalVariable *global = module.getNamedGlobal(symbolOf(*variable));
    if (global ? !isTrueConstant(*global)
               : !variable->isStaticLocal() && !variable->getType().isConstQualified())
      settable.push_back(variable);
  };
  for (const Decl *declaration : declarations) {
    consider(declaration);
    if (const auto *function = dyn_cast<FunctionDecl>(declaration))
      llvm::for_each(function->noload_decls(), consider);
  }

  const auto kept = keepingInitializers(settable);
  std::vector<launch::Variable> variables;
  llvm::StringSet<> seen;
  for (const VarDecl *variable : settable)
    if (seen.insert(symbolOf(*variable)).second)
      addVariable(variable->getASTContext(), variable->getType(),
                  {.name = nameOf(*variable),
                   .symbol = symbolOf(*variable),
                   .keepsInitializer = kept.contains(variable->getDefinition())},
                  variables);
  return variables;
}

std::string kernelName(const FunctionDecl &kernel) { return nameOf(kernel); }

launch::Signature signatureOf(const FunctionDecl &kernel) {
  const ASTContext &context = kernel.getASTContext();
  launch::Signature signature;
  for (const auto [position, parameter] : llvm::enumerate(kernel.parameters())) {
    const auto sameName = [name = parameter->getName()](const ParmVarDecl *other) {
      return other->getName() == name;
    };
    // The members of a pack share one name.
    const bool named =
        parameter->getIdentifier() && llvm::count_if(kernel.parameters(), sameName) == 1;
    const QualType type = parameter->getType();
    Flattener(context, position, signature.parameters)
        .add(type, named ? parameter->getName().str() : std::to_string(position), 0);
    signature.parameterBytes.push_back(context.getTypeSizeInChars(type).getQuantity());
  }
  return signature;
}

} // namespace kcheck::frontend
