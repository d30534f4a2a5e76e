#pragma once

#include "analyzer/frontend/UserView.h"

#include <clang/Lex/MacroInfo.h>
#include <clang/Lex/PPCallbacks.h>
#include <llvm/ADT/DenseSet.h>

namespace kcheck::frontend {

/// Notes in a view how the user's code depends on the toolchain: each condition as an expression in
/// the macros that vary, and each other use as the macro alone.
class QuestionRecorder : public clang::PPCallbacks {
public:
  QuestionRecorder(clang::Preprocessor &preprocessor, UserView &view)
      : preprocessor(preprocessor), view(view) {}

  bool inUserCode = false;
  /// The definitions that come from the toolchain, and not from a flag or the code.
  llvm::DenseSet<const clang::MacroInfo *> predefined;

private:
  using Place = clang::SourceLocation;
  using Words = std::vector<std::string>;

  void If(Place place, clang::SourceRange, ConditionValueKind value) override {
    evaluated(place, value);
  }
  void Elif(Place place, clang::SourceRange, ConditionValueKind value, Place) override {
    evaluated(place, value);
  }
  void Ifdef(Place, const clang::Token &name, const clang::MacroDefinition &) override {
    tested(name);
  }
  void Ifndef(Place, const clang::Token &name, const clang::MacroDefinition &) override {
    tested(name);
  }
  void Elifdef(Place, const clang::Token &name, const clang::MacroDefinition &) override {
    tested(name);
  }
  void Elifndef(Place, const clang::Token &name, const clang::MacroDefinition &) override {
    tested(name);
  }
  using PPCallbacks::Elifdef;
  using PPCallbacks::Elifndef;
  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &, clang::SourceRange,
                    const clang::MacroArgs *arguments) override;
  void HasInclude(Place, llvm::StringRef, bool, clang::OptionalFileEntryRef file,
                  clang::SrcMgr::CharacteristicKind) override;
  void SourceRangeSkipped(clang::SourceRange range, Place) override;
  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID, Place) override;

  const clang::MacroInfo *macroCalled(llvm::StringRef name) const;
  bool varies(llvm::StringRef name);
  std::string definedness(llvm::StringRef name);
  Words expand(llvm::ArrayRef<std::string> words, Words &active);
  bool agreesWithClang(const std::string &expression, bool value) const;
  void evaluated(Place place, ConditionValueKind value);
  void tested(const clang::Token &name);
  void ask(std::string expression, Place place);
  std::string comparisonAfter(const clang::Token &name) const;
  void keepInHeader(Place place);
  void askAboutTarget(llvm::StringRef name, Place place);

  clang::Preprocessor &preprocessor;
  UserView &view;
  /// The macros that vary in the condition that is being read.
  std::set<std::string> involved;
  /// In each file, how far the calls of macros have reached.
  llvm::DenseMap<clang::FileID, Place> callEnds;
  /// What this compilation asked.
  std::set<std::string> asked;
};

} // namespace kcheck::frontend
