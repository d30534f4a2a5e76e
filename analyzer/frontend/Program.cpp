#include "analyzer/frontend/Program.h"

#include "analyzer/frontend/ApplyFloatMode.h"
#include "analyzer/frontend/HostCode.h"
#include "analyzer/frontend/KernelNames.h"
#include "analyzer/frontend/Limits.h"
#include "analyzer/frontend/ParameterNames.h"
#include "analyzer/frontend/Prepare.h"
#include "analyzer/frontend/ReadCuda.h"
#include "analyzer/frontend/UserView.h"
#include "analyzer/frontend/ptx/FatBinary.h"
#include "analyzer/frontend/ptx/ReadPtx.h"
#include "analyzer/launch/FloatMode.h"
#include "analyzer/launch/Toolchain.h"
#include "analyzer/support/FileKinds.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <set>

namespace kcheck::frontend {
namespace {

std::string readUpToLimit(const std::string &path) {
  const auto fail = [&](llvm::Error error) {
    return InputError("cannot read '" + path + "': " + llvm::toString(std::move(error)));
  };
  llvm::Expected<llvm::sys::fs::file_t> file = llvm::sys::fs::openNativeFileForRead(path);
  if (!file)
    throw fail(file.takeError());
  // In pieces, since a pipe or device has no size to check beforehand.
  std::string contents;
  std::array<char, 16384> piece;
  llvm::Expected<size_t> bytes = llvm::sys::fs::readNativeFile(*file, piece);
  while (bytes && *bytes > 0 && contents.size() <= limits::fileBytes) {
    contents.append(piece.data(), *bytes);
    bytes = llvm::sys::fs::readNativeFile(*file, piece);
  }
  [[maybe_unused]] const std::error_code closing = llvm::sys::fs::closeFile(*file);
  if (!bytes)
    throw fail(bytes.takeError());
  return contents;
}

bool isBinary(const Source &source) { return !source.text && ptx::isBinary(source.path); }

std::string contentsOf(const Source &source, Dependencies &dependencies) {
  if (!source.text)
    dependencies.exists(source.path);
  if (isBinary(source))
    return "";
  std::string contents = source.text ? *source.text : readUpToLimit(source.path);
  if (contents.size() > limits::fileBytes)
    throw InputError("'" + source.path + "' is larger than " +
                     std::to_string(limits::fileBytes >> 20) + " MiB, which is kcheck's limit");
  refuseForeignBinary(source.path, contents);
  contents = decodeText(std::move(contents));
  if (llvm::hasUTF16ByteOrderMark({contents.data(), contents.size()}))
    throw InputError("'" + source.path + "' starts as UTF-16 but is not; save it as UTF-8");
  return contents;
}

bool isIr(const Source &source) {
  const std::string extension = llvm::sys::path::extension(source.path).lower();
  return extension == ".ll" || extension == ".llir" || extension == ".bc";
}

bool isPtxOrBinary(const Source &source, llvm::StringRef contents) {
  return llvm::StringRef(source.path).ends_with_insensitive(".ptx") || ptx::isPtx(contents) ||
         isBinary(source);
}

/// For a source that has failed. Throws InputError if it is a file of another kind.
void explainFailure(const Source &source, llvm::StringRef contents, llvm::StringRef failure = {}) {
  if (!isBinary(source))
    explainWrongKind(source.path, contents,
                     isPtxOrBinary(source, contents) ? GivenAs::Ptx
                     : isIr(source)                  ? GivenAs::Ir
                                                     : GivenAs::Cuda,
                     failure);
}

/// Whether host code, which is free to use `__FILE__`, has a say in what that name stands for.
bool isChosenByHost(const KernelEntry &kernel, llvm::StringRef name) {
  const llvm::StringRef arguments = llvm::StringRef(kernel.name).split('<').second;
  return arguments.contains("lambda") ||
         (!arguments.empty() && name != kernel.symbol && !name.contains('<'));
}

Source forReader(Source source) {
  source.arch = launch::firstArchitecture(source.arch);
  std::erase_if(source.flags, launch::isFloatFlag);
  std::erase_if(source.flags, UserView::owns);
  std::erase(source.flags, "-Ofc=max");
  return source;
}

} // namespace

struct Program::State {
  Unit read() try {
    if (isPtxOrBinary(source, contents))
      return outlinePtx();
    Unit result = isIr(source) ? readIr(forReader(source), contents)
                               : readCuda(forReader(source), contents, dependencies, view);
    result.isOptimised =
        !defines("__CUDACC_DEBUG__") && !llvm::is_contained(source.flags, "-Ofc=max");
    result.isLinked = defines("__CUDACC_RDC__") || defines("__CLANG_RDC__");
    if (result.reflectsArchitecture)
      view.questions.expressions.try_emplace("__CUDA_ARCH__", SourceLocation{source.path});
    return result;
  } catch (const InputError &error) {
    explainFailure(source, contents, error.what());
    throw;
  }

