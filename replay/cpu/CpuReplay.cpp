#include "analyzer/support/InputError.h"
#include "replay/cpu/Bytecode.h"
#include "replay/cpu/CpuTarget.h"
#include "replay/cpu/Floats.h"
#include "replay/cpu/Jit.h"
#include "replay/cpu/Machine.h"
#include "replay/cpu/Searches.h"

#include <llvm/IR/Module.h>

namespace kcheck::replay {
namespace {

using cpu::isSame;
using cpu::Machine;

/// What the other threads get once they cannot change the answer for the scenario's thread.
constexpr uint64_t sideSteps = 300'000;

/// Most replays are over before machine code could be made. So a kernel is interpreted until that
/// has cost about as much as compiling it; the run that gets there is repeated, compiled.
class Runnable {
public:
  Runnable(const llvm::Function &lowered, const frontend::Kernel &kernel, cpu::Variant variant) {
    if (const auto [least, most] = kernel.footprint.staticShared; least == most)
      program.staticSharedBytes = least;
    module = cpu::instrumentForCpu(lowered, kernel.signature, variant, program);
    bytecode = cpu::translate(*module->getFunction(cpu::entryName), cpu::hookSymbols());
    if (!bytecode)
      return;
    program.stackBytes += bytecode->registers * sizeof(uint64_t);
    constexpr int64_t fuelToStartCompiling = 10'000'000, fuelToCompileOperation = 5'000;
    fuel = fuelToStartCompiling + fuelToCompileOperation * std::ssize(bytecode->operations);
    program.entry = [this](Machine *machine, const uint64_t *slots, uint64_t x, uint64_t y,
                           uint64_t z) {
      if (fuel >= 0)
        cpu::interpret(*bytecode, fuel, machine, slots, {x, y, z});
    };
  }

  Outcome run(llvm::function_ref<Outcome(const cpu::Program &)> replay) {
    if (bytecode)
      if (Outcome outcome = replay(program); fuel >= 0)
        return outcome;
    if (module)
      compile();
    return error.empty() ? replay(program) : Outcome{{}, error};
  }

private:
  void compile() {
    bytecode.reset();
    if (llvm::Error failure = jit.compile(*std::exchange(module, nullptr)).moveInto(program.entry))
      error = "the kernel does not compile for the CPU: " + llvm::toString(std::move(failure));
  }

  cpu::Program program;
  /// Until it is compiled.
  std::unique_ptr<llvm::Module> module;
  std::optional<cpu::Bytecode> bytecode;
  int64_t fuel = 0;
  cpu::Jit jit;
  std::string error;
};

bool isWithin(const Index3 &index, const Index3 &sizes) {
  return index[0] < sizes[0] && index[1] < sizes[1] && index[2] < sizes[2];
}

Outcome findFaults(const cpu::Program &program, const ConcreteLaunch &launch,
                   const Scenario &scenario) {
  Outcome outcome;
  const auto run = [&](Machine::Threads which, uint64_t steps) {
    cpu::Suspects none;
    return Machine(program, launch, scenario, false, none, outcome)
        .runBlock(scenario.block, which, steps);
  };
  if (scenario.wholeBlock || (program.synchronises && program.communicates)) {
    outcome.stopped = run(Machine::Threads::All, scenario.steps);
    return outcome;
  }
  outcome.stopped = run(Machine::Threads::Alone, scenario.steps);
  // If the thread is sound by itself, the scenario may be about a divergent barrier.
  const bool needsBlock = program.synchronises && outcome.faults.empty() && outcome.stopped.empty();
  const bool interact = program.synchronises || program.communicates;
  const std::string stopped =
      run(interact ? Machine::Threads::All : Machine::Threads::Others,
          needsBlock ? scenario.steps : std::min(scenario.steps, sideSteps));
  if (outcome.stopped.empty())
    outcome.stopped = stopped;
  return outcome;
}

} // namespace

struct CpuReplay::State {
  frontend::Kernel kernel;
  const llvm::Function &lowered;
  /// By the two parts of cpu::Variant, each made when it is first run.
  std::optional<Runnable> variants[2][cpu::floatReadingCount];
  std::optional<std::vector<cpu::FloatReading>> otherReadings;
};

CpuReplay::CpuReplay(const frontend::Kernel &kernel, const llvm::Function &lowered)
    : state(new State{kernel, lowered, {}}) {}

CpuReplay::~CpuReplay() = default;

Outcome CpuReplay::run(const launch::BoundLaunch &launch, const Scenario &scenario) {
  std::optional<ConcreteLaunch> concrete;
  try {
    concrete.emplace(state->kernel.signature, launch, scenario);
  } catch (const InputError &error) {
    return {{}, error.what()};
  }
  if (concrete->isEmpty())
    return {};
  if (!isWithin(scenario.block, concrete->grid) || !isWithin(scenario.thread, concrete->block) ||
      !isWithin(scenario.otherBlock.value_or(scenario.block), concrete->grid))
    return {{}, "the launch has no such thread"};

  if (scenario.sought == Fault::Kind::UnwrittenOutput && !cpu::isSmallEnough(*concrete, scenario))
    return {{}, "the launch is too large to run every block"};
  const bool isThorough = scenario.findRaces || scenario.sought;
  const auto runVariant = [&](cpu::FloatReading floats) -> Outcome {
    std::optional<Runnable> &code = state->variants[isThorough][static_cast<size_t>(floats)];
    if (!code)
      code.emplace(state->lowered, state->kernel, cpu::Variant{isThorough, floats});
    return code->run([&](const cpu::Program &program) {
      return (isThorough ? cpu::search : findFaults)(program, *concrete, scenario);
    });
  };
  Outcome outcome = runVariant(cpu::FloatReading::AsWritten);
  if (outcome.faults.empty())
    return outcome;
  if (!state->otherReadings)
    state->otherReadings = cpu::otherFloatReadings(state->lowered);
  // A fault that hangs on the compiler's choice may never happen.
  for (const cpu::FloatReading reading : *state->otherReadings) {
    if (outcome.faults.empty())
      break;
    const Outcome other = runVariant(reading);
    std::erase_if(outcome.faults, [&](const Fault &fault) {
      return llvm::none_of(other.faults, [&](const Fault &twin) { return isSame(fault, twin); });
    });
  }
  return outcome;
}

} // namespace kcheck::replay
