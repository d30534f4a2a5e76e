// Compiles a file with the cheapest set of headers that will do.

#include "analyzer/frontend/ReadCuda.h"

#include "analyzer/frontend/ClangArguments.h"
#include "analyzer/frontend/CompileHost.h"
#include "analyzer/frontend/HostLibraries.h"
#include "analyzer/frontend/PrecompiledJob.h"
#include "analyzer/frontend/Prelude.h"
#include "analyzer/frontend/Prepare.h"
#include "analyzer/frontend/Salvage.h"
#include "analyzer/frontend/SearchPaths.h"
#include "analyzer/frontend/StandIns.h"
#include "analyzer/frontend/Toolkit.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/TargetParser/Host.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;
using Strings = std::vector<std::string>;

/// The Toolkit's headers that work on top of our prelude.
constexpr StringRef smallFloatHeaders[] = {"cuda_fp16.h",     "cuda_bf16.h", "cuda_fp8.h",
                                           "cuda_fp6.h",      "cuda_fp4.h",  "mma.h",
                                           "math_constants.h"};

/// The C++ library's headers that work on top of our prelude.
bool isFreestanding(StringRef header) {
  return header == "type_traits" || header == "limits" || header == "initializer_list";
}

/// Whether a name needs the compiler, and is nothing but a name.
bool needsLookup(StringRef name, Side side) {
  return (side == Side::Host ? name != "main" : name.rtrim().ends_with(">")) &&
         name.find_first_of("#;\"\\\n\r") == StringRef::npos && !name.contains("//") &&
         !name.contains("/*");
}

class CudaReader {
public:
  CudaReader(const Source &source, const std::string &text, Dependencies &dependencies,
             UserView &view, Side side)
      : source(source), text(text), dependencies(dependencies), view(view), side(side),
        flags(sortFlags(withSearchPaths(source.flags, dependencies))) {
    view.systemFolders = flags.systemFolders;
    llvm::StringSet<> seen;
    for (const std::string &name : source.wantedKernels)
      if (needsLookup(name, side) && seen.insert(name).second)
        lookups.push_back(name);
  }

  Unit read() {
    findNeeds();
    if (side == Side::Host)
      return readHostSide();
    if (!foreignHeaders.empty())
      toolkit = dependencies.toolkitFolders(flags.toolkitFolder);
    if (tryLight() && !needsRealHeaders())
      return finish();
    if (suggestsDefaultDevice() && tryAllOnDevice())
      return finish();
    // Other headers would not mend the grammar.
    const bool needsHeaders = !errors.syntax || !foreignHeaders.empty() || needsRealHeaders();
    if (needsHeaders)
      toolkit = dependencies.toolkitFolders(flags.toolkitFolder);
    if (!toolkit.empty() && tryToolkit())
      return finish();

    salvaging = true;
    if (!toolkit.empty() && tryToolkit())
      return finish();
    const CompileErrors withToolkit = errors;
    if (tryPrelude(wholePrelude() + "#include <kcheck_before_toolkit.h>\n") && !needsRealHeaders())
      return finish();
    if (!toolkit.empty())
      errors = withToolkit;
    fail();
  }

private:
  /// Host code needs the real headers, and none of it can be left out.
  Unit readHostSide() {
    toolkit = dependencies.toolkitFolders(flags.toolkitFolder);
    if (toolkit.empty())
      throw CompileFailure("following host code takes the CUDA Toolkit's headers; set CUDA_HOME, "
                           "or pip install nvidia-cuda-runtime nvidia-cuda-crt nvidia-cuda-cccl",
                           {}, false, {});
    if (!tryToolkit())
      fail();
    return finish();
  }

