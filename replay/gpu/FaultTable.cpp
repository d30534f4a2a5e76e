#include "replay/gpu/FaultTable.h"

#include "replay/instrument/Objects.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include <cstring>

using namespace llvm;

namespace kcheck::replay::gpu {
namespace {

struct Header {
  uint64_t hasFaults, lastAtBarrier, polls;
};

/// A block that runs alone may be waiting for one that never runs.
constexpr uint64_t mostPolls = 2'000'000;

/// Each site has two: for any thread, and for the plan's own.
struct Record {
  uint64_t count, block, thread, object;
  int64_t offset;
  uint64_t bytes, objectBytes;
};

// A thread that finds a site already failed this often ends: it may be in a loop that only a
// suppressed access or an overflow keeps going.
constexpr const char *deviceCode = R"(
%record = type { i64, i64, i64, i64, i64, i64, i64 }
%table = type { [2 x i64], i64, [$RECORDS x %record], [2 x [$INTERVALS x i8]] }
@kcheck_faults = addrspace(1) externally_initialized global %table zeroinitializer, align 8

define internal i64 @kcheck_pack(i32 %x, i32 %y, i32 %z) alwaysinline {
  %x64 = zext i32 %x to i64
  %z16 = shl i32 %z, 16
  %yz = or i32 %y, %z16
  %yz64 = zext i32 %yz to i64
  %high = shl i64 %yz64, 32
  %all = or i64 %high, %x64
  ret i64 %all
}

define i64 @kcheck_block() alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %all = call i64 @kcheck_pack(i32 %x, i32 %y, i32 %z)
  ret i64 %all
}

define i64 @kcheck_thread() alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %all = call i64 @kcheck_pack(i32 %x, i32 %y, i32 %z)
  ret i64 %all
}

define internal void @kcheck_record(i32 %site, i32 %object, i64 %offset, i64 %bytes, i64 %size)
    alwaysinline {
  %block = call i64 @kcheck_block()
  %thread = call i64 @kcheck_thread()
  %ownBlock = icmp eq i64 %block, $BLOCK
  %ownThread = icmp eq i64 %thread, $THREAD
  %own = and i1 %ownBlock, %ownThread
  %second = zext i1 %own to i32
  %first = shl i32 %site, 1
  %index = or i32 %first, %second
  %record = getelementptr %table, ptr addrspace(1) @kcheck_faults, i32 0, i32 2, i32 %index
  %seen = load volatile i64, ptr addrspace(1) %record, align 8
  %tooOften = icmp ugt i64 %seen, 65535
  br i1 %tooOften, label %end, label %count
end:
  call void @llvm.nvvm.exit()
  unreachable
count:
  %before = atomicrmw add ptr addrspace(1) %record, i64 1 syncscope("device") monotonic, align 8
  %isFirst = icmp eq i64 %before, 0
  br i1 %isFirst, label %write, label %done
write:
  %object64 = zext i32 %object to i64
  %r1 = insertelement <6 x i64> poison, i64 %block, i32 0
  %r2 = insertelement <6 x i64> %r1, i64 %thread, i32 1
  %r3 = insertelement <6 x i64> %r2, i64 %object64, i32 2
  %r4 = insertelement <6 x i64> %r3, i64 %offset, i32 3
  %r5 = insertelement <6 x i64> %r4, i64 %bytes, i32 4
  %r6 = insertelement <6 x i64> %r5, i64 %size, i32 5
  %details = getelementptr i64, ptr addrspace(1) %record, i32 1
  store <6 x i64> %r6, ptr addrspace(1) %details, align 8
  store volatile i64 1, ptr addrspace(1) @kcheck_faults, align 8
  br label %done
done:
  ret void
}

define void @kcheck_fault(i32 %site, i32 %taint, i32 %failures, i32 %object, i64 %offset,
                          i64 %bytes, i64 %size) noinline cold nounwind {
  %cause = urem i32 %taint, $MADEUP
  %hasCause = icmp ne i32 %cause, 0
  br i1 %hasCause, label %blame, label %own
blame:
  %causeSite = sub i32 %cause, 1
  call void @kcheck_record(i32 %causeSite, i32 0, i64 0, i64 0, i64 0)
  br label %own
own:
  %isMadeUp = icmp uge i32 %taint, $MADEUP
  %real = select i1 %isMadeUp, i32 0, i32 %failures
  %failsFirst = trunc i32 %real to i1
  br i1 %failsFirst, label %first, label %next
first:
  call void @kcheck_record(i32 %site, i32 %object, i64 %offset, i64 %bytes, i64 %size)
  br label %next
next:
  %failsSecond = icmp uge i32 %real, 2
  br i1 %failsSecond, label %second, label %done
second:
  %nextSite = add i32 %site, 1
  call void @kcheck_record(i32 %nextSite, i32 %object, i64 %offset, i64 %bytes, i64 %size)
  br label %done
done:
  ret void
}

