#include "host/Types.h"

namespace kcheck::host {

using namespace clang;

namespace {

/// Without inline namespaces and template arguments.
std::string qualifiedName(const CXXRecordDecl &record) {
  std::string name = nameOf(&record).str();
  for (const DeclContext *scope = record.getDeclContext(); scope; scope = scope->getParent())
    if (const auto *named = dyn_cast<NamedDecl>(scope))
      if (!scope->isInlineNamespace() && !nameOf(named).empty())
        name = nameOf(named).str() + "::" + name;
  return name;
}

const CXXRecordDecl *recordOf(QualType type) {
  return type.isNull() ? nullptr : type.getNonReferenceType()->getAsCXXRecordDecl();
}

SmallVector<QualType> typeArguments(const CXXRecordDecl *record) {
  SmallVector<QualType> types;
  if (const auto *instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(record))
    for (const TemplateArgument &argument : instance->getTemplateArgs().asArray())
      for (const TemplateArgument &one :
           argument.getKind() == TemplateArgument::Pack ? argument.pack_elements() : argument)
        if (one.getKind() == TemplateArgument::Type)
          types.push_back(one.getAsType());
  return types;
}

/// The types of the bases and fields.
SmallVector<QualType> partsOf(const CXXRecordDecl *record) {
  SmallVector<QualType> parts;
  if (!record || !record->hasDefinition())
    return parts;
  for (const CXXBaseSpecifier &base : record->getDefinition()->bases())
    parts.push_back(base.getType());
  for (const FieldDecl *field : record->getDefinition()->fields())
    parts.push_back(field->getType());
  return parts;
}

bool isOneOf(StringRef name, std::initializer_list<StringRef> names) {
  return llvm::is_contained(names, name);
}

} // namespace

StringRef nameOf(const NamedDecl *declaration) {
  return declaration && declaration->getIdentifier() ? declaration->getName() : "";
}

Types::Types(const std::vector<std::string> &moreViews)
    : views{"c10::ArrayRef", "c10::HeaderOnlyArrayRef", "c10::OptionalArrayRef", "llvm::ArrayRef",
            "std::span"} {
  views.insert(moreViews.begin(), moreViews.end());
}

Types::Role Types::classify(const CXXRecordDecl &record) {
  const std::string name = qualifiedName(record);
  const SmallVector<QualType> arguments = typeArguments(&record);
  if (views.contains(name) || (isOneOf(name, {"std::optional", "c10::optional"}) &&
                               !arguments.empty() && isView(arguments.front())))
    return Role::View;
  if (isOneOf(name, {"std::initializer_list", "__gnu_cxx::__normal_iterator", "std::__wrap_iter"}))
    return Role::Cursor;
  if (isOneOf(name, {"std::vector", "std::array", "std::deque", "std::list", "std::map",
                     "std::unordered_map", "std::optional", "std::pair", "std::tuple",
                     "std::unique_ptr", "std::basic_string", "std::valarray"}) ||
      name.starts_with("c10::SmallVector") || name.starts_with("llvm::SmallVector"))
    return Role::Container;
  const SmallVector<QualType> parts = partsOf(&record);
  const auto isShared = [&](QualType part) {
    return isTensor(part) || roleOf(part) == Role::SharedPointer;
  };
  if (isOneOf(name, {"at::Tensor", "at::TensorBase"}) && llvm::any_of(parts, isShared))
    return Role::Tensor;
  if (isOneOf(name, {"std::shared_ptr", "c10::intrusive_ptr"}))
    return Role::SharedPointer;
  // A class that adds fields or a destructor to a view may own the elements.
  return parts.size() == 1 && record.getNumBases() == 1 && record.hasTrivialDestructor() &&
                 isView(parts.front())
             ? Role::View
             : Role::Other;
}

Types::Role Types::roleOf(QualType type) {
  const CXXRecordDecl *record = recordOf(type);
  if (!record)
    return Role::Other;
  if (const auto known = roles.find(record); known != roles.end())
    return known->second;
  const Role role = classify(*record);
  return roles[record] = role;
}

bool Types::holdsView(QualType type) {
  const CXXRecordDecl *record =
      type.isNull() ? nullptr
                    : type.getNonReferenceType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record)
    return false;
  if (const auto [known, isNew] = holders.try_emplace(record, false); !isNew)
    return known->second;
  const Role role = classify(*record);
  const bool hasElements = role == Role::Container || nameOf(record) == "initializer_list";
  const bool holds =
      role == Role::View ||
      llvm::any_of(hasElements ? typeArguments(record) : partsOf(record),
                   [&](QualType part) { return !part->isReferenceType() && holdsView(part); });
  return holders[record] = holds;
}

bool Types::isPointerLike(QualType type) {
  return !type.isNull() && (type.getNonReferenceType()->isPointerType() || isView(type) ||
                            roleOf(type) == Role::Cursor);
}

bool Types::contains(QualType type, llvm::function_ref<bool(QualType)> matches) {
  return matches(type) ||
         (!type->isReferenceType() && llvm::any_of(partsOf(recordOf(type)), [&](QualType part) {
           return contains(part, matches);
         }));
}

bool Types::mayOwn(QualType type) {
  const CXXRecordDecl *record = recordOf(type);
  if (!record || isContainer(type))
    return true;
  if (!record->hasDefinition())
    return false;
  return !contains(type.getNonReferenceType(), [&](QualType part) {
    return roleOf(part) == Role::SharedPointer || part->isReferenceType() || isView(part) ||
           (part->isPointerType() && record->hasTrivialDestructor());
  });
}

QualType Types::elementOf(QualType view) {
  const CXXRecordDecl *record = recordOf(view);
  const SmallVector<QualType> arguments = typeArguments(record);
  if (arguments.empty())
    return {};
  return nameOf(record) == "optional" ? elementOf(arguments.front())
                                      : arguments.front().getUnqualifiedType();
}

bool Types::isElementOf(QualType view, QualType type) {
  const QualType element = elementOf(view);
  return !element.isNull() && element.getCanonicalType().getUnqualifiedType() ==
                                  type.getCanonicalType().getUnqualifiedType();
}

} // namespace kcheck::host
