#include "analyzer/frontend/QuestionRecorder.h"

#include "analyzer/frontend/HostFeatures.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

namespace kcheck::frontend {
namespace {

using clang::MacroInfo;
using clang::Token;
using llvm::StringRef;
using Words = std::vector<std::string>;

/// A precompiled header keeps what its libraries asked in this macro, as string literals.
constexpr StringRef keptQuestions = "__kcheck_questions";

bool isName(StringRef word) { return llvm::isAlpha(word.front()) || word.front() == '_'; }

/// Takes "(a, b)" off the front of `words`.
std::vector<Words> takeArguments(llvm::ArrayRef<std::string> &words) {
  std::vector<Words> arguments(1);
  words.consume_front();
  for (int depth = 0; !words.empty();) {
    const std::string &word = words.consume_front();
    if (word == "(")
      ++depth;
    if (word == ")" && depth-- == 0)
      break;
    if (word == "," && depth == 0)
      arguments.emplace_back();
    else
      arguments.back().push_back(word);
  }
  return arguments;
}

} // namespace

const MacroInfo *QuestionRecorder::macroCalled(StringRef name) const {
  return preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(name));
}

bool QuestionRecorder::varies(StringRef name) {
  const MacroInfo *macro = macroCalled(name);
  if (launch::respectsOf(name) != launch::Respects())
    return macro ? predefined.contains(macro)
                 : !view.stated.contains(name) && !launch::valueOf(name, view.toolchain);
  return !macro && view.hasOpenCpuFeatures && namesCpuFeature(name) && !view.stated.contains(name);
}

/// A macro that varies counts as 0 where it is undefined. Only a minor version is 0 otherwise.
std::string QuestionRecorder::definedness(StringRef name) {
  if (varies(name) && !name.ends_with("_MINOR__"))
    return "(" + name.str() + " != 0)";
  askAboutTarget(name, {});
  if (macroCalled(name))
    return "1";
  view.asksAboutHeaders |= mayComeFromImpliedHeaders(name);
  return "0";
}

/// Like the preprocessor, but leaves the macros that vary. What it cannot do, such as pasting,
/// leaves words that are no expression.
Words QuestionRecorder::expand(llvm::ArrayRef<std::string> words, Words &active) {
  constexpr size_t deepest = 64, longest = 4096;
  Words result;
  while (!words.empty() && result.size() < longest) {
    const std::string &word = words.consume_front();
    if (word == "defined" && !words.empty()) {
      const std::string name = words.front() == "(" ? llvm::join(takeArguments(words).front(), "")
                                                    : words.consume_front();
      if (varies(name))
        involved.insert(name);
      result.push_back(definedness(name));
      continue;
    }
    const MacroInfo *macro = isName(word) && !varies(word) ? macroCalled(word) : nullptr;
    if (!macro || macro->isBuiltinMacro() || llvm::is_contained(active, word) ||
        active.size() == deepest ||
        (macro->isFunctionLike() && (words.empty() || words.front() != "("))) {
      result.push_back(word);
      continue;
    }
    const std::vector<Words> arguments =
        macro->isFunctionLike() ? takeArguments(words) : std::vector<Words>();
    Words body;
    for (const Token &token : macro->tokens()) {
      const int index =
          token.getIdentifierInfo() ? macro->getParameterNum(token.getIdentifierInfo()) : -1;
      if (index >= 0 && static_cast<size_t>(index) < arguments.size())
        llvm::append_range(body, expand(arguments[index], active));
      else
        body.push_back(preprocessor.getSpelling(token));
    }
    active.push_back(word);
    llvm::append_range(result, expand(body, active));
    active.pop_back();
  }
  if (!words.empty())
    result.emplace_back("...");
  return result;
}

bool QuestionRecorder::agreesWithClang(const std::string &expression, bool value) const try {
  launch::Bindings bindings;
  for (const std::string &name : involved)
    bindings[name] = launch::valueOf(name, view.toolchain).value_or(0);
  return (launch::evaluate(launch::parseExpr(expression), bindings) != 0) == value;
} catch (const InputError &) {
  return false;
}

void QuestionRecorder::evaluated(Place place, ConditionValueKind value) {
  if (!inUserCode || value == CVK_NotEvaluated)
    return;
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  const auto [file, offset] = sources.getDecomposedLoc(place);
  const StringRef text = sources.getBufferData(file);
  clang::Lexer lexer(sources.getLocForStartOfFile(file), preprocessor.getLangOpts(), text.begin(),
                     text.begin() + offset, text.end());
  lexer.setParsingPreprocessorDirective(true);
  Words words, active;
  Token token;
  lexer.LexFromRawLexer(token);
  for (lexer.LexFromRawLexer(token); !token.isOneOf(clang::tok::eod, clang::tok::eof);
       lexer.LexFromRawLexer(token))
    words.push_back(preprocessor.getSpelling(token));

  words = expand(words, active);
  for (std::string &word : words) {
    if (llvm::isDigit(word.front()))
      word = StringRef(word).rtrim("uUlL").str();
    else if (isName(word) && varies(word))
      involved.insert(word);
    else if (isName(word) && !macroCalled(word) &&
             !llvm::is_contained({"true", "and", "or", "not"}, word))
      word = definedness(word);
  }
  const std::string expression = "(" + llvm::join(words, " ") + ") != 0";
  if (!involved.empty() && agreesWithClang(expression, value == CVK_True))
    ask(expression, place);
  else
    for (const std::string &name : involved)
      ask(name, place);
  involved.clear();
}

void QuestionRecorder::tested(const Token &name) {
  if (!inUserCode)
    return;
  if (const std::string expression = definedness(name.getIdentifierInfo()->getName());
      expression.starts_with('('))
    ask(expression, name.getLocation());
}

