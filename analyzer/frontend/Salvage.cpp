#include "analyzer/frontend/Salvage.h"

#include "analyzer/frontend/Ast.h"
#include "analyzer/frontend/ClangSession.h"
#include "analyzer/frontend/HostLibraries.h"
#include "analyzer/frontend/Prelude.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FormatVariadic.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

constexpr unsigned maxErrors = 1000, maxRuns = 16;

Breakage errorAt(const SourceManager &sources, clang::SourceLocation place,
                 const llvm::Twine &message) {
  const PresumedLoc at = sources.getPresumedLoc(sources.getFileLoc(place));
  if (at.isInvalid())
    return {("error: " + message).str()};
  return {llvm::formatv("{0}:{1}:{2}: error: {3}", at.getFilename(), at.getLine(), at.getColumn(),
                        message)
              .str(),
          {at.getFilename(), at.getLine(), at.getColumn()}};
}

void addInstantiations(const DeclContext &scope, std::vector<std::string> &names) {
  for (const Decl *member : scope.noload_decls()) {
    if (isa<NamespaceDecl, LinkageSpecDecl>(member))
      addInstantiations(*cast<DeclContext>(member), names);
    const auto *pattern = dyn_cast<FunctionTemplateDecl>(member);
    if (!pattern || !pattern->isFirstDecl() ||
        !pattern->getTemplatedDecl()->hasAttr<CUDAGlobalAttr>())
      continue;
    for (const FunctionDecl *kernel : pattern->specializations())
      // A lambda's type has no name to look it up by.
      if (std::string name = kernelName(*kernel);
          kernel->hasBody() && !kernel->isInvalidDecl() && !StringRef(name).contains("(lambda"))
        names.push_back(std::move(name));
  }
}

} // namespace

/// Notes the conditions that could come out otherwise with the missing headers.
class Salvage::Conditions : public PPCallbacks {
public:
  Conditions(Salvage &salvage, Preprocessor &preprocessor)
      : salvage(salvage), preprocessor(preprocessor), sources(preprocessor.getSourceManager()) {}

  bool FileNotFound(StringRef name) override {
    // The C++ library's headers have no extension.
    return salvage.lacksStandardHeaders &&
           (name.find_first_of("./") == StringRef::npos || name.starts_with("sys/") ||
            name == "unistd.h" || name == "time.h");
  }

  void Endif(clang::SourceLocation end, clang::SourceLocation start) override {
    if (salvage.missingHeaders.empty() || sources.isInSystemHeader(start))
      return;
    const StringRef text(sources.getCharacterData(start),
                         sources.getFileOffset(end) - sources.getFileOffset(start));
    llvm::StringSet<> words;
    addIdentifiers(text, words);
    const bool guardsDirectives =
        words.contains("define") || words.contains("undef") || words.contains("include");
    for (Test &test : open.lookup(start)) {
      test.guardsDirectives = guardsDirectives;
      salvage.tests.push_back(std::move(test));
    }
  }

  void If(clang::SourceLocation place, SourceRange, ConditionValueKind) override {
    tested(place, place);
  }
  void Ifdef(clang::SourceLocation place, const Token &, const MacroDefinition &) override {
    tested(place, place);
  }
  void Ifndef(clang::SourceLocation place, const Token &, const MacroDefinition &) override {
    tested(place, place);
  }
  void Elif(clang::SourceLocation place, SourceRange, ConditionValueKind,
            clang::SourceLocation start) override {
    tested(place, start);
  }

private:
  void tested(clang::SourceLocation place, clang::SourceLocation start) {
    if (salvage.missingHeaders.empty() || sources.isInSystemHeader(place))
      return;
    Lexer lexer(sources.getFileID(place), sources.getBufferOrFake(sources.getFileID(place)),
                sources, preprocessor.getLangOpts());
    lexer.seek(sources.getFileOffset(place), false);
    llvm::SetVector<const IdentifierInfo *> names;
    Token token;
    while (!lexer.LexFromRawLexer(token) && !token.isAtStartOfLine())
      if (token.is(tok::raw_identifier))
        names.insert(preprocessor.getIdentifierInfo(token.getRawIdentifier()));
    for (size_t i = 0; i < names.size(); ++i)
      if (const MacroInfo *macro = preprocessor.getMacroInfo(names[i])) {
        for (const Token &part : macro->tokens())
          if (part.getIdentifierInfo())
            names.insert(part.getIdentifierInfo());
      } else {
        for (const std::string &header : salvage.missingHeaders)
          if (mayDefine(header, names[i]->getName()))
            open[start].push_back({salvage.tokens.size(), false,
                                   errorAt(sources, place,
                                           "the code tests " + names[i]->getName() + ", which '" +
                                               header + "' may define, but that was not found")});
      }
  }

