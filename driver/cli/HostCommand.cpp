#include "analyzer/frontend/Toolkit.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/Process.h"
#include "driver/cli/Commands.h"
#include "driver/cli/Questions.h"
#include "driver/cli/Reporter.h"
#include "host/CompileCommands.h"
#include "host/Host.h"
#include "verify/SourceLines.h"

#include <llvm/ADT/StringExtras.h>

#include <future>

namespace kcheck::cli {
namespace {

using namespace host;
using report::Verdict;

constexpr const char *examples = R"(Examples:
  kcheck host launch.cpp -- -isystem "$TORCH/include"
  kcheck host -p build --view absl::Span -o kcheck.sarif

Exit status: 0 no view dangles, 1 one does, 2 bad usage or input, 3 one may, 4 kcheck failed.
)";

std::string viewName(llvm::StringRef name) {
  name.consume_front("::");
  const auto isName = [](llvm::StringRef part) {
    return !part.empty() && llvm::all_of(part, [](char c) { return llvm::isAlnum(c) || c == '_'; });
  };
  if (!llvm::all_of(llvm::split(name, "::"), isName))
    throw InputError("--view takes a class's name without template arguments, as in absl::Span, "
                     "not '" +
                     name.str() + "'");
  return name.str();
}

Arguments languageFlags(const std::string &path) {
  Arguments flags{"-resource-dir", frontend::findClangResources(), "-std=gnu++20", "-xc++"};
  if (!path.ends_with(".cu") && !path.ends_with(".cuh"))
    return flags;
  const std::vector<std::string> toolkit = frontend::findToolkit("");
  if (toolkit.empty())
    throw InputError("the host code in '" + path +
                     "' needs the CUDA Toolkit's headers; set KCHECK_CUDA_HOME");
  flags.insert(flags.end(),
               {"-xcuda", "--cuda-host-only", "-nocudainc", "-nocudalib", "-Xclang",
                "-target-sdk-version=12.0", "-include", "__clang_cuda_runtime_wrapper.h"});
  for (const std::string &folder : toolkit)
    flags.insert(flags.end(), {"-isystem", folder});
  return flags;
}

void describe(Result result, report::LaunchReport &file) {
  file.findings = std::move(result.findings);
  const auto count = [&](Verdict status) {
    return static_cast<unsigned>(
        std::ranges::count(file.findings, status, &report::Finding::status));
  };
  const unsigned refuted = count(Verdict::Refuted), unknown = count(Verdict::Unknown);
  file.obligations = {result.bindings, result.bindings - refuted - unknown, refuted, unknown};
  file.verdict = refuted > 0 ? Verdict::Refuted : unknown > 0 ? Verdict::Unknown : Verdict::Proved;
  file.assumptions = {"called functions keep no view that they are given, and no container is "
                      "resized while it is viewed"};
  constexpr size_t mostNamed = 8;
  if (const size_t all = result.unusedTemplates.size(); all > mostNamed) {
    result.unusedTemplates.resize(mostNamed);
    result.unusedTemplates.push_back("and " + std::to_string(all - mostNamed) + " more");
  }
  if (!result.unusedTemplates.empty())
    file.assumptions.push_back("no view dangles in the templates that are not instantiated: " +
                               llvm::join(result.unusedTemplates, ", "));
  verify::attachSourceLines(file);
}

class HostCommand {
public:
  HostCommand()
      : parser("kcheck host FILE.cpp... [-p BUILD_DIR] [options] [-- compiler flags]",
               "Finds views of sizes and strides that outlive their storage in launcher code.",
               examples) {
    questions.declare(parser);
    parser.option("-p,--build-dir", "BUILD_DIR", buildFolder,
                  "Take flags from its compile_commands.json; without FILE, check all it lists");
    parser.option("--view", "CLASS", views, "Another non-owning view, as absl::Span; repeatable");
    parser.option("-j,--jobs", "N", jobs, "Files to check at once (default: all cores)");
    reporter.emplace(parser);
  }

  int run(const Arguments &arguments) {
    return reporter->run(arguments, [&] {
      if (const std::optional<std::string> answer = questions.answer()) {
        writeFile("-", *answer);
        return false;
      }
      checkAll();
      return true;
    });
  }

private:
  ArgumentParser parser;
  Questions questions;
  std::optional<Reporter> reporter;
  std::optional<std::string> buildFolder, jobs;
  Arguments views;
  std::optional<CompileCommands> commands;

  Job jobFor(const std::string &path) const {
    if (path == "-")
      throw InputError("kcheck host reads files, not standard input");
    readFile(path);
    Job job{path, languageFlags(path), views};
    if (commands)
      llvm::append_range(job.flags, commands->flagsFor(path));
    llvm::append_range(job.flags, parser.trailing);
    return job;
  }

  report::LaunchReport checkFile(const std::string &path) const {
    const auto start = std::chrono::steady_clock::now();
    report::LaunchReport file{.source = path, .checks = {danglingShape}};
    try {
      Result result;
      batch::onLargeStack([&, job = jobFor(path)] { result = check(job); });
      if (!result.errors.empty())
        throw InputError("'" + path + "' does not compile:\n" + result.errors);
      describe(std::move(result), file);
    } catch (const InputError &error) {
      file.error = error.what();
    }
    file.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return file;
  }

  void checkAll() {
    views = splitAtCommas(views);
    for (std::string &view : views)
      view = viewName(view);
    const unsigned wanted = jobs ? parseCount("-j", *jobs, 0) : 0;
    const size_t atOnce = wanted > 0 ? wanted : batch::usableCores();
    if (buildFolder)
      commands.emplace(*buildFolder);
    const Arguments files =
        parser.operands.empty() && commands ? commands->sources() : parser.operands;
    if (files.empty())
      throw InputError(commands ? "the compilation database lists no C++ file"
                                : "no input; name a C++ file or a build folder, or see --help");

    reporter->expect(files.size());
    std::vector<std::future<report::LaunchReport>> started;
    for (size_t done = 0; done < files.size(); ++done) {
      while (started.size() < std::min(done + atOnce, files.size()))
        started.push_back(std::async(std::launch::async, &HostCommand::checkFile, this,
                                     std::cref(files[started.size()])));
      reporter->add(started[done].get());
      reporter->showProgress(done + 1);
    }
  }
};

} // namespace

int runHost(const Arguments &arguments) { return HostCommand().run(arguments); }

} // namespace kcheck::cli
