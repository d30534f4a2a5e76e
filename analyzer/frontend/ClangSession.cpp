#include "analyzer/frontend/ClangSession.h"

#include "analyzer/frontend/Excerpt.h"
#include "analyzer/frontend/Limits.h"
#include "analyzer/frontend/NvccLanguage.h"
#include "analyzer/frontend/PathUses.h"
#include "analyzer/frontend/Salvage.h"
#include "analyzer/frontend/UserView.h"

#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <pthread.h>

namespace kcheck::frontend {
namespace {

/// Words the first few errors, with their notes.
class ErrorCollector : public clang::DiagnosticConsumer {
public:
  explicit ErrorCollector(Salvage *salvage) : salvage(salvage) {}

  CompileErrors errors;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override {
    const bool isNote = level == clang::DiagnosticsEngine::Note;
    if (level < clang::DiagnosticsEngine::Error && !(isNote && NumErrors > 0))
      return;
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    if (salvage && !isNote)
      salvage->blame(diagnostic);
    notes = isNote ? notes + 1 : 0;
    clang::PresumedLoc place;
    clang::SourceLocation location = diagnostic.getLocation();
    if (location.isValid() && diagnostic.hasSourceManager()) {
      location = diagnostic.getSourceManager().getFileLoc(location);
      place = diagnostic.getSourceManager().getPresumedLoc(location);
    }
    const bool inLookup = place.isValid() && place.getFilename() == lookupFile;
    if (NumErrors == 1 && place.isValid()) {
      const clang::SourceManager &sources = diagnostic.getSourceManager();
      for (const clang::PresumedLoc &at :
           {place, sources.getPresumedLoc(sources.getSpellingLoc(diagnostic.getLocation()))})
        if (at.isValid())
          errors.places.push_back({at.getFilename(), at.getLine(), at.getColumn()});
      errors.deliberate |= llvm::is_contained({+clang::diag::err_pp_hash_error,
                                               +clang::diag::err_static_assert_failed,
                                               +clang::diag::err_static_assert_requirement_failed},
                                              diagnostic.getID());
    }
    if (NumErrors == 1) {
      errors.syntax = clang::DiagnosticIDs::getCategoryNameFromID(
                          clang::DiagnosticIDs::getCategoryNumberForDiag(diagnostic.getID())) ==
                          "Parse Issue" ||
                      diagnostic.getID() == clang::diag::err_expected;
      if (inLookup)
        errors.lookup = place.getLine() - 1;
      if (diagnostic.getID() == clang::diag::err_pp_file_not_found)
        errors.missingHeader = diagnostic.getArgStdStr(0);
    }
    if (NumErrors > maxErrors || notes > maxNotes)
      return;

    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    const bool shown = place.isValid() && !inLookup &&
                       !llvm::StringRef(place.getFilename()).starts_with(builtinFolder);
    if (isNote && !shown)
      return;
    llvm::raw_string_ostream out(errors.text);
    if (shown)
      out << place.getFilename() << ':' << place.getLine() << ':' << place.getColumn() << ": ";
    out << (isNote ? "note: " : "error: ") << message.substr(0, maxMessageBytes) << '\n';
    if (shown) {
      const auto [file, offset] = diagnostic.getSourceManager().getDecomposedLoc(location);
      const size_t column = place.getColumn() - 1;
      const llvm::StringRef rest =
          diagnostic.getSourceManager().getBufferData(file).substr(offset - column);
      out << excerpt(rest.substr(0, rest.find_first_of("\r\n")), column);
    }
  }

private:
  static constexpr unsigned maxErrors = 3;
  static constexpr unsigned maxNotes = 3;
  static constexpr size_t maxMessageBytes = 1000;
  Salvage *salvage;
  unsigned notes = 0;
};

/// The address at which a quarter of this thread's remaining stack is used.
uintptr_t quarterOfStack() {
  pthread_attr_t attributes;
  void *end = nullptr;
  size_t bytes = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &end, &bytes);
  pthread_attr_destroy(&attributes);
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return here - (here - reinterpret_cast<uintptr_t>(end)) / 4;
}

/// Ends the file early when it nests too deeply for the stack, now or in the passes that follow.
class NestingGuard {
public:
  NestingGuard(clang::DiagnosticsEngine &diagnostics, bool &tripped)
      : diagnostics(diagnostics), tripped(tripped) {}

