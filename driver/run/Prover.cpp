#include "driver/run/Prover.h"

#include "analyzer/frontend/ptx/ReadPtx.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/support/Reason.h"
#include "verify/NextSteps.h"
#include "verify/Verify.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::run {
namespace {

using report::Finding;
using report::Verdict;
using Keep = SeenLaunch::Keep;

/// A name that is none of the source's symbols may stand for any of them. PTX shows neither the
/// host's code nor the other modules of a link.
std::vector<launch::ArgumentSpec> overwritable(const frontend::Kernel &kernel,
                                               const std::vector<std::string> &exposed) {
  const launch::Signature &signature = kernel.signature;
  const bool isAny =
      frontend::ptx::isFromPtx(kernel) || llvm::any_of(exposed, [&](const std::string &symbol) {
        return std::ranges::count(signature.variables, symbol, &launch::Variable::symbol) == 0;
      });
  std::vector<launch::ArgumentSpec> specs;
  for (const launch::Variable &variable : signature.variables)
    if (variable.keepsInitializer && (isAny || llvm::is_contained(exposed, variable.symbol)))
      specs.push_back({.key = variable.name});
  return specs;
}

bool looksAtAddresses(const model::LoweredKernel &kernel) {
  return llvm::any_of(llvm::instructions(kernel.function), [&](const llvm::Instruction &each) {
    return llvm::isa<llvm::PtrToIntInst>(each) && kernel.flow.feeds(each);
  });
}

/// The parameter or variable whose address a value holds, unrounded; else null.
const llvm::Value *addressIn(const llvm::Value *value) {
  if (const auto *integer = llvm::dyn_cast<llvm::PtrToIntInst>(value))
    value = integer->getPointerOperand();
  if (!value->getType()->isPointerTy())
    return nullptr;
  llvm::SmallVector<const llvm::Value *> objects;
  llvm::getUnderlyingObjects(value, objects, nullptr, 0);
  return objects.size() == 1 ? objects.front() : value;
}

/// A replay puts buffers elsewhere, so it confirms nothing that depends on where they lie: one
/// may start at another's end, and a number may be an address.
bool dependsOnPlaces(const model::LoweredKernel &kernel, const SeenLaunch &seen) {
  const auto ownerOf = [&](const llvm::Value *object) -> std::optional<uint32_t> {
    const std::optional<unsigned> leaf =
        object ? frontend::parameterOf(kernel.source.signature, *object) : std::nullopt;
    return leaf && seen.values[*leaf].kind == shim::LeafValue::Buffer
               ? std::optional(seen.values[*leaf].owner)
               : std::nullopt;
  };
  return llvm::any_of(llvm::instructions(kernel.function), [&](const llvm::Instruction &each) {
    if ((!llvm::isa<llvm::ICmpInst>(each) && each.getOpcode() != llvm::Instruction::Sub) ||
        !kernel.flow.feeds(each) ||
        llvm::any_of(each.operands(), llvm::IsaPred<llvm::ConstantData>))
      return false;
    const llvm::Value *left = addressIn(each.getOperand(0)), *right = addressIn(each.getOperand(1));
    return left != right && (!ownerOf(left) || ownerOf(left) != ownerOf(right));
  });
}

constexpr const char *inGuardMode = "guard mode checks it as it runs, at its real addresses";
constexpr const char *byManifest =
    "record the launch, and state in its manifest how many \"bytes\" the buffer has";

/// Turns the faults that need not happen into unknowns.
void doubt(report::LaunchReport &report, const std::string &condition, const std::string &hint,
           llvm::function_ref<bool(const Finding &)> isDoubtful) {
  for (Finding &finding : report.findings)
    if (finding.status == Verdict::Refuted && isDoubtful(finding))
      finding = {.check = finding.check,
                 .message = condition + ": " + finding.message,
                 .buffer = finding.buffer,
                 .location = finding.location,
                 .hint = hint,
                 .reason = reason::openInputs.code};
  if (report.verdict == Verdict::Refuted &&
      std::ranges::count(report.findings, Verdict::Refuted, &Finding::status) == 0)
    report.verdict = Verdict::Unknown;
}

} // namespace

Prover::Prover(std::vector<Build> builds, const shim::Message &identity, const Settings &settings)
    : builds(std::move(builds)), settings(settings), device(identity.text("arch")),
      variables(overwritable(kernel()->prepared(), identity.all("exposed"))) {}

launch::Launch Prover::launchOf(const SeenLaunch &seen, Keep keep) const {
  launch::Launch launch = seen.describe(kernel()->signature(), keep);
  launch.source = kernel()->source.path;
  launch.flags = kernel()->source.flags;
  launch.kernel = kernel()->name;
  launch.arch = device;
  launch.checks = settings.checks;
  launch.variables = variables;
  return launch;
}

report::LaunchReport Prover::proveUnder(verify::CompiledKernel &build, const SeenLaunch &seen,
                                        Effort effort) const {
  const auto check = [&](Keep keep, const std::vector<std::string> &dropped) {
    launch::Launch launch = launchOf(seen, keep);
    launch.flags = build.source.flags;
    report::LaunchReport report = verify::check(build, std::move(launch),
                                                {.checks = dropped,
                                                 .timeoutSeconds = settings.timeoutSeconds,
                                                 .quick = effort == Effort::Quick});
    doubt(report, "for some buffer contents", "",
          [](const Finding &finding) { return !finding.dependsOn.empty(); });
    doubt(report, "unless other parts of its range are meant", byManifest,
          [&](const Finding &finding) {
            return seen.kindOf(build.signature(), finding.buffer) == shim::LeafValue::Part;
          });
    if (report.verdict == Verdict::Refuted && dependsOnPlaces(build.lowered(), seen))
      doubt(report, "if its buffers lay elsewhere", inGuardMode,
            [](const Finding &) { return true; });
    seen.explainDangling(build.signature(), report);
    return report;
  };
  if (!seen.isSkewed())
    return check(Keep::Bounds, {});

  report::LaunchReport report = check(Keep::Bounds, {"-misaligned"});
  report::LaunchReport padded = check(Keep::Alignment, {});
  if (report.verdict == Verdict::Proved)
    return padded;
  // Only the padded launch has the true low bits of each address.
  if (report.verdict == Verdict::Refuted && looksAtAddresses(build.lowered())) {
    if (padded.verdict == Verdict::Refuted)
      return padded;
    doubt(report, "if its pointers were aligned", inGuardMode,
          [](const Finding &) { return true; });
  }
  llvm::append_range(report.unprovedSites, padded.unprovedSites);
  return report;
}

std::string Prover::ambiguity() const {
  const auto other = std::ranges::find(builds, true, &Build::hasOtherCode);
  return other == builds.end() ? "" : other->hint;
}

Prover::Result Prover::prove(const SeenLaunch &seen, Effort effort) const {
  Result result{proveUnder(*kernel(), seen, effort)};
  for (const Build &other : llvm::drop_begin(builds)) {
    if (result.report.verdict == Verdict::Unknown)
      break;
    if (other.kernel && proveUnder(*other.kernel, seen, effort).verdict == result.report.verdict)
      continue;
    doubt(result.report, "as it was probably compiled", other.hint,
          [](const Finding &) { return true; });
    result.report.verdict = Verdict::Unknown;
    result.doubt = other.hint;
  }
  // Here no option states a size.
  for (Finding &finding : result.report.findings)
    if (finding.reason == reason::unknownSize.code && !finding.hint.empty())
      finding.hint = byManifest;
  verify::addNextSteps(result.report);
  return result;
}

} // namespace kcheck::run