  /// Finds the names that the code mentions and the headers that it includes from elsewhere.
  void findNeeds() {
    const auto includesFile = [](StringRef flag) { return flag.starts_with("-include"); };
    if (StringRef(text).contains("include") || llvm::any_of(flags.preprocessor, includesFile)) {
      CompileJob job = newJob();
      const std::string qualifiers = "#pragma clang system_header\n" + prelude.declarationsFor({});
      addForcedInclude(job, qualifiers);
      llvm::append_range(job.arguments, flags.preprocessor);
      needs = scan(job);
    }
    addIdentifiers(text, needs.identifiers);
    for (const std::string &words : llvm::concat<const std::string>(flags.preprocessor, lookups))
      addIdentifiers(words, needs.identifiers);
    // With them, a source could show kcheck another launcher than the compiler gets.
    for (const StringRef name : needs.identifiers.keys())
      if (side == Side::Host && name.starts_with_insensitive("__kcheck_"))
        throw CompileFailure("'" + source.path + "' uses the name '" + name.str() +
                                 "', which is kcheck's own",
                             {}, true, {});
    if (StringRef(text).contains("<<<"))
      needs.identifiers.insert("__cudaPushCallConfiguration");

    usesTorchStandIn = adoptTorchStandIn(needs.directives, [&](StringRef header) {
      return llvm::any_of(flags.systemFolders, [&](const std::string &folder) {
        return dependencies.exists((folder + "/" + header).str());
      });
    });
    if (!needs.directives.empty())
      headers = lightHeaders();
    for (const Directive &directive : needs.directives) {
      if (directive.kind != Directive::Kind::Include)
        continue;
      if (const auto light = headers.find(directive.name); light != headers.end())
        addIdentifiers(light->second, needs.identifiers);
      else
        foreignHeaders.push_back(directive.name);
    }
  }

  /// Whether the code asked for something that nvcc's headers may have and the light ones lack.
  bool needsRealHeaders() const {
    return view.asksAboutHeaders && view.toolchain.compiler != launch::Toolchain::Compiler::Nvrtc &&
           !dependencies.toolkitFolders(flags.toolkitFolder).empty();
  }

  CompileJob newJob() const {
    Strings arguments = clangArguments(source, flags);
    if (side == Side::Host)
      arguments = forHost(std::move(arguments));
    // The user's libraries are precompiled in the user's view, which must then be part of the key.
    if (!flags.systemFolders.empty())
      arguments.push_back("-D__KCHECK_VIEW=" + view.digest());
    return {.arguments = std::move(arguments),
            .path = source.path,
            .text = text,
            .dependencies = &dependencies,
            .view = &view};
  }

  static void addForcedInclude(CompileJob &job, const std::string &contents) {
    job.memoryFiles.emplace_back(builtinPath("prelude.h"), contents);
    llvm::append_values(job.arguments, "-include", builtinPath("prelude.h"));
  }

  void addSystemFolders(CompileJob &job, const Strings &folders) {
    systemFolders = flags.systemFolders;
    llvm::append_range(systemFolders, folders);
    for (const std::string &folder : systemFolders)
      llvm::append_values(job.arguments, "-internal-isystem", folder);
    missingHeaders.clear();
    for (const std::string &header : foreignHeaders)
      if (salvaging && isHostLibraryHeader(header) && !llvm::is_contained(missingHeaders, header) &&
          llvm::none_of(systemFolders, [&](const std::string &folder) {
            return dependencies.exists(folder + "/" + header);
          })) {
        missingHeaders.push_back(header);
        job.memoryFiles.emplace_back(builtinPath(header), "");
      }
  }

  CompileJob lightJob() {
    CompileJob job = newJob();
    for (const auto &header : headers)
      job.memoryFiles.emplace_back(builtinPath(header.first()), header.second);
    llvm::sort(job.memoryFiles);
    Strings folders{builtinFolder.str()};
    llvm::append_range(folders, toolkit);
    if (llvm::any_of(foreignHeaders, isFreestanding)) {
      llvm::append_range(folders, dependencies.hostFolders());
      llvm::append_values(job.arguments, "-aux-triple", llvm::sys::getProcessTriple());
    }
    addSystemFolders(job, folders);
    return job;
  }

  std::string wholePrelude() const {
    return prelude.allDeclarations() + "#include <kcheck_implied.h>\n";
  }

