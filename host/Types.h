#pragma once

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringSet.h>

namespace kcheck::host {

/// The plain name of a declaration; empty for operators and constructors.
llvm::StringRef nameOf(const clang::NamedDecl *declaration);

/// Sorts types by what they do with the memory that they give access to.
class Types {
public:
  explicit Types(const std::vector<std::string> &moreViews);

  /// A view, or an optional one.
  bool isView(clang::QualType type) { return roleOf(type) == Role::View; }
  /// A view, or an array, container or class with one in it.
  bool holdsView(clang::QualType type);
  /// A view, a pointer, an iterator or a std::initializer_list.
  bool isPointerLike(clang::QualType type);
  bool isTracked(clang::QualType type) { return isPointerLike(type) || holdsView(type); }
  /// A library class that owns its elements.
  bool isContainer(clang::QualType type) { return roleOf(type) == Role::Container; }
  /// PyTorch's tensor: a counted reference to the object that has the sizes.
  bool isTensor(clang::QualType type) { return roleOf(type) == Role::Tensor; }
  /// False if what an object gives access to may well belong to another.
  bool mayOwn(clang::QualType type);

  /// What a view is a view of; null if its type does not say.
  clang::QualType elementOf(clang::QualType view);
  bool isElementOf(clang::QualType view, clang::QualType type);

private:
  enum class Role { Other, View, Cursor, Container, Tensor, SharedPointer };

  llvm::StringSet<> views;
  llvm::DenseMap<const clang::CXXRecordDecl *, Role> roles;
  llvm::DenseMap<const clang::CXXRecordDecl *, bool> holders;

  Role roleOf(clang::QualType type);
  Role classify(const clang::CXXRecordDecl &record);
  bool contains(clang::QualType type, llvm::function_ref<bool(clang::QualType)> matches);
};

} // namespace kcheck::host