  Salvage &salvage;
  Preprocessor &preprocessor;
  const SourceManager &sources;
  /// By the place of their #if.
  llvm::DenseMap<clang::SourceLocation, std::vector<Test>> open;
};

bool Salvage::run(CompileJob job, llvm::function_ref<bool(const CompileJob &)> compile, Unit &unit,
                  CompileErrors &errors) {
  job.salvage = this;
  bool compiles = compile(job) && doubt.empty();
  if (!compiles && !stuck) {
    skipping = true;
    for (const std::string &name : instantiations)
      if (!llvm::is_contained(job.lookups, name))
        job.lookups.push_back(name);
    compiles = compile(job);
    // Later errors follow from what was left out.
    const CompileErrors first = errors;
    for (unsigned runs = 0; !compiles && !stuck && runs < maxRuns && std::exchange(shrank, false);
         ++runs)
      compiles = compile(job);
    compiles &= !stuck && (!unit.kernels.empty() || !unit.templates.empty() || firstError.empty());
    if (!doubt.empty())
      errors = {.text = doubt + "\n", .missingHeader = missingHeaders.front()};
    else if (!compiles)
      errors = first;
  }
  if (!compiles || !doubt.empty())
    return false;
  unit.brokenKernels = brokenKernels;
  addWarnings(job.path, unit);
  return true;
}

void Salvage::addWarnings(const std::string &path, Unit &unit) const {
  for (const std::string &header : missingHeaders)
    unit.warnings.push_back(path + ": '" + header +
                            "' was not found, and is taken to declare only host code");
  if (skipping)
    unit.warnings.push_back(
        path + ": host functions were skipped, since the file does not compile with them");
  if (!firstError.empty())
    unit.warnings.push_back(
        path + ": declarations that do not compile were left out, the first for " + firstError);
}

void Salvage::begin(CompilerInstance &current) {
  compiler = &current;
  tokens.clear();
  blamed.clear();
  tests.clear();
  compiler->getDiagnostics().setErrorLimit(maxErrors);
  compiler->getPreprocessor().addPPCallbacks(
      std::make_unique<Conditions>(*this, compiler->getPreprocessor()));
}

void Salvage::take(Token &token) {
  const SourceManager &sources = compiler->getSourceManager();
  const clang::SourceLocation place = token.getLocation();
  if (token.isOneOf(tok::eof, tok::annot_pragma_pack) ||
      sources.isInSystemHeader(sources.getExpansionLoc(place)))
    return;
  const bool omits = tokens.size() < omitted.size() && omitted[tokens.size()];
  tokens.push_back(token);
  // Each becomes an empty declaration.
  if (omits) {
    token.startToken();
    token.setKind(tok::semi);
    token.setLocation(place);
  }
}

void Salvage::blame(const Diagnostic &error) {
  // What the preprocessor refuses belongs to no declaration, and an assertion that fails may well
  // say that the kernels are compiled with the wrong settings.
  const unsigned id = error.getID();
  stuck |= (id >= diag::DIAG_START_LEX && id < diag::DIAG_START_PARSE) ||
           (skipping && (id == diag::err_static_assert_failed ||
                         id == diag::err_static_assert_requirement_failed));
  if (stuck || !skipping || !compiler || !compiler->hasSema())
    return;
  llvm::SmallString<128> message;
  error.FormatDiagnostic(message);
  Error &added = blamed.emplace_back();
  added.breakage = errorAt(compiler->getSourceManager(), error.getLocation(), message);
  for (const Sema::CodeSynthesisContext &step : compiler->getSema().CodeSynthesisContexts)
    added.places.push_back(step.PointOfInstantiation);
  added.places.push_back(error.getLocation());
}

