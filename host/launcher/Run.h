#pragma once

#include "analyzer/support/Json.h"
#include "host/interpreter/Interpreter.h"
#include "host/launcher/Call.h"
#include "host/launcher/Kernels.h"
#include "host/launcher/Outputs.h"

namespace kcheck::host {

class Run;

/// One call of a function that has no body.
struct Native {
  Run &run;
  const llvm::Function &function;
  Values arguments;

  /// These throw Stuck if the function was declared with fewer parameters, or the value is not
  /// known.
  const Value &operator[](size_t index) const;
  Int number(size_t index) const;
  std::string text(size_t index) const;
};

using Model = Value (*)(const Native &);

struct Row {
  /// Between spaces. A name that ends in `*` stands for all that start so.
  llvm::StringRef names;
  Model model;
};

// These are null for a function that they do not model.
Model findRow(llvm::ArrayRef<Row> rows, llvm::StringRef name);
Model findInCLibrary(llvm::StringRef name);
Model findInCudaRuntime(llvm::StringRef name);
Model findInCopies(llvm::StringRef name);
Model findInStandIn(llvm::StringRef name);
/// Whether a function without a body is known to launch no kernel of the source.
bool isHarmless(const llvm::Function &function);

/// How a tensor lies in its storage. In elements.
struct View {
  launch::ElementType element;
  Term offset;
  std::vector<Term> sizes, strides;
  /// Where it begins, in bytes.
  Term start() const { return offset * element.bytes; }

  bool operator==(const View &) const = default;
};

/// Each size is a 32-bit value.
struct Geometry {
  std::array<Value, 3> grid, block;
  std::optional<std::array<Value, 3>> cluster;
  Value sharedBytes;
};

/// What all the paths of a call share.
struct Session {
  Codes &codes;
  Paths &paths;
  Budget budget;
  Kernels kernels;
  /// Null while the source's functions are being listed.
  const Call *call = nullptr;
  Followed result;
  /// What tells the launches in the result apart.
  std::set<std::string> seen;
  std::map<const llvm::Function *, Model> models;

  void assume(const std::string &fact);
  /// Unless it has one like it.
  void add(report::Finding finding);
};

/// The program on one path, and the world around it.
class Run : public Library {
public:
  explicit Run(Session &session)
      : session(session), interpreter(session.codes, session.paths, *this, session.budget) {}

  Value call(const llvm::Function &function, Values arguments) override;
  void reportFault(const std::string &check, const std::string &message) override {
    fault(check, [&] { return message; });
  }

  Session &session;
  Interpreter interpreter;
  Paths &paths = interpreter.paths;
  Memory &memory = interpreter.memory;

  // Run.cpp
  SourceLocation here() const;
  Value unknown() const { return Value::unknown(interpreter.here()); }
  /// A pointer, or null for a size that no machine has.
  Value allocate(Object::Space space, const Value &bytes);
  void release(const Value &address);
  Value stringConstant(const std::string &text);
  /// Throws Stuck if a handler may catch it, and else Refusal.
  [[noreturn]] void raise(const std::string &why) const;
  /// Reports a fault for the dims of this path. `describe` may use Paths::valueInExample.
  void fault(const std::string &check, llvm::function_ref<std::string()> describe,
             const llvm::Instruction *place = nullptr);
  /// Keeps the call from being proved, and goes on.
  void doubt(Reason why, const std::string &message, const llvm::Instruction *place = nullptr);
  /// Forgets a tensor's storage if it has died and may since have gone to another. Returns whether.
  bool forgetIfReused(unsigned object);
  /// After a write of the device's to an address that is not known.
  void forgetDeviceMemory();
  Value viewed(const Value &storage, View view);
  /// Null if the address does not come straight from a tensor.
  const View *viewOf(const Value &address) const;

  /// Whether the view has each element of the object once.
  bool covers(const View &view, unsigned object);
  /// Whether some byte of it is known to be unwritten.
  bool hasGaps(unsigned object);

  // Arguments.cpp
  /// The buffers whose role is `output` are due.
  void expectStatedOutputs();
  Value argumentPointer(unsigned leaf);
  /// The stated `values` that hold of Given data at an address. Nothing if it may obey some that
  /// cannot be relied on.
  std::optional<std::vector<launch::Range>> statedValues(const Value &address, const Value &given);
  /// Whether that data is seen there through the view that the call states.
  bool isStatedView(const Value &address, const Value &given);
  void addResult(json::Value value);
  /// As LaunchReport::returned.
  std::string describeResult();
  void returnTensor(const Value &address, bool isOnDevice);

  // Launches.cpp
  void launch(const Value &kernel, const Geometry &geometry, const Value &arguments);
  /// Hands the path's launches to the session.
  void finish();
  /// What the device's copy of a variable has been given. Its bytes are the shadow's.
  Value deviceCopyOf(const Value &shadow);
  /// The host reads a managed variable by its name, so what it wrote there is stale once the device
  /// has written.
  void forgetShadow(unsigned object);

  // Gpu.cpp
  Value deviceProperty(llvm::StringRef name);
  /// Whether the GPU lets a kernel have that much dynamic shared memory.
  bool allowsSharedBytes(const llvm::Function &stub, Term bytes);
  Value suggestedBlock(const Value &kernel);

  std::vector<Offer> offers;
  std::vector<HostParameter> parameters;
  /// Those of `<<<...>>>` that wait for their launch.
  std::vector<Geometry> configurations;
  /// By kernel: how much dynamic shared memory the host has asked to allow.
  std::map<const llvm::Function *, Value> sharedLimits;
  /// By dim: the values that existing GPUs have.
  std::map<std::string, std::vector<Int>> realValues;
  /// The lists and tuples that are open, inside one list that gets the whole result.
  std::vector<json::Value> results{json::object({{"list", json::array()}})};
  /// By symbol.
  std::map<std::string, unsigned> deviceCopies;
  /// Whether a kernel may have written to any variable.
  bool variablesAreLost = false;
  unsigned storagesMade = 0;

private:
  void expectOutput(const View &view, unsigned object);

  Outputs outputs;
  std::vector<View> views;
  /// By the leaf that owns it.
  std::map<unsigned, Value> storages;
  std::vector<unsigned> returnedStorages;
  std::vector<MadeLaunch> launches;
  std::set<std::string> seen;
};

} // namespace kcheck::host
