#include "runtime-shim/preload/Faults.h"

#include <cstdlib>
#include <unistd.h>
#include <utility>

namespace kcheck::preload {

Faults::Context Faults::open(const cuda::Driver &driver) {
  const shim::RelaxedCapture relaxed(driver);
  const size_t pageBytes = getpagesize();
  void *page = std::aligned_alloc(pageBytes, pageBytes);
  if (!page)
    throw std::bad_alloc();
  Context context{shim::contextOf(driver, nullptr), new (page) replay::gpu::Signal{.watchers = 1}};
  driver.check(driver.pin(page, pageBytes, CU_MEMHOSTREGISTER_DEVICEMAP), "pin a page");
  driver.check(driver.pinnedAddress(&context.signalOnDevice, page, 0), "map a page");
  driver.check(driver.createStream(&context.stream, CU_STREAM_NON_BLOCKING), "make a stream");
  return context;
}

Faults::Ticket Faults::enrol(const cuda::Driver &driver, const Suspect &suspect, bool isInGraph) {
  constexpr size_t mostRemembered = 10'000;
  unsigned long long id = 0;
  driver.check(driver.contextId(nullptr, &id), "name the current context");
  if (!contexts.contains(id))
    contexts[id] = open(driver);
  Context &context = contexts[id];
  suspect.decision->image->loaded(driver);
  // No queue of launches is that long.
  if (context.suspects.size() == mostRemembered)
    context.older = std::exchange(context.suspects, {});
  const auto launch = reinterpret_cast<uint64_t>(suspect.decision.get());
  (isInGraph ? context.inGraphs : context.suspects).try_emplace(launch, suspect);
  context.latest[suspect.decision->image] = suspect;
  return {context.signalOnDevice, launch};
}

Faults::Suspect Faults::Context::blame(uint64_t launch, shim::Image *image) const {
  for (const auto *known : {&suspects, &inGraphs, &older})
    if (const auto found = known->find(launch);
        found != known->end() && found->second.decision->image == image)
      return found->second;
  return latest.at(image);
}

void Faults::wait(const cuda::Driver &driver) const {
  for (const auto &[id, context] : contexts) {
    const shim::InContext inContext(driver, context.handle);
    driver.synchroniseContext();
  }
}

std::vector<std::pair<Faults::Suspect, std::string>> Faults::take(const cuda::Driver &driver) {
  std::vector<std::pair<Suspect, std::string>> caught;
  for (const auto &[id, context] : contexts) {
    const uint64_t first = context.signal->launch;
    if (first == 0)
      continue;
    context.signal->launch = 0;
    const shim::InContext inContext(driver, context.handle);
    const shim::RelaxedCapture relaxed(driver);
    for (const auto &[image, last] : context.latest) {
      std::string table = image->loaded(driver).takeFaults(context.stream);
      if (table.empty())
        continue;
      replay::gpu::Header header{};
      table.copy(reinterpret_cast<char *>(&header), sizeof header);
      caught.emplace(header.launch == first ? caught.begin() : caught.end(),
                     context.blame(header.launch, image), std::move(table));
    }
  }
  return caught;
}

void Faults::forgetEnded(const cuda::Driver &driver) {
  std::erase_if(contexts, [&](const auto &entry) {
    unsigned long long id = 0;
    return driver.contextId(entry.second.handle, &id) != CUDA_SUCCESS || id != entry.first;
  });
}

} // namespace kcheck::preload
