#include "driver/run/Closing.h"

#include "analyzer/support/Files.h"
#include "report/Summary.h"
#include "report/Wording.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>

#include <fstream>

namespace kcheck::run {
namespace {

using report::counted;
using shim::Verdict;

uint64_t countOf(const shim::Tally &tally, Verdict verdict) {
  return tally.launches[static_cast<size_t>(verdict)];
}

/// "62% in libtorch_cuda.so, 8% in libcublasLt.so.13"
std::string sharesOfUnchecked(const shim::Tally &tally, uint64_t total) {
  std::vector<std::pair<uint64_t, std::string>> owners;
  for (const shim::Tally::Owner &owner : tally.unchecked)
    if (owner.launches != 0)
      owners.emplace_back(owner.launches,
                          owner.name[0] ? "in " + std::string(owner.name.data()) : "elsewhere");
  std::ranges::sort(owners, std::greater());
  std::vector<std::string> shares;
  shares.reserve(owners.size());
  for (const auto &[launches, place] : owners)
    shares.push_back(
        llvm::formatv("{0} {1} ({2:P1})", launches, place, double(launches) / double(total)));
  return llvm::join(shares, ", ");
}

std::string listedFaults(const Settings &settings) {
  constexpr size_t mostListed = 10;
  if (!llvm::sys::fs::exists(settings.faultList))
    return "";
  const std::string all = readFile(settings.faultList);
  llvm::SetVector<llvm::StringRef> distinct;
  distinct.insert_range(llvm::split(llvm::StringRef(all).rtrim(), '\n'));
  std::string text;
  for (const llvm::StringRef line : distinct.getArrayRef().take_front(mostListed))
    text += "kcheck: " + line.str() + "\n";
  return text;
}

} // namespace

void listFault(const Settings &settings, const std::string &kernel,
               const report::LaunchReport &report) {
  const auto fault =
      std::ranges::find(report.findings, report::Verdict::Refuted, &report::Finding::status);
  if (settings.faultList.empty() || fault == report.findings.end())
    return;
  std::string place = fault->location.file;
  if (fault->location.line != 0)
    place += ":" + std::to_string(fault->location.line);
  std::ofstream(settings.faultList, std::ios::app)
      << "fault in '" + kernel + "' at " + place + ": " + fault->message + "\n";
}

std::string summarise(const shim::Tally &tally, const Settings &settings) {
  uint64_t unchecked = 0;
  for (const shim::Tally::Owner &owner : tally.unchecked)
    unchecked += owner.launches;
  uint64_t total = unchecked + tally.provedInSlabs;
  for (const auto &count : tally.launches)
    total += count;
  const auto part = [&](Verdict verdict, const char *word) {
    return std::to_string(countOf(tally, verdict)) + " " + word + ", ";
  };
  std::string text = "kcheck: " + counted(total, "launch", "launches") + ": ";
  if (tally.mode == shim::Mode::Record)
    text += part(Verdict::Recorded, "recorded");
  else
    text += part(Verdict::Proved, "proved") + part(Verdict::Guarded, "guarded") +
            part(Verdict::Refused, "refused");
  if (tally.provedInSlabs != 0)
    text += std::to_string(tally.provedInSlabs) + " within a slab, ";
  if (countOf(tally, Verdict::Unproved) != 0)
    text += part(Verdict::Unproved, "not proved");
  text += std::to_string(unchecked) + " unchecked\n";

  const auto note = [&](uint64_t count, const std::string &sentence) {
    if (count != 0)
      text += "kcheck: " + sentence + "\n";
  };
  note(tally.caught, counted(tally.caught, "guarded launch", "guarded launches") + " had faults");
  text += listedFaults(settings);
  note(unchecked, "unchecked: " + sharesOfUnchecked(tally, total));
  note(unchecked,
       "unless a warning says otherwise, an unchecked launch has no source and no PTX for "
       "the code that ran, as in cuBLAS; --source supplies one and -v names the kernels");
  note(settings.sources.empty() ? 0
                                : countOf(tally, Verdict::Proved) +
                                      countOf(tally, Verdict::Guarded) + tally.provedInSlabs,
       "assumed: the program was built from the files of --source as they are now, with no other "
       "macros or include paths than those of --flag");
  const uint64_t inSlabs = tally.provedInSlabs + tally.guardedInSlabs;
  note(inSlabs, "in " + counted(inSlabs, "launch", "launches") +
                    " some sizes were only those of a pool's slab, within which an overrun "
                    "is not seen");
  note(tally.graphLaunches, "graphs ran " + counted(tally.graphLaunches, "time") +
                                "; their kernels count once, when they are added, and their "
                                "buffers are assumed to stay allocated");
  note(tally.badAllocations,
       counted(tally.badAllocations, "allocation") + " had a negative or absurd size");
  note(tally.outOfMemory, counted(tally.outOfMemory, "allocation") + " ran out of device memory");
  note(settings.recordFolder.empty() ? 0 : total - unchecked,
       "to check the recorded launches: kcheck " + report::shellQuote(settings.recordFolder));
  return report::printable(text);
}

bool hasFault(const shim::Tally &tally) {
  return countOf(tally, Verdict::Refused) + tally.caught + tally.badAllocations != 0;
}

} // namespace kcheck::run
