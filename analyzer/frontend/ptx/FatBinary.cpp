#include "analyzer/frontend/ptx/FatBinary.h"

#include "analyzer/frontend/Toolkit.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include <fstream>

using namespace llvm;

namespace kcheck::frontend::ptx {
namespace {

std::string findCuobjdump() {
  if (std::optional<std::string> given = sys::Process::GetEnv("KCHECK_CUOBJDUMP"))
    return *given;
  if (ErrorOr<std::string> found = sys::findProgramByName("cuobjdump"))
    return *found;
  for (const std::string &headers : findToolkit(""))
    for (const char *folder : {"/../bin", "/../../../bin"})
      if (std::string path = headers + folder + "/cuobjdump"; sys::fs::can_execute(path))
        return path;
  throw InputError("taking PTX out of a binary needs NVIDIA's cuobjdump: install the CUDA Toolkit "
                   "or the wheel nvidia-cuda-cuobjdump, and put it on PATH or in KCHECK_CUOBJDUMP");
}

/// What cuobjdump prints of a file's PTX.
std::string listing(const std::string &path) {
  const std::string program = findCuobjdump();
  SmallString<128> output, errors;
  for (SmallString<128> *file : {&output, &errors})
    if (const std::error_code error = sys::fs::createTemporaryFile("kcheck-ptx", "txt", *file))
      throw InputError("cannot make a temporary file: " + error.message());
  const FileRemover removers[] = {FileRemover(output), FileRemover(errors)};
  constexpr unsigned mostSeconds = 300;
  std::string problem;
  const std::string operand = path.starts_with('-') ? "./" + path : path;
  const int status =
      sys::ExecuteAndWait(program, {program, "-ptx", operand}, std::nullopt,
                          {"", output.str(), errors.str()}, mostSeconds, 0, &problem);
  if (status == 0)
    return readFile(output.str().str());
  problem += readFile(errors.str().str());
  if (StringRef(problem).contains("does not contain device code"))
    return "";
  throw InputError("'" + program + "' cannot read '" + path +
                   "': " + StringRef(problem).trim().str());
}

/// A cubin that was built with -lineinfo or -G keeps its PTX for debuggers, with a null character
/// after each line. cuobjdump does not show that. Nothing if the file is no cubin.
std::optional<std::string> textInCubin(const std::string &path) {
  Expected<object::OwningBinary<object::ObjectFile>> file =
      object::ObjectFile::createObjectFile(path);
  if (!file) {
    consumeError(file.takeError());
    return std::nullopt;
  }
  const auto *elf = dyn_cast<object::ELFObjectFileBase>(file->getBinary());
  if (!elf || elf->getEMachine() != ELF::EM_CUDA)
    return std::nullopt;
  std::string text;
  for (const object::SectionRef &section : elf->sections())
    if (expectedToOptional(section.getName()).value_or("").starts_with(".nv_debug_ptx_txt"))
      text += expectedToOptional(section.getContents()).value_or("");
  std::ranges::replace(text, '\0', '\n');
  return text;
}

} // namespace

bool isBinary(const std::string &path) {
  std::array<char, 4> start{};
  // A pipe can be read only once.
  if (sys::fs::is_regular_file(path))
    std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return is_contained({"\177ELF", "\x50\xED\x55\xBA", "!<ar"},
                      StringRef(start.data(), start.size()));
}

std::vector<EmbeddedPtx> embeddedPtx(const std::string &path) {
  const std::optional<std::string> own = textInCubin(path);
  const std::string all = own ? *own : listing(path);
  std::vector<EmbeddedPtx> modules;
  bool isInside = false;
  for (const StringRef line : split(all, '\n')) {
    if (line.starts_with(".version")) {
      modules.emplace_back();
      isInside = true;
    }
    isInside &= !line.starts_with("Fatbin ") && !line.starts_with("member ");
    if (!isInside)
      continue;
    modules.back().text.append(line).push_back('\n');
    if (line.starts_with(".target"))
      modules.back().target =
          line.substr(line.find("sm_")).take_while([](char c) { return isAlnum(c) || c == '_'; });
  }
  return modules;
}

} // namespace kcheck::frontend::ptx