  bool tryLight() {
    if (foreignHeaders.empty())
      return tryPrelude(prelude.declarationsFor(needs.identifiers)) || tryPrelude(wholePrelude());
    const auto fitsPrelude = [&](StringRef name) {
      return isFreestanding(name) ||
             (!toolkit.empty() && llvm::is_contained(smallFloatHeaders, name));
    };
    return llvm::all_of(foreignHeaders, fitsPrelude) && tryPrecompiledPrelude();
  }

  /// nvcc too refuses a call from the device to the host, but it may accept other mixtures.
  bool suggestsDefaultDevice() const {
    const bool isNvrtc = view.toolchain.compiler == launch::Toolchain::Compiler::Nvrtc;
    return StringRef(errors.text).contains(isNvrtc ? "__host__ function" : "to __host__ function");
  }

  /// What NVRTC does under -default-device, which its users commonly pass.
  bool tryAllOnDevice() {
    const CompileErrors before = errors;
    allOnDevice = true;
    const bool compiles = tryLight();
    allOnDevice = false;
    if (compiles)
      unit.warnings.push_back(source.path + ": functions without __device__ were compiled for the "
                                            "device, as NVRTC does under -default-device");
    else
      errors = before;
    return compiles;
  }

  bool tryPrelude(const std::string &declarations) {
    if (headers.empty() && StringRef(declarations).contains("#include"))
      headers = lightHeaders();
    CompileJob job = lightJob();
    const std::string contents = "#pragma clang system_header\n" + declarations;
    addForcedInclude(job, contents);
    return tryJob(std::move(job));
  }

  bool tryPrecompiledPrelude() {
    CompileJob job = lightJob();
    const std::string contents = prelude.allDeclarations() + "#include <kcheck_before_toolkit.h>\n";
    job.memoryFiles.emplace_back(builtinPath("prelude.h"), contents);
    // Unless code can ask whether a conversion exists, taking one away changes nothing or fails.
    job.explicitHalfConversions = llvm::none_of(needs.identifiers.keys(), [](StringRef name) {
      return name == "..." || name == "type_traits" || name == "decltype" || name == "requires" ||
             name.starts_with("__is_");
    });
    return tryPrecompiled(job, "#include <prelude.h>\n");
  }

  /// NVRTC has no C++ library, so code for it fills `std` itself. The Toolkit's headers need the
  /// real one here, and the user's must then go by another name. The language would no longer find
  /// a std::tuple_size in it.
  bool clashesWithStandardLibrary() const {
    return view.toolchain.compiler == launch::Toolchain::Compiler::Nvrtc && errors &&
           !errors.syntax && needs.identifiers.contains("namespace") &&
           needs.identifiers.contains("std") && !needs.identifiers.contains("tuple_size");
  }

  bool tryToolkit() {
    const std::string resources = findClangResources();
    const Strings host = dependencies.hostFolders();
    Strings folders{resources + "/include/cuda_wrappers"};
    llvm::copy_if(toolkit, std::back_inserter(folders),
                  [](StringRef folder) { return folder != "/usr/include"; });
    llvm::append_range(folders, host);
    folders.push_back(builtinFolder.str());

    CompileJob job = newJob();
    if (side == Side::Device)
      llvm::append_values(job.arguments, "-aux-triple", llvm::sys::getProcessTriple());
    addSystemFolders(job, folders);
    if (usesTorchStandIn)
      addTorchStandIn(job);
    // Clang's wrapper wants this header of cuRAND, which comes in a package of its own.
    job.memoryFiles.emplace_back(builtinPath("curand_mtgp32_kernel.h"), "");
    const std::string contents = side == Side::Host ? hostPrelude(prelude.toolkitDeclarations())
                                                    : prelude.toolkitDeclarations();
    job.memoryFiles.emplace_back(builtinPath("prelude.h"), contents);
    if (tryPrecompiled(job, "#include <prelude.h>\n"))
      return true;
    if (clashesWithStandardLibrary() && view.macros.try_emplace("std", "__kcheck_std").second)
      return tryToolkit();
    if (foreignHeaders.empty() && errors)
      return false;
    // The headers may depend on the code before them, which precompiling leaves out.
    llvm::append_values(job.arguments, "-include", "prelude.h");
    return tryJob(std::move(job));
  }