void QuestionRecorder::ask(std::string expression, Place place) {
  const clang::PresumedLoc at = preprocessor.getSourceManager().getPresumedLoc(place);
  if (asked.insert(expression).second && preprocessor.TUKind == clang::TU_Prefix)
    keepInHeader(place);
  view.questions.expressions.try_emplace(
      std::move(expression), at.isValid()
                                 ? SourceLocation{at.getFilename(), at.getLine(), at.getColumn()}
                                 : SourceLocation{});
}

void QuestionRecorder::keepInHeader(Place place) {
  std::vector<Token> tokens;
  for (const std::string &expression : asked) {
    Token &token = tokens.emplace_back();
    token.startToken();
    token.setKind(clang::tok::string_literal);
    preprocessor.CreateString('"' + expression + '"', token);
  }
  MacroInfo *macro = preprocessor.AllocateMacroInfo(place);
  macro->setTokens(tokens, preprocessor.getPreprocessorAllocator());
  macro->setDefinitionEndLoc(place);
  preprocessor.appendDefMacroDirective(preprocessor.getIdentifierInfo(keptQuestions), macro);
}

/// Some macros of the Toolkit hold an answer that their header worked out.
void QuestionRecorder::askAboutTarget(StringRef name, Place place) {
  if (name.starts_with("_CG_HAS_") || name.starts_with("__cccl_lib_"))
    for (const char *generation : {"800", "900", "1000"})
      ask(std::string("__CUDA_ARCH__ >= ") + generation, place);
  const bool atLeast = name.consume_front("NV_PROVIDES_SM_");
  if (!atLeast && !name.consume_front("NV_IS_EXACTLY_SM_") &&
      !name.consume_front("NV_HAS_FEATURE_SM_"))
    return;
  const StringRef number = name.take_while(llvm::isDigit).ltrim('0');
  if (number.empty())
    return;
  ask("__CUDA_ARCH__ " + std::string(atLeast ? ">= " : "== ") + number.str() + "0", place);
  if (number != name)
    ask("__CUDA_ARCH_SPECIFIC__ == " + number.str() + "0", place);
}

/// " >= 900" where code has `(__CUDA_ARCH__ >= 900)`, so that not every value needs a compilation.
/// Empty unless the text alone shows that the comparison is all that uses the value.
std::string QuestionRecorder::comparisonAfter(const Token &name) const {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  const auto [file, offset] = sources.getDecomposedLoc(name.getLocation());
  if (name.getLocation().isMacroID() || name.getLocation() < callEnds.lookup(file) ||
      name.getIdentifierInfo()->isStr("__CUDA_ARCH_LIST__"))
    return "";
  const StringRef text = sources.getBufferData(file);
  const StringRef before = text.take_front(offset).rtrim(' ');
  StringRef rest = text.substr(offset + name.getLength()).ltrim(' ');
  const StringRef relation = rest.take_while([](char c) { return StringRef("<>=!").contains(c); });
  rest = rest.substr(relation.size()).ltrim(' ');
  const StringRef number = rest.take_while(llvm::isDigit);
  rest = rest.substr(number.size()).ltrim(' ');
  const bool isAlone = llvm::any_of(std::array{"(", "&&", "||", " ="},
                                    [&](StringRef s) { return before.ends_with(s); }) &&
                       llvm::any_of(std::array{")", "&&", "||", "?", ";"},
                                    [&](StringRef s) { return rest.starts_with(s); });
  constexpr size_t mostDigits = 9;
  return isAlone && llvm::is_contained({"<", "<=", ">", ">=", "==", "!="}, relation) &&
                 !number.empty() && number.size() <= mostDigits && !number.starts_with("0")
             ? " " + relation.str() + " " + number.str()
             : "";
}

void QuestionRecorder::MacroExpands(const Token &name, const clang::MacroDefinition &macro,
                                    clang::SourceRange range, const clang::MacroArgs *arguments) {
  if (!inUserCode)
    return;
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  if (arguments) {
    const Place end = sources.getExpansionRange(range.getEnd()).getEnd();
    Place &known = callEnds[sources.getFileID(end)];
    known = std::max(known, end);
  }
  const StringRef word = name.getIdentifierInfo()->getName();
  askAboutTarget(word, name.getLocation());
  if (!predefined.contains(macro.getMacroInfo()) || !varies(word))
    return;
  if (preprocessor.isParsingIfOrElifDirective())
    involved.insert(word.str());
  else
    ask(word.str() + comparisonAfter(name), name.getLocation());
}

void QuestionRecorder::HasInclude(Place, StringRef, bool, clang::OptionalFileEntryRef file,
                                  clang::SrcMgr::CharacteristicKind) {
  view.asksAboutHeaders |= inUserCode && !file;
}

void QuestionRecorder::SourceRangeSkipped(clang::SourceRange range, Place) {
  if (!inUserCode || asked.empty())
    return;
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  const clang::PresumedLoc first = sources.getPresumedLoc(range.getBegin());
  if (first.isValid())
    view.questions.skipped.push_back(
        {first.getFilename(), first.getLine(), sources.getPresumedLineNumber(range.getEnd())});
}

void QuestionRecorder::LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                                        clang::SrcMgr::CharacteristicKind, clang::FileID, Place) {
  if (reason != LexedFileChangeReason::EnterFile || file != preprocessor.getPredefinesFileID())
    return;
  if (const MacroInfo *kept = macroCalled(keptQuestions))
    for (const Token &token : kept->tokens())
      ask(StringRef(preprocessor.getSpelling(token)).trim('"').str(), {});
}

} // namespace kcheck::frontend
