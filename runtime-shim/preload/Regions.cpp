#include "runtime-shim/preload/Regions.h"

#include <cstdlib>
#include <cstring>
#include <link.h>

namespace kcheck::preload {
namespace {

using Map = std::map<CUdeviceptr, shim::Region>;

/// A pointer just past the end belongs to the region too.
const shim::Region *containing(const Map &regions, CUdeviceptr address) {
  auto after = regions.upper_bound(address);
  if (after == regions.begin())
    return nullptr;
  const shim::Region &region = (--after)->second;
  return address - region.start <= region.bytes ? &region : nullptr;
}

void eraseWithin(Map &regions, const shim::Region &range) {
  regions.erase(regions.lower_bound(range.start), regions.lower_bound(range.start + range.bytes));
}

/// Whether a framework that carves its tensors out of slabs is loaded.
bool hasPool() {
  const auto pools = [](dl_phdr_info *library, size_t, void *) -> int {
    const char *uncached = std::getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
    if (std::strstr(library->dlpi_name, "libc10_cuda"))
      return !uncached || std::strcmp(uncached, "1") != 0;
    for (const char *name : {"/cupy/", "xla_cuda", "libtensorflow", "librmm"})
      if (std::strstr(library->dlpi_name, name))
        return 1;
    return 0;
  };
  return dl_iterate_phdr(pools, nullptr) != 0;
}

} // namespace

void Regions::allocated(CUdeviceptr start, uint64_t bytes) {
  const shim::Region region{start, bytes, hasPool()};
  eraseWithin(pieces, region);
  eraseWithin(allocations, region);
  allocations[start] = region;
}

void Regions::freed(CUdeviceptr start) {
  if (const auto node = allocations.extract(start))
    eraseWithin(pieces, node.mapped());
  forgetQueries();
}

std::optional<shim::Region> Regions::find(const cuda::Driver &driver, CUdeviceptr address) {
  // The end of one region may be the start of another that only the next list knows.
  std::optional<shim::Region> endingHere;
  for (const Map *regions : {&pieces, &allocations, &queried}) {
    if (const shim::Region *region = containing(*regions, address)) {
      if (address - region->start == region->bytes) {
        endingHere = endingHere.value_or(*region);
        continue;
      }
      shim::Region found = *region;
      found.mayBeSlab |= regions != &pieces && address != found.start;
      return found;
    }
  }
  const std::optional<shim::Region> asked = shim::askDriverForRegion(driver, address);
  if (asked)
    queried[asked->start] = *asked;
  return asked ? asked : endingHere;
}

} // namespace kcheck::preload
