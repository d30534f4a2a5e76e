#include "runtime-shim/preload/Regions.h"

#include "runtime-shim/preload/Environment.h"

#include <cstdlib>
#include <cstring>
#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

namespace kcheck::preload {
namespace {

using shim::LeafValue;
using shim::Region;
using Map = std::map<CUdeviceptr, Region>;

const Region *containing(const Map &regions, CUdeviceptr address) {
  auto after = regions.upper_bound(address);
  if (after == regions.begin())
    return nullptr;
  const Region &region = (--after)->second;
  return address - region.start < region.bytes ? &region : nullptr;
}

template <class Sorted>
void eraseWithin(Sorted &sorted, CUdeviceptr start, uint64_t bytes) {
  sorted.erase(sorted.lower_bound(start), sorted.lower_bound(start + bytes));
}

/// Whether a framework that carves its tensors out of slabs is loaded.
bool hasPool() {
  const auto pools = [](dl_phdr_info *library, size_t, void *) -> int {
    if (std::strstr(library->dlpi_name, "libc10_cuda"))
      return !isOne("PYTORCH_NO_CUDA_MEMORY_CACHING");
    for (const char *name : {"/cupy/", "xla_cuda", "libtensorflow", "librmm"})
      if (std::strstr(library->dlpi_name, name))
        return 1;
    return 0;
  };
  return dl_iterate_phdr(pools, nullptr) != 0;
}

bool hostCanRead(CUdeviceptr address) {
  char byte = 0;
  const iovec to{&byte, 1}, from{reinterpret_cast<void *>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

} // namespace

void Regions::forget(CUdeviceptr start, uint64_t bytes) {
  for (Map *regions : {&pieces, &allocations, &ofGraphs, &queried, &graves}) {
    if (const Region *around = containing(*regions, start))
      regions->erase(CUdeviceptr{around->start});
    eraseWithin(*regions, start, bytes);
  }
}

void Regions::allocated(CUdeviceptr start, uint64_t bytes, Owner owner) {
  forget(start, bytes);
  (owner == Owner::Graph ? ofGraphs : allocations)[start] = {start, bytes, hasPool()};
}

void Regions::handedOut(CUdeviceptr start, uint64_t bytes, bool isRounded) {
  if (isRounded)
    eraseWithin(pieces, start, bytes);
  pieces[start] = {start, bytes, isRounded};
}

void Regions::trim(CUdeviceptr start, uint64_t bytes) {
  if (const auto piece = pieces.find(start); piece != pieces.end() && bytes <= piece->second.bytes)
    piece->second = {start, bytes};
}

void Regions::freed(CUdeviceptr start) {
  constexpr size_t mostGraves = 100'000;
  if (graves.size() >= mostGraves)
    graves.clear();
  for (Map *regions : {&allocations, &reservations, &ofGraphs}) {
    if (const auto node = regions->extract(start)) {
      forget(start, node.mapped().bytes);
      if (regions != &ofGraphs)
        graves[start] = node.mapped();
    }
  }
  forgetQueries();
}

void Regions::distrustAll() {
  // The driver is asked before the graves, and still knows those of other contexts.
  graves.merge(allocations);
  for (Map *regions : {&pieces, &allocations, &ofGraphs, &queried})
    regions->clear();
}

void Regions::reserved(CUdeviceptr start, uint64_t bytes) {
  forget(start, bytes);
  eraseWithin(joints, start + 1, bytes - 1);
  reservations[start] = {start, bytes};
}

void Regions::mapped(CUdeviceptr start) {
  mappings.insert(start);
  forgetQueries();
}

void Regions::unmapped(CUdeviceptr start, uint64_t bytes) {
  eraseWithin(mappings, start, bytes);
  forget(start, bytes);
  forgetQueries();
}

bool Regions::isReserved(CUdeviceptr address) const { return containing(reservations, address); }

void Regions::placed(CUdeviceptr start, uint64_t bytes) {
  joints.insert({start, start + bytes});
  forgetQueries();
}

void Regions::usedIn(CUcontext context) {
  if (context == lastContext)
    return;
  hasSeveralContexts |= lastContext != nullptr;
  lastContext = context;
  forgetQueries();
}

bool Regions::hasOtherParts(const cuda::Driver &driver, const Region &part) const {
  const CUdeviceptr end = part.start + part.bytes;
  const Region *whole = containing(reservations, part.start);
  if (!whole)
    return part.kind == LeafValue::Part ||
           (joints.contains(part.start) && shim::askDriverForRegion(driver, part.start - 1)) ||
           (joints.contains(end) && shim::askDriverForRegion(driver, end));
  const CUdeviceptr wholeEnd = whole->start + whole->bytes;
  return mappings.lower_bound(whole->start) != mappings.lower_bound(part.start) ||
         mappings.lower_bound(end) != mappings.lower_bound(wholeEnd) ||
         (joints.contains(whole->start) && isReserved(whole->start - 1)) ||
         (joints.contains(wholeEnd) && isReserved(wholeEnd));
}

std::optional<Region> Regions::findLive(const cuda::Driver &driver, CUdeviceptr address) {
  for (const Map *regions : {&pieces, &allocations, &queried}) {
    if (const Region *region = containing(*regions, address)) {
      // Another device's memory is out of reach unless peer access is on.
      if (hasSeveralContexts && regions != &queried && shim::isRestricted(driver, address))
        return Region::undescribed();
      Region found = *region;
      found.mayBeSlab |= regions != &pieces && address != found.start;
      return found;
    }
  }
  std::optional<Region> asked = shim::askDriverForRegion(driver, address);
  // Graphs share addresses, so the one that has run counts before the one that was captured last.
  if (const Region *captured = containing(ofGraphs, address))
    return asked ? Region{asked->start, asked->bytes, captured->mayBeSlab, asked->kind} : *captured;
  if (!asked || asked->kind == LeafValue::Undescribed)
    return asked;
  asked->kind = hasOtherParts(driver, *asked) ? LeafValue::Part : LeafValue::Buffer;
  asked->mayBeSlab = hasPool();
  eraseWithin(queried, asked->start, asked->bytes);
  queried[asked->start] = *asked;
  return findLive(driver, address);
}

Region Regions::findDead(const cuda::Driver &driver, CUdeviceptr address) const {
  Region nothing{.start = address, .kind = LeafValue::Unmapped};
  if (isReserved(address)) {
    if (hasOtherParts(driver, nothing))
      nothing.kind = LeafValue::Part;
  } else if (hostCanRead(address)) {
    if (driver.attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0)
      return Region::undescribed();
    nothing.kind = LeafValue::Host;
  } else if (containing(graves, address)) {
    nothing.kind = LeafValue::Freed;
  } else {
    // Neither does the driver know what a kernel's own malloc has handed out.
    return Region::undescribed();
  }
  return nothing;
}

Region Regions::find(const cuda::Driver &driver, CUdeviceptr address) {
  if (const std::optional<Region> live = findLive(driver, address))
    return *live;
  // A pointer just past the end belongs to the region too, unless a reserved range starts there.
  if (!reservations.contains(address))
    if (const std::optional<Region> endingHere = findLive(driver, address - 1))
      return *endingHere;
  return findDead(driver, address);
}

} // namespace kcheck::preload
