#include "verify/Witnesses.h"

#include "analyzer/support/InputError.h"
#include "checks/Check.h"
#include "replay/ConcreteLaunch.h"
#include "verify/FloatText.h"
#include "verify/Scenarios.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::verify {
namespace {

using replay::Contents;
using replay::Index3;
using replay::Scenario;

/// Returns what reports call the object.
std::string describeObject(const replay::Fault &seen, const launch::BoundLaunch &launch,
                           const replay::ConcreteLaunch &concrete, checks::Fault &fault) {
  if (seen.variable) {
    const frontend::ArrayLayout array = frontend::arrayLayout(*seen.variable);
    const std::string key = frontend::variableName(*seen.variable);
    fault.variable = seen.variable;
    fault.name = key.empty() ? "a temporary" : key;
    fault.elementBytes = std::max<uint64_t>(array.elementBytes, 1);
    fault.placedAt = frontend::placementOf(*seen.variable).offset.value_or(0);
    // An array of unknown size has the extent 0.
    if (!llvm::is_contained(array.shape, 0))
      fault.shape.assign(array.shape.begin(), array.shape.end());
    return key;
  }
  fault.isNull =
      !seen.argument || launch.arguments[*seen.argument].kind == launch::Argument::Kind::Null;
  if (!seen.argument)
    return "";
  const replay::ConcreteArgument &argument = concrete.arguments[*seen.argument];
  fault.name = launch.arguments[*seen.argument].displayName;
  fault.pointerOffset = argument.offset;
  fault.elementBytes = argument.element.bytes;
  fault.shape = argument.shape;
  fault.strides = argument.strides;
  return launch.arguments[*seen.argument].key;
}

/// Empty unless the cell holds floats. `type` is null if nothing declares it.
std::string cellText(const report::Contents &cell, const launch::ElementType *type,
                     std::optional<term::FloatFormat> use) {
  using Kind = launch::ElementType::Kind;
  const bool isDeclared = type && type->kind != Kind::Aggregate;
  if (isDeclared ? type->kind != Kind::Float : !use)
    return "";
  const std::optional<term::FloatFormat> format = isDeclared ? formatOf(*type) : use;
  const uint64_t bytes = isDeclared ? type->bytes : bitWidth(*use) / 8;
  if (cell.bytes % bytes != 0 || cell.byteOffset % Int(bytes) != 0)
    return "";
  std::vector<std::string> lanes;
  for (uint64_t at = 0; at < cell.bytes; at += bytes) {
    const Int bits = cell.value >> 8 * at;
    lanes.push_back(format ? floatText(bits, *format) : floatText(bits, bytes));
  }
  return lanes.size() == 1 ? lanes.front() : "(" + llvm::join(lanes, ", ") + ")";
}

const launch::ElementType *elementOf(const std::string &key, const launch::Signature &signature,
                                     const launch::BoundLaunch &launch) {
  if (const auto found = std::ranges::find(launch.arguments, key, &launch::Argument::key);
      found != launch.arguments.end())
    return &found->buffer.element;
  const auto found = std::ranges::find(signature.variables, key, &launch::Variable::symbol);
  return found == signature.variables.end() || found->isField ? nullptr : &found->element;
}

const char *wordFor(effects::AccessKind kind) {
  return kind == effects::AccessKind::Read    ? "read"
         : kind == effects::AccessKind::Write ? "write"
                                              : "atomic";
}

/// Whether the view is all of its storage, in row-major order.
bool isPlain(const checks::Fault &fault) {
  Int elements = 1;
  for (const auto &[size, stride] : llvm::reverse(llvm::zip(fault.shape, fault.strides))) {
    if (size != 1 && stride != elements)
      return false;
    elements *= size;
  }
  return fault.pointerOffset == 0 && elements * fault.elementBytes == fault.objectBytes;
}

} // namespace

void spellFloats(const launch::Signature &signature, const launch::BoundLaunch &launch,
                 const FloatUses &uses, report::Witness &witness) {
  const auto useOf = [&](const std::string &name) {
    const auto found = uses.find(name);
    return found == uses.end() ? std::nullopt : std::optional(found->second);
  };
  for (const auto &[name, bits] : witness.scalars) {
    const auto found = std::ranges::find(signature.parameters, name, &launch::Parameter::name);
    if (found == signature.parameters.end() || found->kind != launch::Parameter::Kind::Float)
      continue;
    // A parameter does not say which of the formats of 16 bits it has.
    const std::optional<term::FloatFormat> use = useOf(name);
    witness.realScalars[name] = use && bitWidth(*use) == found->bits
                                    ? floatText(bits, *use)
                                    : floatText(bits, found->bits / 8);
  }
  for (report::Contents &cell : witness.contents)
    cell.real = cellText(cell, elementOf(cell.buffer, signature, launch), useOf(cell.buffer));
}

