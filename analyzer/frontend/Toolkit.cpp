#include "analyzer/frontend/Toolkit.h"

#include "analyzer/support/InputError.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <filesystem>

namespace kcheck::frontend {
namespace {

using Path = std::filesystem::path;
using Folders = std::vector<std::string>;

bool has(const Path &path) { return llvm::sys::fs::exists(path.string()); }

Path fromEnvironment(const char *name) { return llvm::sys::Process::GetEnv(name).value_or(""); }

Path resolved(const Path &path) {
  std::error_code error;
  return std::filesystem::canonical(path, error);
}

Path executable() { return llvm::sys::fs::getMainExecutable(nullptr, nullptr); }

/// Later names first, since they are likely the newer versions.
std::vector<Path> children(const Path &folder, std::string_view prefix = "") {
  std::vector<Path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    if (entry->path().filename().string().starts_with(prefix))
      paths.push_back(entry->path());
  std::ranges::sort(paths, std::greater());
  return paths;
}

Folders inToolkit(const Path &root) {
  if (root.empty())
    return {};
  for (const Path &include : {root / "include", root, root / "targets/x86_64-linux/include",
                              root / "targets/sbsa-linux/include"}) {
    if (!isToolkitIncludeFolder(include))
      continue;
    const Path folder = resolved(include);
    return has(folder / "cccl") ? Folders{folder, folder / "cccl"} : Folders{folder};
  }
  return {};
}

/// NVIDIA's wheels share one folder since CUDA 13, and had one each before.
Folders inPackages(const Path &packages) {
  for (const Path &root : children(packages / "nvidia", "cu1"))
    if (Folders folders = inToolkit(root); !folders.empty())
      return folders;
  Folders folders = inToolkit(packages / "nvidia/cuda_runtime");
  for (const char *wheel : {"cuda_nvcc", "cuda_cccl", "curand"})
    if (const Path include = packages / "nvidia" / wheel / "include";
        !folders.empty() && has(include))
      folders.push_back(resolved(include));
  return folders;
}

/// Takes a Toolkit, a folder of Python packages, or the prefix of a Python installation.
Folders below(const Path &root) {
  if (root.empty())
    return {};
  Folders folders = inToolkit(root);
  if (folders.empty())
    folders = inPackages(root);
  for (const Path &python :
       folders.empty() ? children(root / "lib", "python") : std::vector<Path>())
    for (const char *packages : {"site-packages", "dist-packages"})
      if (folders.empty())
        folders = inPackages(python / packages);
  return folders;
}

Path prefixOf(const char *program, bool followLinks) {
  const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(program);
  return path ? (followLinks ? resolved(*path) : Path(*path)).parent_path().parent_path() : Path();
}

Folders nearExecutable() {
  constexpr unsigned maxLevels = 4;
  Path folder = executable().parent_path();
  for (unsigned level = 0; level < maxLevels; ++level, folder = folder.parent_path()) {
    std::vector<Path> roots = children(folder / ".deps");
    roots.insert(roots.end(), {folder / ".deps", folder});
    for (const Path &root : roots)
      if (Folders folders = below(root); !folders.empty())
        return folders;
  }
  return {};
}

} // namespace

bool isToolkitIncludeFolder(const std::string &folder) {
  return has(Path(folder) / "cuda_runtime.h") && has(Path(folder) / "cuda_fp16.h");
}

Folders findToolkit(const std::string &named) {
  if (const Path chosen = fromEnvironment("KCHECK_CUDA_HOME"); !chosen.empty()) {
    Folders folders = chosen == "none" ? Folders() : below(chosen);
    if (folders.empty() && chosen != "none")
      throw InputError("KCHECK_CUDA_HOME is '" + chosen.string() +
                       "', which has no include/cuda_runtime.h");
    return folders;
  }
  for (const Path &root : {Path(named), fromEnvironment("CUDA_HOME"), fromEnvironment("CUDA_PATH")})
    if (Folders folders = below(root); !folders.empty())
      return folders;
  for (const Path &root :
       {prefixOf("nvcc", true), Path("/usr/local/cuda"), Path("/opt/cuda"),
        fromEnvironment("VIRTUAL_ENV"), fromEnvironment("CONDA_PREFIX"), prefixOf("python3", false),
        fromEnvironment("HOME") / ".local", Path("/usr/local")})
    if (Folders folders = below(root); !folders.empty())
      return folders;
  return nearExecutable();
}

std::string findClangResources() {
  const Path folder = executable().parent_path().parent_path() / "lib/kcheck/clang";
  if (!has(folder / "include/__clang_cuda_runtime_wrapper.h"))
    throw InputError("Clang's headers are missing from '" + folder.string() +
                     "'; keep kcheck's lib folder beside its bin folder");
  return folder;
}

} // namespace kcheck::frontend
