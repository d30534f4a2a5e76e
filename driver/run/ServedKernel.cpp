#include "driver/run/ServedKernel.h"

#include "analyzer/effects/Space.h"
#include "analyzer/frontend/ParameterNames.h"
#include "analyzer/frontend/ptx/Parameters.h"
#include "analyzer/launch/ParameterKeys.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Reason.h"
#include "driver/run/Closing.h"
#include "driver/run/ModuleTies.h"
#include "report/Text.h"
#include "report/Wording.h"
#include "verify/Guard.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace kcheck::run {
namespace {

using report::Finding;
using shim::Message;
using shim::Mode;
using shim::Verdict;
using Keep = SeenLaunch::Keep;

Message describeFinding(const Finding &finding) {
  const report::Witness witness = finding.witness.value_or(report::Witness());
  Message message;
  message.add("check", finding.check).add("message", finding.message).add("buffer", finding.buffer);
  message.add("file", finding.location.file).add("line", finding.location.line);
  message.add("column", finding.location.column);
  for (size_t axis = 0; axis < 3; ++axis) {
    message.add("block" + std::to_string(axis), witness.block.value_or(report::Index3())[axis]);
    message.add("thread" + std::to_string(axis), witness.thread.value_or(report::Index3())[axis]);
  }
  return message.add("byte_offset", static_cast<uint64_t>(witness.byteOffset.value_or(0)))
      .add("access_bytes", static_cast<uint64_t>(witness.accessBytes.value_or(0)))
      .add("buffer_bytes", static_cast<uint64_t>(witness.bufferBytes.value_or(0)));
}

std::string describeImage(const replay::gpu::Program &program) {
  Message image;
  image.add("ptx", program.ptx).add("entry", program.entry);
  for (const std::string &global : program.globals)
    image.add("global", global);
  return image.encode();
}

std::string spell(const std::array<uint32_t, 3> &sizes) {
  std::string text = std::to_string(sizes[0]);
  if (sizes[1] != 1 || sizes[2] != 1)
    text += "," + std::to_string(sizes[1]);
  return sizes[2] == 1 ? text : text + "," + std::to_string(sizes[2]);
}

std::string sitesOf(const report::LaunchReport &report) {
  return llvm::join(
      llvm::map_range(report.unprovedSites, [](unsigned site) { return llvm::utostr(site); }), ",");
}

/// Whether a scalar can reach an address or a guard. A struct's field may do so through the
/// struct's copy in memory, which IndexFlow follows.
std::vector<bool> findScalarsThatMatter(const model::LoweredKernel &kernel) {
  const launch::Signature &signature = kernel.source.signature;
  std::vector<bool> matters(signature.parameters.size());
  const auto note = [&](const llvm::Value &value) {
    if (const std::optional<unsigned> index = frontend::parameterOf(signature, value))
      matters[*index] = matters[*index] || kernel.flow.feeds(value);
  };
  llvm::for_each(kernel.function.args(), note);
  llvm::for_each(llvm::instructions(kernel.function), note);
  return matters;
}

} // namespace

ServedKernel::ServedKernel(std::vector<Build> builds, const Message &identity,
                           const Settings &settings)
    : prover(std::move(builds), identity, settings), kernel(prover.kernel().get()),
      settings(settings), arch(identity.text("arch")),
      driverVersion(static_cast<int>(identity.number("driver"))),
      signals(identity.number("signals") != 0),
      tie(identity.number("compiled_for") != 0 ? tieToModule(kernel->prepared()) : "") {}

Message ServedKernel::describe() const {
  const launch::Signature &signature = kernel->signature();
  Message reply;
  for (const uint64_t bytes : signature.parameterBytes)
    reply.add("parameter", bytes);
  const std::vector<bool> matters = findScalarsThatMatter(kernel->lowered());
  std::string leaves;
  for (const auto [index, parameter] : llvm::enumerate(signature.parameters)) {
    const shim::Leaf::Kind kind = leafKindOf(parameter);
    const shim::Leaf leaf{parameter.position,
                          static_cast<uint32_t>(parameter.byteOffset),
                          kind == shim::Leaf::Scalar ? std::min((parameter.bits + 7) / 8, 8U) : 8,
                          kind,
                          matters[index] && !parameter.isInTensorMap,
                          frontend::ptx::isGuessedPointer(*kernel->prepared().function, parameter)};
    leaves.append(reinterpret_cast<const char *>(&leaf), sizeof leaf);
  }
  for (const llvm::GlobalVariable &global : kernel->prepared().module->globals())
    if (!global.use_empty() && global.getAddressSpace() != effects::Shared &&
        !frontend::isTrueConstant(global))
      reply.add("variable", global.getName().str());
  return reply.add("leaves", leaves);
}