; Unaligned barriers may be reached from different places. Whoever finds that the last to arrive
; came from another records both and ends, which lets the rest go on.
define void @kcheck_meet(i32 %site, i32 %barrier) noinline convergent nounwind {
  %thread = call i64 @kcheck_thread()
  %site64 = zext i32 %site to i64
  %siteBits = shl i64 %site64, 10
  %mine = or i64 %thread, %siteBits
  %last = getelementptr i64, ptr addrspace(1) @kcheck_faults, i32 1
  store volatile i64 %mine, ptr addrspace(1) %last, align 8
  call void @llvm.nvvm.barrier.cta.sync.all(i32 %barrier)
  %theirs = load volatile i64, ptr addrspace(1) %last, align 8
  %low = trunc i64 %theirs to i32
  %theirSite = lshr i32 %low, 10
  %agrees = icmp eq i32 %theirSite, %site
  br i1 %agrees, label %done, label %diverged
diverged:
  %theirThread = and i64 %theirs, -4294966273
  call void @kcheck_record(i32 %site, i32 %theirSite, i64 %theirThread, i64 0, i64 0)
  call void @llvm.nvvm.exit()
  unreachable
done:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 %barrier)
  ret void
}

define void @kcheck_touch(i32 %party, i32 %interval) noinline nounwind {
  %fits = icmp ult i32 %interval, $INTERVALS
  br i1 %fits, label %note, label %done
note:
  %flag = getelementptr %table, ptr addrspace(1) @kcheck_faults, i32 0, i32 3, i32 %party,
                        i32 %interval
  store volatile i8 1, ptr addrspace(1) %flag
  store volatile i64 1, ptr addrspace(1) @kcheck_faults, align 8
  br label %done
done:
  ret void
}

; For loops that wait for another thread, which a fault may have ended.
define void @kcheck_poll() alwaysinline {
  %isAlone = icmp ne i32 $ALONE, 0
  br i1 %isAlone, label %count, label %look
count:
  %polls = getelementptr %table, ptr addrspace(1) @kcheck_faults, i32 0, i32 1
  %before = atomicrmw add ptr addrspace(1) %polls, i64 1 syncscope("device") monotonic, align 8
  %tooOften = icmp uge i64 %before, $POLLS
  br i1 %tooOften, label %giveUp, label %done
giveUp:
  store volatile i64 1, ptr addrspace(1) @kcheck_faults, align 8
  br label %end
look:
  %flag = load volatile i64, ptr addrspace(1) @kcheck_faults, align 8
  %isClean = icmp eq i64 %flag, 0
  br i1 %isClean, label %done, label %end
end:
  call void @llvm.nvvm.exit()
  unreachable
done:
  ret void
}
)";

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
  std::string text = deviceCode;
  const std::pair<StringRef, uint64_t> numbers[] = {
      {"$RECORDS", siteCount * 2},    {"$INTERVALS", plan.race ? raceIntervals : 0},
      {"$BLOCK", packed(plan.block)}, {"$THREAD", packed(plan.thread)},
      {"$ALONE", plan.blocks.size()}, {"$POLLS", mostPolls},
      {"$MADEUP", madeUpTaint}};
  for (const auto &[name, number] : numbers)
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos;)
      text.replace(at, name.size(), std::to_string(number));

  // Clang's contexts discard names, and the parser refuses such a context.
  LLVMContext &context = module.getContext();
  const bool discardsNames = context.shouldDiscardValueNames();
  context.setDiscardValueNames(false);
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> code = parseAssemblyString(text, diagnostic, context);
  context.setDiscardValueNames(discardsNames);
  if (!code)
    throw std::logic_error("the device code does not parse: " + diagnostic.getMessage().str());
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
  const size_t recordsEnd = sizeof(Header) + sites.size() * 2 * sizeof(Record);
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
