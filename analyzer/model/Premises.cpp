#include "analyzer/model/Premises.h"

#include "analyzer/effects/ClusterBarriers.h"
#include "analyzer/effects/Protocols.h"
#include "analyzer/frontend/DispatchLoops.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

#include <map>

namespace kcheck::model {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using Test = llvm::function_ref<bool(const Instruction &)>;

/// Whether every way from the kernel's start to an instruction passes such a one.
bool comesAfter(const Instruction &site, Test test) {
  const BasicBlock &own = *site.getParent();
  if (std::any_of(own.begin(), site.getIterator(), test))
    return true;
  llvm::SmallSetVector<const BasicBlock *, 16> reached;
  reached.insert(&own);
  for (size_t i = 0; i < reached.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
    if (i != 0 && llvm::any_of(*reached[i], test))
      continue;
    if (reached[i]->isEntryBlock())
      return false;
    reached.insert_range(llvm::predecessors(reached[i]));
  }
  return true;
}

/// Whether every way from an instruction to a return arrives at the cluster's barrier, and then
/// waits at it.
bool meetsClusterLater(const Instruction &site) {
  // With whether the thread has arrived.
  llvm::SmallSetVector<std::pair<const Instruction *, unsigned>, 16> starts;
  starts.insert({&site, 0});
  for (size_t i = 0; i < starts.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
    auto [at, hasArrived] = starts[i];
    for (; !at->isTerminator() && !(hasArrived && effects::waitsForCluster(*at));
         at = at->getNextNode())
      hasArrived |= unsigned{effects::arrivesAtCluster(*at)};
    if (llvm::isa<llvm::ReturnInst>(at))
      return false;
    if (at->isTerminator())
      for (const BasicBlock *next : llvm::successors(at))
        starts.insert({&next->front(), hasArrived});
  }
  return true;
}

/// A guard in the first thread along x that it does not rule out, and that this thread exists.
Term inFirstThread(const KernelModel &model, Term guard) {
  const Int width =
      std::min<Int>(model.launch.block[0]->range.hi, model.launch.architecture.maxThreads);
  for (Int thread = 0; thread < width; ++thread) {
    term::Substitution inThread;
    for (const auto [axis, index] : llvm::enumerate(model.launch.threadIndex))
      if (index.is(term::Kind::Variable))
        inThread.set(index, index.number(axis == 0 ? thread : 0));
    if (const Term own = inThread(guard); !own.isFalse())
      return both(own, lessThan(guard.number(thread), model.launch.block[0]));
  }
  return model.store.truth(false);
}

} // namespace

Premises::Premises(KernelModel &model) : model(model) {
  if (reserve(effects::publishesMap, "a tensor map that the kernel makes"))
    assumptions.emplace_back(
        "a copy sees the tensor map that its block published last before it: nothing races with "
        "the threads that make the map");
  requireMakers();
  reserve([](const Instruction &site) { return site.hasMetadata(frontend::ordersMetadata); },
          "the orders to the specialised warps");
  requireRunningBlocks();
  noteTensorMemory();
}

bool Premises::reserve(Test isOwner, const char *what) {
  // By storage: the owners' object, and the range around all that they write.
  std::map<unsigned, std::pair<unsigned, Interval>> reserved;
  for (const Access &access : model.accesses) {
    if (!isOwner(*access.point.site))
      continue;
    const Interval bytes{access.offset->range.lo, access.offset->range.hi + access.bytes->range.hi};
    Interval &all = reserved.try_emplace(model.objects[access.object].storage, access.object, bytes)
                        .first->second.second;
    all = {std::min(all.lo, bytes.lo), std::max(all.hi, bytes.hi)};
  }
  for (const Access &access : model.accesses) {
    const auto found = reserved.find(model.objects[access.object].storage);
    if (found == reserved.end() || access.kind == effects::AccessKind::Read)
      continue;
    const auto &[object, bytes] = found->second;
    if (access.object == object && isOwner(*access.point.site))
      continue;
    const Term offset = wrapInto(access.offset, Interval::ofSigned(access.addressBits));
    const Term isApart =
        either(nonNegative(-(offset + access.bytes) + bytes.lo), nonNegative(offset - bytes.hi));
    if (!isApart.isTrue())
      gaps.emplace_back(
          Gap{access.point, reason::writtenMemory, std::string("this write may change ") + what},
          isApart);
  }
  return !reserved.empty();
}

void Premises::requireMakers() {
  // The guard of each maker's latest access.
  llvm::DenseMap<const void *, Term> guards;
  for (const Access &access : model.accesses) {
    if (const void *name = effects::makerName(*access.point.site))
      guards[name] = access.point.guard;
    Terms needed;
    for (const void *name : effects::makersOf(*access.point.site))
      if (const Term guard = guards.lookup(name); !guard)
        needed.push_back(model.store.truth(false));
      else if (!llvm::is_contained(needed, guard))
        needed.push_back(guard);
    for (Term &guard : needed)
      guard = inFirstThread(model, guard);
    if (const Term isMade = allOf(model.store, needed); !isMade.isTrue())
      gaps.emplace_back(Gap{access.point, reason::writtenMemory,
                            "there may be no thread that makes a part of this copy's tensor map"},
                        isMade);
  }
}

void Premises::requireRunningBlocks() {
  const auto &[x, y, z] = model.launch.cluster;
  const Term isAlone = equal(x * y * z, x.number(1));
  if (isAlone.isTrue())
    return;
  bool reachesOthers = false;
  for (const Access &access : model.accesses) {
    const Instruction &site = *access.point.site;
    reachesOthers |= effects::mayReachOtherBlocks(site);
    if (!effects::isRemoteAccess(site))
      continue;
    const bool hasStarted = comesAfter(site, effects::waitsForCluster);
    if (!hasStarted || !meetsClusterLater(site))
      gaps.emplace_back(Gap{access.point, reason::undefinedBehaviour,
                            std::string("the block whose shared memory this accesses may ") +
                                (hasStarted ? "have exited" : "not have started"),
                            hasStarted ? "synchronise the cluster before the kernel ends"
                                       : "synchronise the cluster first"},
                        isAlone);
  }
  if (reachesOthers)
    assumptions.emplace_back("the blocks of a cluster pass its barriers together, and none exits "
                             "while a copy or an arrival is on its way to it");
}

void Premises::noteTensorMemory() {
  std::optional<Point> first;
  for (const Ordering &ordering : model.orderings) {
    if (!effects::usesTensorMemory(*ordering.point.site))
      continue;
    first = first.value_or(ordering.point);
    first->guard = either(first->guard, ordering.point.guard);
  }
  if (first)
    gaps.emplace_back(Gap{*first, reason::unmodelledInstruction,
                          "tcgen05's accesses to tensor memory, and the tiles that it reads "
                          "through descriptors, are not modelled"},
                      model.store.truth(false));
}

} // namespace kcheck::model
