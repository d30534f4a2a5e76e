#include "analyzer/frontend/DirectiveRecorder.h"

#include "analyzer/frontend/StandIns.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>

namespace kcheck::frontend {

using namespace clang;

std::pair<StringRef, StringRef> pragmaAt(const SourceManager &sources,
                                         clang::SourceLocation place) {
  const auto [file, offset] = sources.getDecomposedSpellingLoc(place);
  StringRef text = sources.getBufferData(file).substr(offset).split('\n').first;
  text = text.split("ragma").second.ltrim(" \t(\"");
  if (text.consume_front("GCC") || text.consume_front("clang"))
    text = text.ltrim();
  const StringRef word = text.take_while([](char c) { return isAsciiIdentifierContinue(c); });
  return {word, text.drop_front(word.size())};
}

bool DirectiveRecorder::isUsers(clang::SourceLocation place) const {
  const SourceManager &sources = preprocessor.getSourceManager();
  const FileID file = sources.getFileID(sources.getExpansionLoc(place));
  if (file == preprocessor.getPredefinesFileID())
    return !sources.isInSystemHeader(place);
  return file == sources.getMainFileID() || usersFiles.contains(file);
}

void DirectiveRecorder::InclusionDirective(clang::SourceLocation place, const Token &,
                                           StringRef name, bool, CharSourceRange,
                                           OptionalFileEntryRef file, StringRef folder, StringRef,
                                           const Module *, bool, SrcMgr::CharacteristicKind) {
  entersUsersFile = false;
  if (name.starts_with(builtinFolder) || !isUsers(place))
    return;
  const HeaderSearch &search = preprocessor.getHeaderSearchInfo();
  entersUsersFile =
      file && std::none_of(search.system_dir_begin(), search.system_dir_end(),
                           [&](const DirectoryLookup &entry) { return entry.getName() == folder; });
  if (entersUsersFile)
    return;
  if (llvm::is_contained(directives, torchStandIn()) && comesWithTorchStandIn(name))
    return;
  const bool isStandIn = folder == builtinFolder && isTorchHeader(name);
  directives.push_back(isStandIn ? torchStandIn()
                                 : Directive{Directive::Kind::Include, name.str()});
  included(place, folder);
}

void DirectiveRecorder::LexedFileChanged(FileID file, LexedFileChangeReason reason,
                                         SrcMgr::CharacteristicKind, FileID,
                                         clang::SourceLocation) {
  if (reason == LexedFileChangeReason::EnterFile && entersUsersFile)
    usersFiles.insert(file);
}

void DirectiveRecorder::MacroDefined(const Token &name, const MacroDirective *directive) {
  if (!isUsers(name.getLocation()))
    return;
  const SourceManager &sources = preprocessor.getSourceManager();
  const clang::SourceLocation last = directive->getMacroInfo()->getDefinitionEndLoc();
  const char *begin = sources.getCharacterData(name.getLocation()) + name.getLength();
  const char *end = sources.getCharacterData(last) +
                    Lexer::MeasureTokenLength(last, sources, preprocessor.getLangOpts());
  addMacro(Directive::Kind::Define, name, std::string(begin, std::max(begin, end)));
}

void DirectiveRecorder::MacroUndefined(const Token &name, const MacroDefinition &,
                                       const MacroDirective *) {
  if (isUsers(name.getLocation()))
    addMacro(Directive::Kind::Undefine, name, "");
}

void DirectiveRecorder::addMacro(Directive::Kind kind, const Token &name, std::string definition) {
  if (preprocessor.getSourceManager().getFileID(name.getLocation()) !=
      preprocessor.getPredefinesFileID())
    directives.push_back({kind, name.getIdentifierInfo()->getName().str(), std::move(definition)});
}

} // namespace kcheck::frontend