void ServedKernel::record(const SeenLaunch &seen) {
  if (!recorder)
    recorder.emplace(*kernel, settings.recordFolder);
  launch::Launch launch = prover.launchOf(seen, Keep::Alignment);
  launch.arch = kernel->source.arch;
  // The record has a copy of the kernel's file, and not of those that its names came from.
  const launch::CompiledNames compiled = frontend::compiledNames(kernel->prepared());
  const auto keyOf = [&](const std::string &name) {
    return compiled[launch::findParameter(kernel->signature(), name)];
  };
  for (launch::ArgumentSpec &argument : launch.arguments) {
    if (argument.alias)
      argument.alias = keyOf(*argument.alias);
    if (std::string key = keyOf(argument.key); key != argument.key)
      argument.name = std::exchange(argument.key, std::move(key));
  }
  recorder->record(std::move(launch));
}

void ServedKernel::printOnce(const std::string &severity, const std::string &text) {
  if (settings.prints && printed[text]++ == 0)
    llvm::errs() << report::printable("kcheck: " + severity + ": " + kernel->prepared().name +
                                      ": " + text + "\n");
}

replay::gpu::Plan ServedKernel::planFor(const SeenLaunch &seen, const std::string &sites) const {
  const auto [x, y, z] = seen.geometry.block;
  if (x == 0 || y == 0 || z == 0 || std::max({x, y, z}) > 1024 || x * y * z > 1024)
    throw InputError("a block cannot have " + spell(seen.geometry.block) + " threads");
  replay::gpu::Plan plan{
      .arch = arch, .driverVersion = driverVersion, .blockSize = {x, y, z}, .signals = signals};
  if (const auto [width, height, depth] = seen.geometry.cluster; width != 0)
    plan.cluster = {width, height, depth};
  std::vector<unsigned> origins;
  if (!sites.empty())
    for (const llvm::StringRef site : llvm::split(sites, ','))
      origins.push_back(std::stoul(site.str()));
  return verify::planGuard(*kernel, std::move(plan), origins);
}

const replay::gpu::Program &ServedKernel::guarded(const SeenLaunch &seen,
                                                  const std::string &sites) {
  // Most kernels meet few distinct launches. The others must not be compiled anew for each.
  constexpr size_t mostSpecialised = 3;
  replay::gpu::Plan plan = planFor(seen, sites);
  const auto key = [&] {
    return std::tuple(seen.geometry.block, seen.geometry.cluster, sites, plan.fixed);
  };
  plan.fixed = seen.fixed(kernel->signature());
  if (!programs.contains(key()) && programs.size() >= mostSpecialised)
    plan.fixed.reset();
  if (const auto known = programs.find(key()); known != programs.end())
    return known->second;
  return programs[key()] =
             replay::gpu::compile(kernel->prepared(), kernel->lowered().function, plan);
}

/// Throws InputError, with why the launch cannot be guarded.
const replay::gpu::Program &ServedKernel::usableGuard(const SeenLaunch &seen,
                                                      const std::string &sites) {
  for (const std::string &obstacle : {prover.ambiguity(), tie})
    if (!obstacle.empty())
      throw InputError(obstacle);
  const replay::gpu::Program &program = guarded(seen, sites);
  verify::requireUsable(program, planFor(seen, sites));
  return program;
}

/// Returns why the launch cannot be guarded, or "".
std::string ServedKernel::guard(const SeenLaunch &seen, const std::string &sites, Message &reply) {
  try {
    const replay::gpu::Program &program = usableGuard(seen, sites);
    reply.add("image", describeImage(program)).add("sites", sites);
    std::string gap = program.gap;
    if (const std::string name = seen.unboundedPointer(kernel->signature()); !name.empty())
      gap = "the extent of '" + name + "' is not known";
    if (!gap.empty())
      reply.add("report", publish({}, seen, "is only partly guarded: " + gap));
    return "";
  } catch (const InputError &error) {
    return error.what();
  }
}

bool ServedKernel::canGuardWholly(const SeenLaunch &seen, const report::LaunchReport &report) {
  try {
    return llvm::all_of(report.findings, verify::guardDecides) &&
           usableGuard(seen, sitesOf(report)).gap.empty();
  } catch (const InputError &) {
    return false;
  }
}

Prover::Result ServedKernel::prove(const SeenLaunch &seen, Mode mode) {
  if (mode == Mode::GuardAll)
    return {{.verdict = report::Verdict::Unknown}};
  // The program stands still meanwhile, so no hard proof is tried where checks can take its place.
  if (mode == Mode::Guard && signals) {
    Prover::Result quick = prover.prove(seen, Prover::Effort::Quick);
    if (quick.report.verdict == report::Verdict::Unknown && canGuardWholly(seen, quick.report))
      return quick;
  }
  return prover.prove(seen, Prover::Effort::Full);
}

