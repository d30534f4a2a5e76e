#include "driver/replay/Witnesses.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/support/InputError.h"
#include "replay/ConcreteLaunch.h"
#include "report/Wording.h"

#include <llvm/IR/Instruction.h>
#include <llvm/IR/Type.h>

namespace kcheck::replay {
namespace {

using Kind = Fault::Kind;

std::string nameOfArithmetic(const llvm::Instruction &instruction) {
  const std::string width = std::to_string(instruction.getType()->getScalarSizeInBits()) + "-bit ";
  switch (instruction.getOpcode()) {
  case llvm::Instruction::Add: return width + "addition";
  case llvm::Instruction::Sub: return width + "subtraction";
  case llvm::Instruction::Mul: return width + "multiplication";
  case llvm::Instruction::Shl: return width + "shift";
  default: return width + "division";
  }
}

/// Fills in the buffer and the witness's offsets, and returns the message.
std::string describeAccess(const Fault &fault, const launch::BoundLaunch &launch,
                           const ConcreteLaunch &concrete, report::Finding &finding) {
  constexpr std::array verbs{"read of", "write to", "atomic update of"};
  const auto accesses = effects::accessesOf(*fault.site);
  const effects::Access &access = accesses[std::min<size_t>(fault.access, accesses.size() - 1)];
  const std::string verb = verbs.at(static_cast<size_t>(access.kind));
  report::Witness &witness = *finding.witness;
  witness.byteOffset = fault.byteOffset;
  witness.accessBytes = fault.accessBytes;
  witness.bufferBytes = fault.objectBytes;
  if (!fault.argument && !fault.variable)
    return verb + " memory through a null pointer";

  Int start = 0, elementBytes = 1;
  std::string name;
  if (fault.variable) {
    name = finding.buffer = frontend::variableName(*fault.variable);
    elementBytes = std::max<uint64_t>(frontend::arrayLayout(*fault.variable).elementBytes, 1);
  } else {
    const launch::Argument &argument = launch.arguments[*fault.argument];
    finding.buffer = argument.key;
    name = argument.displayName;
    if (argument.kind == launch::Argument::Kind::Null)
      return verb + " '" + name + "', which is a null pointer";
    start = concrete.arguments[*fault.argument].offset;
    elementBytes = argument.buffer.element.bytes;
  }
  witness.elementBytes = elementBytes;
  witness.elementIndex = floorDiv(fault.byteOffset - start, elementBytes);
  const std::string what = verb + " '" + name + "' at index " + toString(*witness.elementIndex);
  if (fault.kind == Kind::Misaligned)
    return what + " is not aligned to " + report::counted(access.alignment, "byte");
  if (fault.kind == Kind::Race)
    return what + " races with another thread";
  if (fault.byteOffset < 0)
    return what + ", before its start";
  return what + ", past the end of its " +
         report::counted(floorDiv(fault.objectBytes - start, elementBytes),
                         elementBytes == 1 ? "byte" : "element");
}

} // namespace

const char *checkOf(Kind kind) {
  constexpr std::array names{"out-of-bounds",    "misaligned", "index-overflow",
                             "division-by-zero", "assertion",  "barrier-divergence",
                             "data-race"};
  return names.at(static_cast<size_t>(kind));
}

report::Finding findingOf(const Fault &fault, const frontend::Kernel &kernel,
                          const launch::BoundLaunch &launch, const Scenario &scenario,
                          const std::string &device) {
  report::Finding finding{.check = checkOf(fault.kind),
                          .status = report::Verdict::Refuted,
                          .location = frontend::locate(*fault.site),
                          .confirmed = device};
  report::Witness &witness = finding.witness.emplace();
  witness.dims.assign(scenario.dims.begin(), scenario.dims.end());
  witness.block = fault.block;
  witness.thread = fault.thread;
  for (const auto &[index, value] : scenario.scalars)
    witness.scalars.emplace_back(kernel.signature.parameters[index].name, value);
  for (const auto &[argument, global, byteOffset, bytes, value] : scenario.contents)
    witness.contents.push_back(
        {argument ? launch.arguments[*argument].key : global, byteOffset, bytes, value});
  witness.fill = Scenario::fillNames[static_cast<size_t>(scenario.fill)];
  if (fault.otherSite)
    witness.other = {fault.otherBlock, fault.otherThread, frontend::locate(*fault.otherSite)};

  switch (fault.kind) {
  case Kind::Overflow:
    finding.message =
        "signed " + nameOfArithmetic(*fault.site) + " overflows and decides an access";
    break;
  case Kind::DivisionByZero: finding.message = "a division by zero decides an access"; break;
  case Kind::Trap: {
    const std::string text = effects::describe(*fault.site);
    finding.message = text == "trap" ? "the kernel traps" : "the assertion '" + text + "' fails";
    break;
  }
  case Kind::BarrierDivergence:
    finding.message = "threads of one block wait at different barriers";
    break;
  default:
    finding.message = describeAccess(fault, launch, {kernel.signature, launch, scenario}, finding);
  }
  return finding;
}

void addFinding(report::LaunchReport &report, report::Finding finding) {
  const auto isSame = [&](const report::Finding &known) {
    return known.check == finding.check && known.location == finding.location &&
           known.buffer == finding.buffer;
  };
  if (std::ranges::any_of(report.findings, isSame))
    return;
  if (finding.status == report::Verdict::Refuted)
    report.verdict = report::Verdict::Refuted;
  report.findings.push_back(std::move(finding));
}

Scenario scenarioOf(const report::Finding &finding, const launch::Signature &signature,
                    const launch::BoundLaunch &launch) {
  const report::Witness &witness = *finding.witness;
  Scenario scenario{.dims = {witness.dims.begin(), witness.dims.end()},
                    .block = witness.block.value_or(Index3()),
                    .thread = witness.thread.value_or(Index3())};
  for (const auto &[name, value] : witness.scalars) {
    const auto parameter = std::ranges::find(signature.parameters, name, &launch::Parameter::name);
    if (parameter == signature.parameters.end())
      throw InputError("the witness sets '" + name + "', which the kernel no longer has");
    scenario.scalars[parameter - signature.parameters.begin()] = value;
  }
  for (const auto &[buffer, byteOffset, bytes, value] : witness.contents) {
    Contents &cell = scenario.contents.emplace_back(Contents{{}, buffer, byteOffset, bytes, value});
    const auto argument = std::ranges::find(launch.arguments, buffer, &launch::Argument::key);
    if (argument != launch.arguments.end())
      cell.argument = argument - launch.arguments.begin();
  }
  if (const auto *name = llvm::find(Scenario::fillNames, witness.fill);
      name != Scenario::fillNames.end())
    scenario.fill = static_cast<Scenario::Fill>(name - Scenario::fillNames.begin());
  scenario.findRaces = finding.check == checkOf(Kind::Race);
  if (scenario.findRaces && witness.other)
    scenario.otherBlock = witness.other->block;
  return scenario;
}

} // namespace kcheck::replay
