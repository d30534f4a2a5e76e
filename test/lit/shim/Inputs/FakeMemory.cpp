#include "test/lit/shim/Inputs/FakeDriver.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <sys/mman.h>

namespace {

constexpr size_t deviceBytes = size_t{32} << 30;

using Ranges = std::map<CUdeviceptr, size_t>;

struct Memory {
  Ranges allocations, reservations, mappings;
  /// The mappings that cuMemSetAccess has opened.
  std::set<CUdeviceptr> accessible;
};

Memory &memory() {
  static Memory state;
  return state;
}

const Ranges::value_type *containing(const Ranges &ranges, CUdeviceptr address) {
  const auto found = std::ranges::find_if(
      ranges, [&](const auto &range) { return address - range.first < range.second; });
  return found == ranges.end() ? nullptr : &*found;
}

char *host(CUdeviceptr address) { return reinterpret_cast<char *>(address); }

CUdeviceptr takePages(size_t bytes, int protection) {
  return reinterpret_cast<CUdeviceptr>(
      mmap(nullptr, bytes + 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

} // namespace

CUresult cuMemGetInfo(size_t *available, size_t *total) {
  return give(available, *total = deviceBytes);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  if (bytes > deviceBytes)
    return CUDA_ERROR_OUT_OF_MEMORY;
  *address = takePages(bytes, PROT_READ | PROT_WRITE);
  return give(&memory().allocations[*address], bytes);
}
CUresult cuMemHostRegister(void *start, size_t bytes, unsigned) {
  return give(&memory().allocations[reinterpret_cast<CUdeviceptr>(start)], bytes);
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *start, unsigned) {
  return give(address, reinterpret_cast<CUdeviceptr>(start));
}

// As with the real driver, the addresses are not given back to the host.
CUresult cuMemFree(CUdeviceptr address) {
  const auto freed = memory().allocations.extract(address);
  return freed && mprotect(host(address), freed.mapped(), PROT_NONE) == 0
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t, CUdeviceptr wanted,
                             unsigned long long) {
  *address = wanted != 0 ? wanted : takePages(2 * bytes, PROT_NONE);
  return give(&memory().reservations[*address], bytes);
}
CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t, CUmemGenericAllocationHandle,
                  unsigned long long) {
  return give(&memory().mappings[address], bytes);
}
CUresult cuMemSetAccess(CUdeviceptr address, size_t, const CUmemAccessDesc *, size_t) {
  memory().accessible.insert(address);
  return CUDA_SUCCESS;
}
CUresult cuMemUnmap(CUdeviceptr address, size_t) {
  memory().accessible.erase(address);
  memory().mappings.erase(address);
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *to, CUpointer_attribute which, CUdeviceptr address) {
  const auto *allocation = containing(memory().allocations, address);
  const auto *range = allocation ? allocation : containing(memory().reservations, address);
  const auto *mapping = allocation ? allocation : containing(memory().mappings, address);
  auto *word = static_cast<uint64_t *>(to);
  if (!mapping)
    return CUDA_ERROR_INVALID_VALUE;
  if (which == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
    return give(word, range->first);
  if (which == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
    return give(word, range->second);
  if (which == CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR)
    return give(word, mapping->first);
  if (which == CU_POINTER_ATTRIBUTE_MAPPING_SIZE)
    return give(word, mapping->second);
  if (which == CU_POINTER_ATTRIBUTE_ACCESS_FLAGS)
    return give(static_cast<unsigned *>(to),
                allocation || memory().accessible.contains(mapping->first)
                    ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE
                    : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE);
  return CUDA_ERROR_INVALID_VALUE;
}

// Large buffers are never read, so their pages stay untouched.
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream) {
  std::memset(host(to), value, std::min<size_t>(bytes, 1 << 20));
  return CUDA_SUCCESS;
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  std::memcpy(host(to), from, std::min<size_t>(bytes, 1 << 20));
  return CUDA_SUCCESS;
}
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream) {
  return cuMemcpyHtoD(reinterpret_cast<CUdeviceptr>(to), host(from), bytes);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
  return cuMemcpyHtoD(to, host(from), bytes);
}