  bool tryPrecompiled(const CompileJob &base, const std::string &opening) {
    errors = {};
    return withPrecompiledHeaders(base, flags, opening, needs.directives, [&](CompileJob job) {
      if (job.explicitHalfConversions && tryJob(job) && unit.rejectedNames.empty())
        return true;
      job.explicitHalfConversions = false;
      return tryJob(std::move(job));
    });
  }

  bool tryJob(CompileJob job) {
    llvm::append_range(job.arguments, flags.preprocessor);
    job.lookups = lookups;
    if (allOnDevice) {
      job.memoryFiles.emplace_back(builtinPath("device.h"),
                                   "#define __KCHECK_ALL_ON_DEVICE\n"
                                   "#pragma clang force_cuda_host_device begin\n");
      llvm::append_values(job.arguments, "-include", builtinPath("device.h"));
      job.text += "\n\n#pragma clang force_cuda_host_device end\n";
    }
    if (!salvaging)
      return tryLookups(std::move(job));
    const bool lacksStandardHeaders = !llvm::is_contained(job.arguments, "-aux-triple");
    return Salvage(missingHeaders, lacksStandardHeaders)
        .run(
            std::move(job), [&](const CompileJob &next) { return tryLookups(next); }, unit, errors);
  }

  bool tryLookups(CompileJob job) {
    view.asksAboutHeaders = false;
    std::map<std::string, std::string> rejected;
    while (true) {
      unit.module.reset();
      unit = Unit{.rejectedNames = rejected};
      errors = side == Side::Host ? compileHost(job, unit) : compile(job, unit);
      if (errors.pastLimit)
        fail();
      if (!errors.lookup || *errors.lookup >= job.lookups.size())
        return !errors;
      // One bad name must not keep the file's other kernels from being checked.
      rejected[job.lookups[*errors.lookup]] = StringRef(errors.text).rtrim();
      job.lookups.erase(job.lookups.begin() + static_cast<ptrdiff_t>(*errors.lookup));
    }
  }

  Unit finish() {
    systemFolders.push_back(builtinFolder.str());
    adoptCompiledModule(*unit.module, systemFolders);
    return std::move(unit);
  }

  [[noreturn]] void fail() const {
    std::string message = "'" + source.path + "' does not compile:\n" + errors.text;
    if (toolkit.empty() && !errors.syntax && !errors.pastLimit)
      message += "note: no CUDA Toolkit was found, so only kcheck's own declarations were "
                 "available; if the code "
                 "needs more, set CUDA_HOME, or pip install nvidia-cuda-runtime nvidia-cuda-crt "
                 "nvidia-cuda-cccl";
    else if (!errors.missingHeader.empty())
      message += "note: name the header's folder after the other options, as in: -- -I FOLDER";
    const auto hasLibrary = [&](auto &folder) { return dependencies.exists(folder + "/cstdlib"); };
    if (!errors.missingHeader.empty() && llvm::none_of(dependencies.hostFolders(), hasLibrary))
      message += "\nnote: this machine lacks the C++ library's headers; installing g++ adds them";
    throw CompileFailure(StringRef(message).rtrim().str(), view.questions, errors.deliberate,
                         errors.places);
  }

  const Source &source;
  const std::string &text;
  Dependencies &dependencies;
  UserView &view;
  const Side side;
  const UserFlags flags;
  const Prelude &prelude = Prelude::get();
  Strings lookups;
  Scan needs;
  llvm::StringMap<std::string> headers;
  /// Included, but neither the user's nor among the light headers.
  Strings foreignHeaders;
  Strings toolkit;
  bool allOnDevice = false, salvaging = false, usesTorchStandIn = false;
  /// Of the latest attempt.
  Strings systemFolders, missingHeaders;
  CompileErrors errors;
  Unit unit;
};

} // namespace

Unit readCuda(const Source &source, const std::string &text, Dependencies &dependencies,
              UserView &view, Side side) {
  return CudaReader(source, text, dependencies, view, side).read();
}

} // namespace kcheck::frontend
