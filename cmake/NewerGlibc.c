// What Debian's archives of LLVM, libstdc++ and libgcc use and glibc 2.28 lacks. This is compiled
// with the same headers as they were, and is hidden, so no other library's calls end up here.

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <unistd.h>

// Zero means "there may be threads", which is always allowed.
char __libc_single_threaded = 0; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

uint32_t arc4random(void) {
  uint32_t number;
  if (getentropy(&number, sizeof number) != 0)
    abort();
  return number;
}

// Only LLVM's timers ask. The counts wrap at 4 GiB.
struct mallinfo2 mallinfo2(void) {
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const struct mallinfo old = mallinfo();
  return (struct mallinfo2){(unsigned)old.arena,   (unsigned)old.ordblks,  (unsigned)old.smblks,
                            (unsigned)old.hblks,   (unsigned)old.hblkhd,   (unsigned)old.usmblks,
                            (unsigned)old.fsmblks, (unsigned)old.uordblks, (unsigned)old.fordblks,
                            (unsigned)old.keepcost};
}

struct Search {
  uintptr_t address;
  struct dl_find_object *result;
};

static int describeIfHolding(struct dl_phdr_info *object, size_t size, void *given) {
  (void)size;
  const struct Search *search = given;
  uintptr_t start = UINTPTR_MAX, end = 0, frames = 0;
  int holds = 0;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr) *part = &object->dlpi_phdr[i];
    const uintptr_t at = object->dlpi_addr + part->p_vaddr;
    if (part->p_type == PT_GNU_EH_FRAME)
      frames = at;
    if (part->p_type != PT_LOAD)
      continue;
    holds |= search->address - at < part->p_memsz;
    start = at < start ? at : start;
    end = at + part->p_memsz > end ? at + part->p_memsz : end;
  }
  if (holds)
    *search->result = (struct dl_find_object){.dlfo_map_start = (void *)start,
                                              .dlfo_map_end = (void *)end,
                                              .dlfo_eh_frame = (void *)frames};
  return holds;
}

// The unwinder finds its tables with this. It does not read dlfo_link_map, which stays null.
int _dl_find_object(void *address, struct dl_find_object *result) {
  struct Search search = {(uintptr_t)address, result};
  return dl_iterate_phdr(describeIfHolding, &search) ? 0 : -1;
}
