#pragma once

#include "analyzer/effects/Ptx.h"

#include <llvm/ADT/StringMap.h>

#include <map>

/// A file of PTX as it is written. Its instructions have the syntax of inline PTX.
namespace kcheck::frontend::ptx {

using effects::ptx::Operand;
using effects::ptx::Statement;
using ScalarType = effects::ptx::Type;

struct Variable {
  enum class Space { Register, Parameter, Local, Shared, Constant, Global };

  std::string name;
  Space space = Space::Global;
  ScalarType type;
  /// The extents of an array, and last that of a vector. An extent that is not stated is 0.
  std::vector<uint64_t> shape;
  uint64_t alignment = 1;
  /// `.extern`, and `.visible` or `.weak`.
  bool isDeclaration = false, isVisible = false;
  /// A parameter with `.ptr`, into global or generic memory.
  bool isPointer = false;
  /// The text after `=`.
  llvm::StringRef initializer;

  uint64_t bytes() const;
};

struct Function {
  std::string name;
  bool isKernel = false;
  std::vector<Variable> results, parameters;
  /// `maxntid` and the like, each with its numbers.
  std::map<std::string, std::vector<uint64_t>, std::less<>> directives;
  /// With its braces; empty for a declaration.
  llvm::StringRef body;
  /// In the file: of its name, and of its body's first brace.
  unsigned line = 0, bodyLine = 0;
};

/// Everything but the bodies of functions and the initialisers of variables, which are only
/// skipped. It refers to the text.
struct File {
  std::string path;
  llvm::StringRef text;
  /// "sm_90a".
  std::string target;
  bool isDebugBuild = false;
  /// In the order of the file.
  std::vector<Variable> variables;
  std::vector<Function> functions;
  llvm::StringMap<size_t> variableNamed, functionNamed;
  /// From `.file`.
  std::map<uint64_t, std::string> sourceFiles;
};

/// What a `.loc` names.
struct Place {
  uint64_t file = 0, line = 0, column = 0;

  auto operator<=>(const Place &) const = default;
};

struct Location {
  Place place;
  std::optional<Place> inlinedAt;
};

/// A Register has a number in Body::registers, and may have a selector such as ".b0" for its name.
/// A Symbol's value is 1 more than its index in Body::variables, or 0 if the function has no such
/// variable. A `call` has three operands: the results, the callee and the arguments. A `brx.idx`
/// has the index and then its labels.
struct Instruction : Statement {
  /// An index into Body::locations.
  std::optional<unsigned> location;
  unsigned line = 0;
};

/// Scopes are resolved.
struct Body {
  std::vector<ScalarType> registers;
  /// The function's results and parameters come first.
  std::vector<Variable> variables;
  /// For those of them that are registers.
  std::map<unsigned, unsigned> registerOfVariable;
  unsigned labels = 0;
  std::vector<Instruction> instructions;
  std::vector<Location> locations;
};

/// The bytes that a variable starts with, and the addresses among them.
struct Initializer {
  struct Address {
    uint64_t at = 0;
    std::string symbol;
    uint64_t offset = 0;
    bool isGeneric = false;
  };

  /// Those at the end that are zero may be missing.
  std::string bytes;
  std::vector<Address> addresses;
};

/// These throw InputError, with the place of the first thing that they do not understand.
File parseFile(std::string path, llvm::StringRef text);
Body parseBody(const File &file, const Function &function);
Initializer parseInitializer(const File &file, const Variable &variable);

} // namespace kcheck::frontend::ptx
