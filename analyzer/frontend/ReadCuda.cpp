// Compiles a file with the cheapest set of headers that will do.

#include "analyzer/frontend/HeaderCache.h"
#include "analyzer/frontend/Limits.h"
#include "analyzer/frontend/Prelude.h"
#include "analyzer/frontend/Prepare.h"
#include "analyzer/frontend/Toolkit.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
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

std::string builtinPath(StringRef name) { return (builtinFolder + "/" + name).str(); }

struct UserFlags {
  /// Those that headers from elsewhere must be compiled with too.
  Strings language;
  Strings systemFolders;
  /// Macros, and the user's own headers and folders.
  Strings preprocessor;
  std::string toolkitFolder;
};

UserFlags sortFlags(const Strings &flags) {
  UserFlags sorted;
  for (size_t i = 0; i < flags.size(); ++i) {
    std::string joined = flags[i];
    if (llvm::is_contained({"-D", "-U", "-I", "-isystem", "-iquote", "-include"}, joined) &&
        i + 1 < flags.size())
      joined += flags[++i];
    const StringRef flag = joined;
    StringRef folder = flag;
    if ((folder.consume_front("-I") || folder.consume_front("-isystem")) &&
        isToolkitIncludeFolder(folder.str()))
      sorted.toolkitFolder = folder;
    else if (llvm::SmallString<128> absolute(folder);
             flag.starts_with("-isystem") && !llvm::sys::fs::make_absolute(absolute))
      sorted.systemFolders.emplace_back(absolute);
    else if (flag == "-funsigned-char")
      sorted.language.emplace_back("-fno-signed-char");
    else if (flag.starts_with("-std="))
      sorted.language.push_back(joined);
    else if (flag != "-fsigned-char")
      sorted.preprocessor.push_back(joined);
  }
  return sorted;
}

/// Whether a name needs the compiler, and is nothing but a name.
bool needsLookup(StringRef name) {
  return name.rtrim().ends_with(">") && name.find_first_of("#;\"\\\n\r") == StringRef::npos &&
         !name.contains("//") && !name.contains("/*");
}

/// A guess at whether a macro configures headers. A wrong one costs time only.
bool looksLikeOption(StringRef macro) {
  return macro.starts_with("_") || macro.contains("CUDA") || macro.contains("CCCL") ||
         macro == "NDEBUG";
}

/// Those that nvcc defines beside __CUDA_ARCH__.
Strings architectureMacros(StringRef arch) {
  const std::string number = "=" + arch.drop_front(3).take_while(llvm::isDigit).str() + "0";
  Strings macros{"-D__CUDA_ARCH_LIST__" + number};
  if (!llvm::isDigit(arch.back()))
    macros.push_back("-D__CUDA_ARCH_FAMILY_SPECIFIC__" + number);
  if (arch.ends_with("a"))
    macros.push_back("-D__CUDA_ARCH_SPECIFIC__" + number);
  return macros;
}

class CudaReader {
public:
  CudaReader(const Source &source, const std::string &text)
      : source(source), text(text), flags(sortFlags(source.flags)) {
    for (const std::string &name : source.wantedKernels)
      if (needsLookup(name) && !llvm::is_contained(lookups, name))
        lookups.push_back(name);
  }

  Unit read() {
    findNeeds();
    const bool asksAboutToolkit =
        needs.identifiers.contains("CUDART_VERSION") || needs.identifiers.contains("__has_include");
    if (!foreignHeaders.empty() || asksAboutToolkit)
      toolkit = findToolkit(flags.toolkitFolder);
    if ((!asksAboutToolkit || toolkit.empty()) && tryLight())
      return finish();
    if (StringRef(errors.text).contains("__host__ function") && tryAllOnDevice())
      return finish();
    if (errors.syntax && foreignHeaders.empty())
      fail();
    toolkit = findToolkit(flags.toolkitFolder);
    if (!toolkit.empty() && tryToolkit())
      return finish();

    const CompileErrors withHostCode = errors;
    if (tryPrelude(wholePrelude() + "#include <kcheck_before_toolkit.h>\n", true)) {
      unit.warnings.push_back(
          source.path + ": host functions were skipped, since they " +
          (toolkit.empty() ? "need the CUDA Toolkit's headers" : "do not compile"));
      return finish();
    }
    if (!toolkit.empty())
      errors = withHostCode;
    fail();
  }

private:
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
    if (StringRef(text).contains("<<<"))
      needs.identifiers.insert("__cudaPushCallConfiguration");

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

