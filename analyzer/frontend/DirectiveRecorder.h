#pragma once

#include "analyzer/frontend/Compiler.h"

#include <clang/Lex/PPCallbacks.h>
#include <llvm/ADT/DenseSet.h>

namespace clang {
class Preprocessor;
} // namespace clang

namespace kcheck::frontend {

/// The first word of the pragma at this place, and the rest of its line.
std::pair<llvm::StringRef, llvm::StringRef> pragmaAt(const clang::SourceManager &sources,
                                                     clang::SourceLocation place);

/// Lists the macros that the user's code defines or removes, and its includes of headers that are
/// in a system folder or nowhere.
class DirectiveRecorder : public clang::PPCallbacks {
public:
  DirectiveRecorder(const clang::Preprocessor &preprocessor, std::vector<Directive> &directives)
      : preprocessor(preprocessor), directives(directives) {}

  /// Whether a place is in the source, its flags, or a header that they reach through no system
  /// folder.
  bool isUsers(clang::SourceLocation place) const;

  void InclusionDirective(clang::SourceLocation place, const clang::Token &, llvm::StringRef name,
                          bool, clang::CharSourceRange, clang::OptionalFileEntryRef file,
                          llvm::StringRef folder, llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind) override;
  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID,
                        clang::SourceLocation) override;
  void MacroDefined(const clang::Token &name, const clang::MacroDirective *directive) override;
  void MacroUndefined(const clang::Token &name, const clang::MacroDefinition &,
                      const clang::MacroDirective *) override;

protected:
  /// Follows the listing of each include.
  virtual void included(clang::SourceLocation /*place*/, llvm::StringRef /*folder*/) {}

  const clang::Preprocessor &preprocessor;

private:
  void addMacro(Directive::Kind kind, const clang::Token &name, std::string definition);

  std::vector<Directive> &directives;
  llvm::DenseSet<clang::FileID> usersFiles;
  bool entersUsersFile = false;
};

} // namespace kcheck::frontend
