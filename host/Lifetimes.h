#pragma once

#include "host/Origins.h"

namespace kcheck::host {

/// A view that outlives its storage.
struct Dangling {
  /// Its `boundAt` is the faulty expression, and `boundTo` the function if that is returned.
  Origin origin;
  /// Where the view is used after a local's scope has ended, if that is the fault.
  const clang::Expr *use = nullptr;
};

/// Follows views through each function, along its control flow.
class Lifetimes {
public:
  Lifetimes(clang::ASTContext &context, Types &types) : context(context), types(types) {}

  /// False if Clang cannot tell the function's control flow.
  bool checkFunction(const clang::FunctionDecl &function);
  /// For a variable or a field that is not initialised by a function which can be checked.
  void checkInitializer(const clang::ValueDecl &declaration, const clang::Expr &value);

  std::vector<Dangling> faults;
  /// Where a view is initialised, assigned or returned.
  std::set<clang::SourceLocation> bindings;

private:
  class Flow;

  clang::ASTContext &context;
  Types &types;
  /// Empty while being made, and where there can be none.
  std::map<const clang::FunctionDecl *, std::optional<Summary>> summaries;

  const Summary *summaryOf(const clang::FunctionDecl &function);
};

} // namespace kcheck::host
