// Prints a kernel as the front end prepares it.

#include "analyzer/frontend/Program.h"
#include "analyzer/support/InputError.h"

#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/FormattedStream.h>
#include <llvm/Support/MemoryBuffer.h>

namespace {

using namespace kcheck;

class LocationWriter : public llvm::AssemblyAnnotationWriter {
  void printInfoComment(const llvm::Value &value, llvm::formatted_raw_ostream &out) override {
    const auto *instruction = llvm::dyn_cast<llvm::Instruction>(&value);
    if (instruction && instruction->mayReadOrWriteMemory()) {
      const SourceLocation place = frontend::locate(*instruction);
      out << " ; at " << place.file << ':' << place.line << ':' << place.column;
    }
    if (const std::string name = frontend::variableName(value); !name.empty())
      out << " ; named " << name;
    if (frontend::isTrueConstant(value))
      out << " ; true constant";
  }
};

void print(const launch::Parameter &parameter) {
  using Kind = launch::Parameter::Kind;
  constexpr const char *integers[] = {"signed", "unsigned", "integer"};
  llvm::outs() << "; parameter " << parameter.name << " at " << parameter.position << '+'
               << parameter.byteOffset << ": ";
  if (parameter.kind == Kind::Pointer)
    llvm::outs() << "pointer" << (parameter.pointee ? " to " + parameter.pointee->name : "")
                 << '\n';
  else
    llvm::outs() << (parameter.kind == Kind::Float ? "float"
                                                   : integers[static_cast<int>(parameter.sign)])
                 << ' ' << parameter.bits << '\n';
}

void print(const frontend::Kernel &kernel) {
  llvm::outs() << "; kernel " << kernel.name << '\n';
  for (const launch::Parameter &parameter : kernel.signature.parameters)
    print(parameter);
  if (kernel.signature.maxThreads)
    llvm::outs() << "; at most " << *kernel.signature.maxThreads << " threads\n";
  if (const auto &block = kernel.signature.requiredBlock)
    llvm::outs() << "; block " << (*block)[0] << ',' << (*block)[1] << ',' << (*block)[2] << '\n';
  LocationWriter locations;
  kernel.module->print(llvm::outs(), &locations);
}

} // namespace

int main(int count, char **words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  const auto separator = llvm::find(arguments, "--");
  if (separator == arguments.begin()) {
    llvm::errs() << "usage: kcheck-prepare FILE [KERNEL...] [-- COMPILER-FLAG...]\n";
    return 2;
  }
  frontend::Source source{.path = arguments.front(),
                          .wantedKernels = {arguments.begin() + 1, separator}};
  for (const std::string &flag : llvm::make_range(separator, arguments.end())) {
    if (flag.starts_with("-arch="))
      source.arch = flag.substr(flag.find('=') + 1);
    else if (flag != "--")
      source.flags.push_back(flag);
  }
  if (source.path == "-") {
    const auto input = llvm::MemoryBuffer::getSTDIN();
    source.path = "<stdin>";
    source.text = input ? (*input)->getBuffer().str() : "";
  }
  try {
    frontend::Program program(source);
    for (const std::string &warning : program.warnings())
      llvm::outs() << "; warning: " << warning << '\n';
    for (const std::string &name :
         source.wantedKernels.empty() ? std::vector<std::string>{""} : source.wantedKernels) {
      const frontend::Kernel kernel = program.kernel(name);
      print(kernel);
      if (llvm::verifyModule(*kernel.module, &llvm::errs()))
        return 4;
    }
  } catch (const InputError &error) {
    llvm::errs() << "error: " << error.what() << '\n';
    return 2;
  }
  return 0;
}