  void operator()(clang::Token &token) {
    using namespace clang::tok;
    if (token.isOneOf(l_paren, l_square, l_brace))
      open.push_back(token.getKind());
    else if (token.isOneOf(r_paren, r_square, r_brace) && !open.empty())
      open.pop_back();
    // The items of a braced list lie side by side; any other run of tokens may nest.
    const bool separates = token.isOneOf(semi, r_brace) ||
                           (token.is(comma) && !open.empty() && open.back() == l_brace);
    run = separates ? 0 : run + 1;

    if (!tripped && open.size() > limits::bracketDepth)
      refuse(token, "brackets nest more than %0 deep, which is kcheck's limit",
             limits::bracketDepth);
    else if (!tripped && run > limits::statementTokens)
      refuse(token, "a statement has more than %0 tokens, which is kcheck's limit",
             limits::statementTokens);
    else if (!tripped && reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < lowestFrame)
      refuse(token, "the code nests more deeply than kcheck's stack allows", 0);
    if (tripped && !token.isAnnotation()) {
      token.setKind(eof);
      token.setEofData(nullptr);
    }
  }

private:
  template <unsigned N>
  void refuse(const clang::Token &token, const char (&text)[N], unsigned limit) {
    tripped = true;
    diagnostics.Report(token.getLocation(),
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Fatal, text))
        << limit;
  }

  clang::DiagnosticsEngine &diagnostics;
  bool &tripped;
  uintptr_t lowestFrame = quarterOfStack();
  std::vector<clang::tok::TokenKind> open;
  unsigned run = 0;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> fileSystemFor(const CompileJob &job) {
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  for (const auto &[path, contents] : job.memoryFiles)
    memory->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(contents, path, false));
  auto overlay =
      llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(job.dependencies->fileSystem());
  overlay->pushOverlay(memory);
  return overlay;
}

} // namespace

CompileErrors runClang(const CompileJob &job, clang::FrontendAction &action,
                       llvm::StringRef suffix) {
  ErrorCollector collector(job.salvage);
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  {
    std::vector<const char *> arguments;
    arguments.reserve(job.arguments.size());
    for (const std::string &argument : job.arguments)
      arguments.push_back(argument.c_str());
    clang::DiagnosticOptions options;
    clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options, &collector,
                                         false);
    if (!clang::CompilerInvocation::CreateFromArgs(*invocation, arguments, diagnostics))
      return collector.errors;
  }
  invocation->getFrontendOpts().Inputs = {
      clang::FrontendInputFile(job.path, clang::InputKind(clang::Language::CUDA))};
  invocation->getFrontendOpts().SkipFunctionBodies =
      job.salvage && job.salvage->skipsHostFunctions();
  invocation->getPreprocessorOpts().addRemappedFile(
      job.path,
      llvm::MemoryBuffer::getMemBufferCopy((job.text + suffix).str(), job.path).release());

  adoptNvccLayout(*invocation);

  clang::CompilerInstance compiler(invocation);
  compiler.setVirtualFileSystem(fileSystemFor(job));
  compiler.createDiagnostics(&collector, false);
  if (!compiler.createTarget() ||
      !action.BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs.front()))
    return collector.errors;
  adoptNvccGrammar(compiler);
  compiler.getPreprocessor().setTokenWatcher(
      [&job, guard = NestingGuard(compiler.getDiagnostics(), collector.errors.pastLimit),
       paths = PathUses(compiler, job),
       commas = AssemblyCommas(compiler.getPreprocessor())](const clang::Token &token) mutable {
        // The watcher's token is the one that the parser is about to get.
        auto &next = const_cast<clang::Token &>(token);
        guard(next);
        paths(next);
        if (job.salvage)
          job.salvage->take(next);
        commas(next);
      });
  job.view->installIn(compiler.getPreprocessor());
  if (job.observer)
    job.observer->begin(compiler);
  if (job.salvage)
    job.salvage->begin(compiler);
  llvm::consumeError(action.Execute());
  if (job.salvage)
    job.salvage->end();
  if (job.observer)
    job.observer->end(compiler);
  action.EndSourceFile();
  return std::move(collector.errors);
}

std::vector<std::string> hostIncludeFolders(const std::string &resourceFolder) {
  clang::DiagnosticOptions diagnosticOptions;
  clang::CreateInvocationOptions options;
  options.Diags = llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(
      clang::DiagnosticIDs::create(), diagnosticOptions, new clang::IgnoringDiagConsumer);
  const auto invocation =
      clang::createInvocation({"/usr/bin/clang++", "--no-default-config", "-resource-dir",
                               resourceFolder.c_str(), "-xc++", "-"},
                              options);
  std::vector<std::string> folders;
  if (invocation)
    for (const auto &entry : invocation->getHeaderSearchOpts().UserEntries)
      // The other groups come from the environment.
      if (entry.Group == clang::frontend::System || entry.Group == clang::frontend::ExternCSystem)
        folders.push_back(entry.Path);
  return folders;
}

} // namespace kcheck::frontend
