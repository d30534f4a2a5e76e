#include "replay/cpu/Storage.h"

namespace kcheck::replay::cpu {
namespace {

uint64_t byteOf(const Storage::Pattern &pattern, uint64_t offset) {
  if (pattern.value == 0 && pattern.variation == 0)
    return 0;
  const uint64_t element = (offset - pattern.begin) / pattern.elementBytes;
  const uint64_t within = (offset - pattern.begin) % pattern.elementBytes;
  const uint64_t scattered = element * 0x9e3779b97f4a7c15 >> 60;
  return within < 8 ? (pattern.value + scattered * pattern.variation) >> within * 8 & 0xff : 0;
}

} // namespace

Word Storage::initialByte(uint64_t offset) const {
  if (startsUnset || startsUnknown)
    return {0, startsUnset ? unsetBit : madeUpBit};
  std::optional<uint64_t> agreed;
  for (const Pattern &view : views) {
    if (offset < view.begin || offset >= view.end)
      continue;
    if (agreed && *agreed != byteOf(view, offset))
      return {0, madeUpBit};
    agreed = byteOf(view, offset);
  }
  return {agreed ? *agreed : byteOf(background, offset)};
}

Word Storage::read(uint64_t offset, unsigned bytes) const {
  if (isForgotten)
    return {0, madeUpBit};
  Word word;
  const Page *page = nullptr;
  for (unsigned i = 0; i < bytes; ++i) {
    const uint64_t index = (offset + i) % pageBytes;
    if (i == 0 || index == 0) {
      const auto found = pages.find((offset + i) / pageBytes);
      page = found == pages.end() ? nullptr : found->second.get();
    }
    Word byte = page ? Word{page->bytes[index]} : initialByte(offset + i);
    if (page && page->shadows) {
      byte.taint = page->shadows->taints[index];
      byte.object = page->shadows->objects[index];
    }
    word.bits |= byte.bits << i * 8;
    word.taint |= byte.taint;
    if (i == 0)
      word.object = byte.object;
  }
  return word;
}

void Storage::addWrittenPages(std::set<uint64_t> &starts) const {
  for (const uint64_t number : pages.keys())
    starts.insert(number * pageBytes);
}

size_t Storage::setByte(Page &page, uint64_t index, const Word &byte) {
  page.bytes[index] = byte.bits;
  const bool needsShadows = !page.shadows && (byte.taint != 0 || byte.object != 0);
  if (needsShadows)
    page.shadows = std::make_unique<Shadows>();
  if (page.shadows) {
    page.shadows->taints[index] = byte.taint;
    page.shadows->objects[index] = byte.object;
  }
  return needsShadows ? sizeof(Shadows) : 0;
}

size_t Storage::write(uint64_t offset, unsigned bytes, const Word &word) {
  if (isForgotten)
    return 0;
  size_t taken = 0;
  Page *page = nullptr;
  for (unsigned i = 0; i < bytes; ++i) {
    const uint64_t index = (offset + i) % pageBytes;
    if (i == 0 || index == 0) {
      std::unique_ptr<Page> &entry = pages[(offset + i) / pageBytes];
      if (!entry) {
        entry = std::make_unique<Page>();
        taken += sizeof(Page);
        for (uint64_t j = 0; j < pageBytes; ++j)
          taken += setByte(*entry, j, initialByte(offset + i - index + j));
      }
      page = entry.get();
    }
    taken += setByte(*page, index, {word.bits >> i * 8, word.taint, word.object});
  }
  return taken;
}

} // namespace kcheck::replay::cpu