void Salvage::end() {
  const llvm::scope_exit forget([&] { compiler = nullptr; });
  declarations = outline(tokens);
  doubt.clear();
  for (const Test &test : tests)
    if (doubt.empty() && (!skipping || test.guardsDirectives ||
                          llvm::none_of(declarations, [&](const OutlinedDeclaration &declaration) {
                            return declaration.hostBody < test.token &&
                                   test.token < declaration.end;
                          })))
      doubt = test.error.text;
  if (!skipping) {
    instantiations.clear();
    addInstantiations(*compiler->getASTContext().getTranslationUnitDecl(), instantiations);
    return;
  }
  omitted.resize(std::max(omitted.size(), tokens.size()));
  for (const Error &error : blamed)
    for (const clang::SourceLocation place : error.places)
      if (const std::optional<size_t> index = declarationAt(place)) {
        omit(*index, error.breakage);
        // At once, so that they are blamed on this error and not on those that follow from it.
        omitDependents();
        break;
      }
}

std::optional<size_t> Salvage::declarationAt(clang::SourceLocation place) const {
  const SourceManager &sources = compiler->getSourceManager();
  if (place.isInvalid() || sources.isInSystemHeader(sources.getExpansionLoc(place)) ||
      sources.getPresumedLoc(place).getFilename() == lookupFile)
    return std::nullopt;
  // The last token at or before it, which is in the same file or expansion of a macro.
  const auto distance = [&](const Token &token) {
    return place.getRawEncoding() - token.getLocation().getRawEncoding();
  };
  if (tokens.empty())
    return std::nullopt;
  const size_t position = std::ranges::min_element(tokens, {}, distance) - tokens.begin();
  const auto found =
      std::ranges::upper_bound(declarations, position, {}, &OutlinedDeclaration::end);
  if (found == declarations.end() || found->begin > position)
    return std::nullopt;
  return found - declarations.begin();
}

bool Salvage::hasNamesake(size_t index, StringRef name) const {
  ASTContext &context = compiler->getASTContext();
  return llvm::any_of(context.getTranslationUnitDecl()->lookup(&context.Idents.get(name)),
                      [&](const NamedDecl *other) {
                        return llvm::any_of(other->redecls(), [&](const Decl *declaration) {
                          return declarationAt(declaration->getLocation()) != index;
                        });
                      });
}

void Salvage::omit(size_t index, const Breakage &cause) {
  const OutlinedDeclaration &declaration = declarations[index];
  if (omitted[declaration.begin])
    return;
  stuck |= declaration.actsUnnamed;
  shrank = true;
  std::fill_n(omitted.begin() + static_cast<ptrdiff_t>(declaration.begin),
              declaration.end - declaration.begin, true);
  if (firstError.empty())
    firstError = cause.text;
  for (const StringRef name : declaration.names) {
    // A use of a plain global that is gone is an error, so a local variable may share its name.
    if (!declaration.isPlainGlobal || hasNamesake(index, name))
      poisoned.try_emplace(name, cause);
    if (declaration.isKernel)
      brokenKernels.emplace(name, cause);
  }
}

/// Without a declaration, a use of its name could mean another overload or specialisation.
void Salvage::omitDependents() {
  while (followed != poisoned.size()) {
    followed = poisoned.size();
    for (const auto [index, declaration] : llvm::enumerate(declarations))
      for (size_t at = declaration.begin; at < declaration.hostBody; ++at)
        if (tokens[at].is(tok::identifier))
          if (const auto found = poisoned.find(tokens[at].getIdentifierInfo()->getName());
              found != poisoned.end() && declarationAt(tokens[at].getLocation())) {
            omit(index, found->second);
            break;
          }
  }
}

} // namespace kcheck::frontend
