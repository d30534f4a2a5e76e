#include "replay/gpu/FaultTable.h"

#include "replay/instrument/Objects.h"
#include "runtime-shim/cuda/LoadedKernel.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <cstring>

using namespace llvm;

namespace kcheck::embedded {
extern const std::string_view faultTableBitcode;
} // namespace kcheck::embedded

namespace kcheck::replay::gpu {
namespace {

size_t endOfRecords(size_t siteCount) { return sizeof(Header) + siteCount * 2 * sizeof(Record); }

/// Gives a definition to a variable that the device code declares.
GlobalVariable &define(Module &code, StringRef name, Constant *value) {
  GlobalVariable &variable = *code.getNamedGlobal(name);
  variable.replaceInitializer(value);
  return variable;
}

Index3 unpacked(uint64_t word) { return {word & 0xffffffff, word >> 32 & 0xffff, word >> 48}; }

bool touchedTogether(const Fault &race, StringRef flags) {
  const StringRef first = flags.take_front(raceIntervals), second = flags.substr(raceIntervals);
  if (race.block != race.otherBlock)
    return first.contains('\1') && second.contains('\1');
  return any_of(zip(first, second),
                [](auto both) { return std::get<0>(both) & std::get<1>(both); });
}

} // namespace

void addFaultTable(Module &module, size_t siteCount, const Plan &plan) {
  LLVMContext &context = module.getContext();
  std::unique_ptr<Module> code =
      cantFail(parseBitcodeFile({embedded::faultTableBitcode, "FaultTable.cu"}, context));
  const size_t bytes = endOfRecords(siteCount) + (plan.race ? 2 * raceIntervals : 0);
  Type *table = ArrayType::get(Type::getInt8Ty(context), bytes);
  define(*code, cuda::faultTableName, Constant::getNullValue(table)).setExternallyInitialized(true);
  const std::pair<StringRef, uint64_t> settings[] = {{"kcheck_site_count", siteCount},
                                                     {"kcheck_own_block", packed(plan.block)},
                                                     {"kcheck_own_thread", packed(plan.thread)},
                                                     {"kcheck_runs_alone", !plan.blocks.empty()}};
  for (const auto &[name, number] : settings)
    define(*code, name, ConstantInt::get(Type::getInt64Ty(context), number)).setConstant(true);

  // The kernel's own flags hold, such as that for flushing denormals.
  code->eraseNamedMetadata(code->getOrInsertModuleFlagsMetadata());
  code->setDataLayout(module.getDataLayout());
  code->setTargetTriple(module.getTargetTriple());
  if (Linker::linkModules(module, std::move(code)))
    throw std::logic_error("the device code does not link");
}

bool gaveUpWaiting(std::string_view table) {
  Header header{};
  table.copy(reinterpret_cast<char *>(&header), sizeof header);
  return header.polls > mostPolls;
}

std::vector<Fault> Program::faultsIn(std::string_view table) const {
  std::vector<Fault> faults;
  const size_t recordsEnd = endOfRecords(sites.size());
  if (table.size() < recordsEnd)
    return faults;
  for (const auto [index, site] : enumerate(sites)) {
    std::array<Record, 2> records{};
    std::memcpy(records.data(), &table[sizeof(Header) + index * sizeof records], sizeof records);
    const Record &record = records[records[1].count != 0];
    if (record.count == 0)
      continue;
    Fault fault{site.kind, site.instruction, site.access, unpacked(record.block),
                unpacked(record.thread)};
    const size_t variable = record.object - instrument::firstArgument - parameterCount;
    if (site.kind == Fault::Kind::BarrierDivergence) {
      fault.otherSite = record.object < sites.size() ? sites[record.object].instruction : nullptr;
      fault.otherBlock = fault.block;
      fault.otherThread = unpacked(record.offset);
    } else if (site.kind == Fault::Kind::Trap) {
      if (record.bytes != 0)
        fault.failedIndex = {record.offset, static_cast<int64_t>(record.objectBytes)};
    } else {
      if (record.object - instrument::firstArgument < parameterCount)
        fault.argument = record.object - instrument::firstArgument;
      else if (variable < variables.size())
        fault.variable = variables[variable];
      fault.byteOffset = record.offset;
      fault.accessBytes = record.bytes;
      fault.objectBytes = record.objectBytes;
    }
    faults.push_back(fault);
  }
  // A thread that trapped left its part of shared memory unwritten.
  if (std::ranges::count(faults, Fault::Kind::Trap, &Fault::kind) != 0)
    std::erase_if(faults, [&](const Fault &fault) {
      return fault.kind != Fault::Kind::Trap && fedByOthers.contains(fault.site);
    });
  if (race && touchedTogether(*race, table.substr(recordsEnd)))
    faults.push_back(*race);
  return faults;
}

} // namespace kcheck::replay::gpu
