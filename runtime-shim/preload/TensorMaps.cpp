#include "runtime-shim/preload/TensorMaps.h"

#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

#include <algorithm>
#include <cstring>

namespace kcheck::preload {
namespace {

/// 0 for the packed types, which kcheck does not describe.
uint32_t bytesOf(CUtensorMapDataType type) {
  constexpr std::array<uint32_t, 13> sizes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  return static_cast<size_t>(type) < sizes.size() ? sizes[type] : 0;
}

} // namespace

TensorMaps::Key TensorMaps::keyOf(const void *bytes) {
  // Triton and CUTLASS clear this bit for small tensors, to avoid a fault of some drivers.
  constexpr uint64_t clearedBit = 1 << 21;
  Key key;
  std::memcpy(key.data(), bytes, sizeof key);
  key[1] &= ~clearedBit;
  return key;
}

void TensorMaps::encoded(const void *bytes, const shim::TensorMap &map) {
  constexpr size_t mostRemembered = 100'000;
  if (maps.size() == mostRemembered)
    maps.clear();
  maps[keyOf(bytes)] = map.layout.rank == 0 ? shim::TensorMap() : map;
}

shim::TensorMap TensorMaps::find(const void *bytes) const {
  const auto known = maps.find(keyOf(bytes));
  return known == maps.end() ? shim::TensorMap() : known->second;
}

// clang-format off
KCHECK_HOOK(cuTensorMapEncodeTiled, 12000,
            (CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
             const cuuint64_t *extents, const cuuint64_t *strides, const cuuint32_t *box,
             const cuuint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
             CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill),
  const CUresult result = real(map, type, rank, address, extents, strides, box, steps, interleave,
                               swizzle, promotion, fill);
  if (result != CUDA_SUCCESS)
    return result;
  shim::MapLayout layout;
  if (bytesOf(type) != 0 && interleave == CU_TENSOR_MAP_INTERLEAVE_NONE &&
      std::all_of(steps + 1, steps + rank, [](cuuint32_t step) { return step == 1; })) {
    layout.rank = rank;
    layout.elementBytes = layout.strideBytes[0] = bytesOf(type);
    layout.swizzleBytes = swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : std::min(16 << swizzle, 128);
    std::copy_n(extents, rank, layout.extents.begin());
    std::copy_n(strides, rank - 1, layout.strideBytes.begin() + 1);
    std::copy_n(box, rank, layout.box.begin());
  }
  Watcher::update([&](Watcher &watcher) {
    watcher.tensorMaps.encoded(map, {reinterpret_cast<CUdeviceptr>(address), layout});
  });
  return result)
KCHECK_HOOK(cuTensorMapReplaceAddress, 12000, (CUtensorMap *map, void *address),
  shim::MapLayout layout;
  if (map)
    Watcher::update([&](Watcher &watcher) { layout = watcher.tensorMaps.find(map).layout; });
  const CUresult result = real(map, address);
  if (result == CUDA_SUCCESS)
    Watcher::update([&](Watcher &watcher) {
      watcher.tensorMaps.encoded(map, {reinterpret_cast<CUdeviceptr>(address), layout});
    });
  return result)
// clang-format on

} // namespace kcheck::preload
