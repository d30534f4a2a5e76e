#pragma once

#include "host/Types.h"

#include <map>
#include <set>

namespace kcheck::host {

/// Fields within fields, outermost first.
using FieldPath = std::vector<const clang::FieldDecl *>;

/// Why storage may outlast the object that seems to own it.
enum class Doubt { None, SharedTensor, Moved, OpaqueMethod, Overwritten };

/// Storage that a value may point into. Storage that is static or not known has no origin.
struct Origin {
  enum class Kind {
    /// Ends with its full expression.
    Temporary,
    /// Ends with the scope of `variable`.
    Local,
    /// The caller's object that the reference parameter `variable`, or else `this`, stands for.
    Argument,
    /// Whatever the part `selected` of such an argument points into.
    HeldByArgument
  };

  Kind kind = Kind::Temporary;
  const clang::MaterializeTemporaryExpr *temporary = nullptr;
  const clang::VarDecl *variable = nullptr;
  FieldPath selected;
  /// The part of the value that points there.
  FieldPath within;
  Doubt doubt = Doubt::None;
  bool hasEnded = false;
  /// The expression that was last stored, and the variable or field that got it.
  const clang::Expr *boundAt = nullptr;
  const clang::ValueDecl *boundTo = nullptr;

  auto operator<=>(const Origin &) const = default;
};
using Origins = std::set<Origin>;

/// A variable, or the object that it points at. `*this` has no variable.
struct Root {
  const clang::VarDecl *variable = nullptr;
  bool isPointee = true;

  auto operator<=>(const Root &) const = default;
};

struct Place {
  Root root;
  FieldPath path;
};

/// What each variable points into, at one point of a function.
using State = std::map<Root, Origins>;

/// A function's result, or a constructor's object, in terms of the arguments.
struct Summary {
  Origins targets;
  /// For a result that is a reference.
  Origins storage;
};
/// Null for a function whose body is not at hand.
using Summaries = llvm::function_ref<const Summary *(const clang::FunctionDecl &)>;

/// The origins as seen from an object that has the value at `path`.
Origins nested(const Origins &origins, const FieldPath &path);
/// The inverse: those of the part at `path`.
Origins fieldOf(const Origins &origins, const FieldPath &path);
Origins joined(Origins first, Origins second);

/// Drops the nodes that change neither a value nor the object that it lies in.
const clang::Expr *unwrapped(const clang::Expr *expression);

/// Follows expressions back to storage.
class Tracer {
public:
  /// `function` is null for an initialiser outside any.
  Tracer(Types &types, const clang::FunctionDecl *function, const State &state, Summaries summaries)
      : types(types), function(function), state(state), summaries(summaries) {}

  /// What the value of a view, a pointer or a holder of views points into.
  Origins targetsOf(const clang::Expr *expression);
  /// What the object that an lvalue or xvalue names is a part of.
  Origins storageOf(const clang::Expr *expression);
  /// What a view of this type points into once it is made from `source`.
  Origins viewOf(clang::QualType view, const clang::Expr *source);
  std::optional<Place> placeOf(const clang::Expr *expression);

private:
  struct Call;

  Types &types;
  const clang::FunctionDecl *function;
  const State &state;
  Summaries summaries;
  /// The references being resolved, since one may be initialised with itself.
  std::set<const clang::VarDecl *> resolving;

  bool hasOwnThis() const;
  Origins storageOf(const clang::VarDecl *variable);
  Origins targetsOfCast(const clang::CastExpr &cast);
  Origins targetsOfList(clang::QualType type, llvm::ArrayRef<const clang::Expr *> items);
  Origins targetsOfConstruction(const clang::CXXConstructExpr &construction);
  Origins resultOf(const clang::CallExpr &expression, bool wantsStorage);
  Origins resultOfStandardFunction(const Call &call, bool wantsStorage);
  Origins resultOfViewMethod(const Call &call, bool wantsStorage);
  Origins storageOfObject(const Call &call);
  Origins targetsOfObject(const Call &call);
  Origins storageOfTensor(const Call &call);
  Origins substitute(const Origins &summary, const Call &call);
};

} // namespace kcheck::host