std::string ServedKernel::meantAsEnd(const Message &request, const SeenLaunch &seen,
                                     const report::LaunchReport &report) const {
  const auto isBeforeStart = [](const Finding &finding) {
    return finding.witness && finding.witness->byteOffset.value_or(0) < 0;
  };
  if (llvm::none_of(report.findings, isBeforeStart))
    return "";
  for (const auto [leaf, bytes] : llvm::zip(request.all("end_leaf"), request.all("end_bytes")))
    if (prover.prove(seen.withEnd(std::stoul(leaf), std::stoull(bytes)), Prover::Effort::Full)
            .report.verdict == report::Verdict::Proved)
      return kernel->signature().parameters[std::stoul(leaf)].name;
  return "";
}

Message ServedKernel::decide(const Message &request) {
  const auto mode = static_cast<Mode>(request.number("mode"));
  const SeenLaunch seen(request.text("launch"), kernel->signature().parameters);
  Message reply;
  const auto answer = [&](Verdict verdict) {
    return reply.add("verdict", static_cast<uint64_t>(verdict));
  };
  if (!settings.recordFolder.empty())
    record(seen);
  if (mode == Mode::Record)
    return answer(Verdict::Recorded);

  auto [report, doubt] = prove(seen, mode);
  // How the source was read matters most where nothing else is said.
  for (const std::string &warning : report.warnings)
    printOnce("warning", warning);
  if (!prover.warning().empty())
    printOnce("warning", prover.warning());
  if (!doubt.empty())
    printOnce("note", doubt);
  if (settings.verbose && report.verdict == report::Verdict::Proved)
    for (const std::string &assumption : report.assumptions)
      printOnce("note", "assumed: " + assumption);
  if (report.verdict == report::Verdict::Proved)
    return answer(Verdict::Proved);
  if (report.verdict == report::Verdict::Refuted) {
    if (const std::string name = meantAsEnd(request, seen, report); !name.empty()) {
      reply.add("report", publish({}, seen,
                                  "runs without checks: it is in range only if '" + name +
                                      "' is the end of the buffer before it"));
      return answer(Verdict::Unproved);
    }
    std::erase_if(report.findings, [](const Finding &finding) {
      return finding.status != report::Verdict::Refuted;
    });
    reply.add("report", publish(report, seen, "was refused and did not run"));
    return answer(Verdict::Refused);
  }

  std::string obstacle = "guard mode would check it as it runs";
  const auto lacksSize = [](const Finding &finding) {
    return finding.reason == reason::unknownSize.code;
  };
  if (!report.findings.empty() && llvm::all_of(report.findings, lacksSize))
    obstacle = report.findings.front().message;
  else if (mode != Mode::Check)
    obstacle = guard(seen, sitesOf(report), reply);
  if (obstacle.empty())
    return answer(Verdict::Guarded);
  reply.add("report", publish(report, seen, "is not proved and runs without checks; " + obstacle));
  return answer(Verdict::Unproved);
}

Message ServedKernel::compile(const Message &request) const {
  replay::gpu::Plan plan = planFor(SeenLaunch(request.text("launch"), {}), "");
  plan.hasChecks = false;
  return Message().add("image", describeImage(replay::gpu::compile(
                                    kernel->prepared(), kernel->lowered().function, plan)));
}

Message ServedKernel::explain(const Message &request) {
  const SeenLaunch seen(request.text("launch"), kernel->signature().parameters);
  const verify::CompiledKernel::Launch launch = kernel->bind(prover.launchOf(seen, Keep::Bounds));
  report::LaunchReport report;
  verify::addFaults(*kernel, launch.bound, guarded(seen, request.text("sites")),
                    request.text("table"), report);
  seen.explainDangling(kernel->signature(), report);
  kernel->complete(report, launch);
  return Message().add(
      "report",
      publish(report, seen, "ran with its faults suppressed, so its results are incomplete"));
}

std::string ServedKernel::publish(const report::LaunchReport &report, const SeenLaunch &seen,
                                  const std::string &closing) {
  const bool hasFault = report.verdict == report::Verdict::Refuted;
  const std::string last = report::printable(
      std::string("kcheck: ") + (hasFault ? "error" : "warning") + ": the launch of '" +
      kernel->prepared().name + "' with grid " + spell(seen.geometry.grid) + " and block " +
      spell(seen.geometry.block) + " " + closing + "\n");
  const auto render = [&](bool color) { return renderFindings(report, {.color = color}) + last; };

  // A loop that faults in each round would bury everything else.
  const unsigned most = hasFault ? 5 : 1, count = ++printed[closing];
  if (settings.prints && count <= most)
    llvm::errs() << (hasFault || settings.verbose ? render(settings.color) : last);
  else if (settings.prints && hasFault && count == most + 1)
    llvm::errs() << "kcheck: note: further such launches of '"
                 << report::printable(kernel->prepared().name) << "' are only counted\n";

  if (hasFault && count <= most)
    listFault(settings, kernel->prepared().name, report);

  Message message;
  message.add("text", render(false));
  for (const Finding &finding : report.findings)
    if (finding.status == report::Verdict::Refuted)
      message.add("finding", describeFinding(finding).encode());
  return message.encode();
}

} // namespace kcheck::run