  CompileJob newJob() const {
    CompileJob job{.path = source.path, .text = text};
    // Clang knows no families, such as sm_100f.
    const std::string processor = StringRef(source.arch).rtrim('f').str();
    job.arguments = {
        "-triple", "nvptx64-nvidia-cuda", "-target-cpu", processor, "-target-feature", "+ptx88",
        "-target-sdk-version=12.9", "-fcuda-is-device", "-x", "cuda", "-std=gnu++17",
        "-fgnuc-version=4.2.1", "-nostdsysteminc", "-nobuiltininc", "-fexceptions",
        "-fcxx-exceptions", "-fno-threadsafe-statics", "-disable-O0-optnone",
        "-discard-value-names", "-debug-info-kind=constructor", "-dwarf-version=4",
        "-fdebug-compilation-dir=.", "-fbracket-depth", std::to_string(2 * limits::bracketDepth),
        "-ferror-limit", "3", "-fno-validate-pch",
        // nvcc accepts what these name.
        "-w", "-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal",
        "-Wno-return-mismatch", "-Wno-missing-template-arg-list-after-template-kw"};
    llvm::append_range(job.arguments, architectureMacros(source.arch));
    llvm::append_range(job.arguments, flags.language);
    return job;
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
  }

  CompileJob lightJob() {
    CompileJob job = newJob();
    for (const auto &header : headers)
      job.memoryFiles.emplace_back(builtinPath(header.first()), header.second);
    llvm::sort(job.memoryFiles);
    Strings folders{builtinFolder.str()};
    llvm::append_range(folders, toolkit);
    if (llvm::any_of(foreignHeaders, isFreestanding)) {
      llvm::append_range(folders, hostIncludeFolders(findClangResources()));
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
      return tryPrelude(prelude.declarationsFor(needs.identifiers), false) ||
             tryPrelude(wholePrelude(), false);
    const auto fitsPrelude = [&](StringRef name) {
      return isFreestanding(name) ||
             (!toolkit.empty() && llvm::is_contained(smallFloatHeaders, name));
    };
    return llvm::all_of(foreignHeaders, fitsPrelude) && tryPrecompiledPrelude();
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

  bool tryPrelude(const std::string &declarations, bool ignoreHostCode) {
    if (headers.empty() && StringRef(declarations).contains("#include"))
      headers = lightHeaders();
    CompileJob job = lightJob();
    job.ignoreHostCode = ignoreHostCode;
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

  bool tryToolkit() {
    const std::string resources = findClangResources();
    const Strings host = hostIncludeFolders(resources);
    Strings folders{resources + "/include/cuda_wrappers"};
    llvm::copy_if(toolkit, std::back_inserter(folders),
                  [](StringRef folder) { return folder != "/usr/include"; });
    llvm::append_range(folders, host);
    folders.push_back(builtinFolder.str());

    CompileJob job = newJob();
    llvm::append_values(job.arguments, "-aux-triple", llvm::sys::getProcessTriple());
    addSystemFolders(job, folders);
    // Clang's wrapper wants this header of cuRAND, which comes in a package of its own.
    job.memoryFiles.emplace_back(builtinPath("curand_mtgp32_kernel.h"), "");
    job.memoryFiles.emplace_back(builtinPath("prelude.h"),
                                 "#include <__clang_cuda_runtime_wrapper.h>\n");
    if (tryPrecompiled(job, "#include <prelude.h>\n"))
      return true;
    if (foreignHeaders.empty() && errors)
      return false;
    // The headers may depend on the code before them, which precompiling leaves out.
    llvm::append_values(job.arguments, "-include", "prelude.h");
    return tryJob(std::move(job));
  }

  /// The user's includes of headers from elsewhere, each after those of the user's macros that
  /// count.
  std::string includeSequence(const llvm::StringSet<> &macros) const {
    std::string sequence;
    std::string cleanup;
    for (const Directive &directive : needs.directives) {
      if (directive.kind == Directive::Kind::Include) {
        sequence += "#include <" + directive.name + ">\n";
      } else if (macros.contains(directive.name)) {
        sequence += "#undef " + directive.name + "\n";
        cleanup += "#undef " + directive.name + "\n";
        if (directive.kind == Directive::Kind::Define)
          sequence += "#define " + directive.name + directive.definition + "\n";
      }
    }
    return sequence + cleanup;
  }

  bool tryPrecompiled(const CompileJob &base, const std::string &opening) {
    errors = {};
    llvm::StringSet<> macros;
    const auto addMacros = [&](llvm::function_ref<bool(StringRef)> counts) {
      const size_t before = macros.size();
      for (const Directive &directive : needs.directives)
        if (directive.kind != Directive::Kind::Include && counts(directive.name))
          macros.insert(directive.name);
      return macros.size() > before;
    };
    addMacros([&](StringRef macro) { return looksLikeOption(macro) || prelude.provides(macro); });
    CompileJob headerJob = base;
    headerJob.path = builtinPath("headers.cu");
    headerJob.arguments.emplace_back("-fpch-instantiate-templates");
    std::optional<CachedHeader> header;
    do {
      headerJob.text = opening + includeSequence(macros);
      header = CachedHeader::obtain(headerJob);
      if (!header)
        return false;
    } while (addMacros([&](StringRef macro) { return header->mentions(macro); }));

    CompileJob job = base;
    job.memoryFiles.emplace_back(headerJob.path, headerJob.text);
    job.memoryFiles.emplace_back(builtinPath("headers.pch"), header->bytes());
    llvm::append_values(job.arguments, "-include-pch", builtinPath("headers.pch"));
    if (job.explicitHalfConversions && tryJob(job) && unit.rejectedNames.empty())
      return true;
    job.explicitHalfConversions = false;
    return tryJob(std::move(job));
  }

  bool tryJob(CompileJob job) {
    llvm::append_range(job.arguments, flags.preprocessor);
    job.lookups = lookups;
    if (allOnDevice) {
      job.memoryFiles.emplace_back(builtinPath("device.h"),
                                   "#pragma clang force_cuda_host_device begin\n");
      llvm::append_values(job.arguments, "-include", builtinPath("device.h"));
      job.text += "\n\n#pragma clang force_cuda_host_device end\n";
    }
    std::map<std::string, std::string> rejected;
    while (true) {
      unit.module.reset();
      unit = Unit{.rejectedNames = rejected};
      errors = compile(job, unit);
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
    throw InputError(StringRef(message).rtrim().str());
  }

  const Source &source;
  const std::string &text;
  const UserFlags flags;
  const Prelude &prelude = Prelude::get();
  Strings lookups;
  Scan needs;
  llvm::StringMap<std::string> headers;
  /// Included, but neither the user's nor among the light headers.
  Strings foreignHeaders;
  Strings toolkit;
  bool allOnDevice = false;
  /// Of the latest attempt.
  Strings systemFolders;
  CompileErrors errors;
  Unit unit;
};

} // namespace

Unit readCuda(const Source &source, const std::string &text) {
  return CudaReader(source, text).read();
}

} // namespace kcheck::frontend