void describeRun(const launch::BoundLaunch &launch, const Scenario &scenario,
                 const replay::Fault *fault, report::Witness &witness) {
  witness.block = fault ? fault->block : scenario.block;
  witness.thread = fault ? fault->thread : scenario.thread;
  for (const auto &[argument, global, byteOffset, bytes, value] : scenario.contents)
    witness.contents.push_back(
        {argument ? launch.arguments[*argument].key : global, byteOffset, bytes, value});
  witness.fill = Scenario::fillNames[static_cast<size_t>(scenario.fill)];
  if (!fault || !fault->otherSite)
    return;
  witness.other = {fault->otherBlock, fault->otherThread, frontend::locate(*fault->otherSite)};
  // A copy makes two accesses, and the replay does not say which of them races.
  if (const auto accesses = effects::accessesOf(*fault->otherSite);
      fault->kind == effects::FaultKind::Race && accesses.size() == 1)
    witness.other->access = wordFor(accesses.front().kind);
}

void describeUnwritten(const checks::Fault &fault, report::Witness &witness) {
  if (fault.detail.elements == 0)
    return;
  witness.shape = fault.shape;
  witness.unwritten = {.elements = fault.detail.elements};
  for (const auto &[first, last] : fault.detail.box) {
    witness.unwritten->first.push_back(first);
    witness.unwritten->last.push_back(last);
  }
}

void describeAccess(const checks::Fault &fault, report::Witness &witness) {
  witness.byteOffset = fault.byteOffset;
  witness.accessBytes = fault.accessBytes;
  witness.bufferBytes = fault.objectBytes;
  witness.elementBytes = fault.elementBytes;
  witness.elementIndex = fault.indexAt(fault.byteOffset);
  witness.shape = fault.shape;
  if (!fault.strides.empty() && !isPlain(fault)) {
    witness.strides = fault.strides;
    witness.viewOffset = fault.pointerOffset;
  }
  if (const auto accesses = effects::accessesOf(*fault.site); fault.access < accesses.size())
    witness.access = wordFor(accesses[fault.access].kind);
  witness.contestedByte = fault.detail.contestedByte;
}

report::Finding findingOf(const replay::Fault &seen, const CompiledKernel &kernel,
                          const launch::BoundLaunch &launch, const Scenario &scenario,
                          Device device) {
  const checks::Check &check = checks::checkFor(seen.kind);
  report::Finding finding{.check = check.reportedName(),
                          .status = report::Verdict::Refuted,
                          .location = seen.site ? frontend::locate(*seen.site)
                                                : frontend::locateKernel(kernel.prepared()),
                          .confirmed = nameOf(device)};
  report::Witness &witness = finding.witness.emplace();
  witness.dims.assign(scenario.dims.begin(), scenario.dims.end());
  for (const auto &[index, value] : scenario.scalars)
    witness.scalars.emplace_back(kernel.signature().parameters[index].name, value);
  describeRun(launch, scenario, &seen, witness);

  if (seen.failedIndex)
    std::tie(witness.value, witness.limit) = *seen.failedIndex;

  checks::Fault fault{.site = seen.site,
                      .otherSite = seen.otherSite,
                      .access = seen.access,
                      .byteOffset = seen.byteOffset,
                      .accessBytes = seen.accessBytes,
                      .objectBytes = seen.objectBytes,
                      .detail = seen.detail};
  if (!seen.site) {
    finding.buffer = describeObject(seen, launch, {kernel.signature(), launch, scenario}, fault);
    describeUnwritten(fault, witness);
  } else if (seen.access < effects::accessesOf(*seen.site).size()) {
    finding.buffer = describeObject(seen, launch, {kernel.signature(), launch, scenario}, fault);
    describeAccess(fault, witness);
  }
  finding.message = check.describe(fault);
  spellFloats(kernel.signature(), launch, {}, witness);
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
    size_t index = std::ranges::find(signature.parameters, name, &launch::Parameter::name) -
                   signature.parameters.begin();
    // An older report has the position.
    if (index == signature.parameters.size())
      index = std::ranges::find(launch.arguments, name, &launch::Argument::key) -
              launch.arguments.begin();
    if (index >= signature.parameters.size())
      throw InputError("the witness sets '" + name + "', which the kernel no longer has");
    scenario.scalars[index] = value;
  }
  for (const auto &[buffer, byteOffset, bytes, value, real] : witness.contents) {
    Contents &cell = scenario.contents.emplace_back(Contents{{}, buffer, byteOffset, bytes, value});
    const auto argument = std::ranges::find(launch.arguments, buffer, &launch::Argument::key);
    if (argument != launch.arguments.end())
      cell.argument = argument - launch.arguments.begin();
  }
  if (const auto *name = llvm::find(Scenario::fillNames, witness.fill);
      name != Scenario::fillNames.end())
    scenario.fill = static_cast<Scenario::Fill>(name - Scenario::fillNames.begin());
  for (const checks::Check &check : checks::allChecks())
    if (check.kind && finding.check == check.name)
      seek(*check.kind, scenario);
  if (scenario.findRaces && witness.other)
    scenario.otherBlock = witness.other->block;
  return scenario;
}

bool recurs(const report::Finding &finding, const replay::Outcome &outcome) {
  return llvm::any_of(outcome.faults, [&](const replay::Fault &fault) {
    const SourceLocation place = fault.site ? frontend::locate(*fault.site) : finding.location;
    return finding.check == checks::checkFor(fault.kind).reportedName() &&
           place.line == finding.location.line && place.column == finding.location.column;
  });
}

} // namespace kcheck::verify