  Unit outlinePtx() {
    if (!isBinary(source))
      return ptx.emplace(source, contents).outline();
    // A binary has other code for each architecture.
    if (launch::namedArchitectures(source.arch).size() > 1)
      view.questions.expressions.try_emplace("__CUDA_ARCH__", SourceLocation{source.path});
    return ptx.emplace(source).outline();
  }

  bool defines(llvm::StringRef macro) const {
    const auto found = view.macros.find(macro);
    return found != view.macros.end() && found->second;
  }

  Source source;
  Dependencies dependencies;
  UserView view{source};
  std::string contents = contentsOf(source, dependencies);
  std::optional<ptx::Reader> ptx;
  Unit unit = read();
  KernelNames names{unit};
};

HostCode readHostCode(const Source &source) {
  if (isIr(source))
    throw InputError("'" + source.path + "' is LLVM IR, which has no host function to call");
  HostCode code;
  const std::string contents = contentsOf(source, code.dependencies);
  if (isPtxOrBinary(source, contents))
    throw InputError("'" + source.path + "' is compiled already; a call needs its CUDA source");
  UserView view(source);
  for (auto &[name, definition] : view.macros)
    if (name.starts_with("__CUDA_ARCH_") && name != "__CUDA_ARCH_LIST__")
      definition.reset();
  Unit unit;
  try {
    unit = readCuda(forReader(source), contents, code.dependencies, view, Side::Host);
  } catch (const InputError &error) {
    explainFailure(source, contents, error.what());
    throw;
  }
  code.context = std::move(unit.context);
  code.module = std::move(unit.module);
  if (!unit.rejectedNames.empty())
    code.lookupError = unit.rejectedNames.begin()->second;
  code.questions = std::move(view.questions);
  return code;
}

bool mayDefineMain(const Source &source) {
  Dependencies unused;
  const llvm::Regex definition("int[[:space:]]+main[[:space:]]*\\(");
  if (isIr(source))
    return false;
  const std::string contents = contentsOf(source, unused);
  return !isPtxOrBinary(source, contents) && definition.match(contents);
}

Program::Program(const Source &source) : state(new State{source}) {}

Program::~Program() = default;

Kernel Program::kernel(const std::string &name) { return kernel(name, state->source.pointerKeys); }

Kernel Program::kernel(const std::string &name, const PointerKeys &pointerKeys) {
  Unit &unit = state->unit;
  // An only kernel is seldom asked for twice, so it got the module and not a copy.
  if (!unit.module && !state->ptx) {
    unit = state->read();
    state->names = KernelNames(unit);
  }
  const std::string file = "'" + state->source.path + "'";
  const llvm::ArrayRef<unsigned> matches = state->names.called(name);
  for (const auto &[broken, error] : unit.brokenKernels)
    if (name.empty() || (matches.empty() && llvm::StringRef(name).contains(broken)))
      throw CompileFailure("the kernel '" + broken + "' in " + file +
                               " needs code that does not compile:\n" + error.text,
                           questions(), false, {error.place});
  if (matches.size() == 1) {
    const KernelEntry &entry = unit.kernels[matches.front()];
    if (unit.fromSource && isChosenByHost(entry, name))
      state->dependencies.noteSpelling();
    Kernel kernel = state->ptx ? state->ptx->kernel(entry, pointerKeys) : prepare(unit, entry);
    if (!unit.fromSource)
      restoreNames(kernel, state->source.path, state->dependencies);
    if (!state->ptx)
      applyFloatMode(kernel, launch::floatModeOf(state->source.flags));
    return kernel;
  }

  if (!matches.empty()) {
    constexpr size_t maxListed = 12;
    std::vector<std::string> names;
    for (const unsigned match : matches.take_front(maxListed))
      names.push_back(state->names.distinctName(match));
    throw InputError(file + " has " + std::to_string(matches.size()) + " kernels" +
                     (name.empty() ? "" : " called '" + name + "'") +
                     "; choose one with --kernel: " + llvm::join(names, ", ") +
                     (matches.size() > maxListed ? ", ..." : ""));
  }
  const llvm::StringRef templateName = llvm::StringRef(name).split('<').first.trim();
  const auto rejected = unit.rejectedNames.find(name);
  const auto isNamed = [&](llvm::StringRef known) {
    return name.empty() ? !isOfLibrary(known)
                        : known == templateName || known.ends_with("::" + templateName.str());
  };
  const auto pattern = llvm::find_if(unit.templates, isNamed);
  if (pattern != unit.templates.end() && rejected != unit.rejectedNames.end())
    throw InputError("cannot instantiate '" + name + "' in " + file + ":\n" + rejected->second);
  if (pattern != unit.templates.end())
    throw InputError("the kernel '" + *pattern + "' in " + file +
                     " is a template; give its arguments, as in --kernel '" + *pattern + "<...>'");
  std::vector<std::string> known = kernelNames();
  llvm::append_range(known, unit.templates);
  if (known.empty())
    explainFailure(state->source, state->contents);
  if (known.empty())
    throw MissingKernel(file + " has no kernel: it defines no " +
                        (unit.fromSource ? "__global__ function"
                         : state->ptx    ? ".entry"
                                         : "function that is marked ptx_kernel"));
  throw MissingKernel(
      file + " has no kernel '" + name + "'" +
      spellingHint(unit.templates.empty() ? llvm::StringRef(name) : templateName, known));
}

std::vector<std::string> Program::kernelNames() const {
  std::vector<std::string> names;
  names.reserve(state->unit.kernels.size());
  for (const auto [index, kernel] : llvm::enumerate(state->unit.kernels))
    if (!isOfLibrary(kernel.name))
      names.push_back(state->names.distinctName(index));
  llvm::append_range(names, llvm::make_first_range(state->unit.brokenKernels));
  return names;
}

std::vector<std::string> Program::kernelsOtherThan(const std::vector<std::string> &names) const {
  const Unit &unit = state->unit;
  std::set<size_t> picked;
  llvm::StringSet<> instantiated;
  for (const std::string &name : names) {
    if (const auto matches = state->names.called(name); matches.size() == 1)
      picked.insert(matches.front());
    instantiated.insert(llvm::StringRef(name).split('<').first.trim());
  }
  std::vector<std::string> others;
  for (const auto [index, kernel] : llvm::enumerate(unit.kernels)) {
    instantiated.insert(llvm::StringRef(kernel.name).split('<').first);
    if (!picked.contains(index) && !isOfLibrary(kernel.name))
      others.push_back(state->names.distinctName(index));
  }
  llvm::append_range(others, llvm::make_first_range(unit.brokenKernels));
  llvm::copy_if(unit.templates, std::back_inserter(others), [&](const std::string &name) {
    return !instantiated.contains(name) && !isOfLibrary(name);
  });
  return others;
}

bool Program::isPtx() const { return state->ptx.has_value(); }

const Dependencies &Program::dependencies() const { return state->dependencies; }

const Questions &Program::questions() const { return state->view.questions; }

const std::vector<std::string> &Program::warnings() const { return state->unit.warnings; }

const std::vector<std::string> &Program::inputFiles() const { return state->unit.inputFiles; }

} // namespace kcheck::frontend
