/* kcheck's runtime: kernel launches whose faults are ordinary errors.
 *
 * No function throws, aborts or leaves the CUDA context unusable because of a fault that it
 * reports. A session and its kernels may be used from several threads; calls take turns.
 * Structs that callers fill start with their own size, so that later versions can extend them. */
#ifndef KCHECK_RUNTIME_H
#define KCHECK_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-use-using): this is C. */
#ifdef __cplusplus
extern "C" {
#endif

#define KCHECK_RUNTIME_VERSION 1

typedef enum kcheck_status {
  KCHECK_OK = 0,
  /* The launch has a fault and was not run. */
  KCHECK_REFUSED = 1,
  /* The launch ran. Its faults were suppressed, so what it wrote is incomplete. */
  KCHECK_FAULT = 2,
  /* An argument is wrong, or the source does not compile. */
  KCHECK_BAD_INPUT = 3,
  /* An allocation's size is negative or beyond any device. */
  KCHECK_BAD_SIZE = 4,
  KCHECK_OUT_OF_MEMORY = 5,
  /* There is no driver or device, or the driver failed. */
  KCHECK_DRIVER_ERROR = 6,
  KCHECK_INTERNAL_ERROR = 7
} kcheck_status;

typedef enum kcheck_mode {
  /* Prove each launch, and check at run time what was not proved. */
  KCHECK_MODE_GUARD = 0,
  /* Prove each launch, and run what was not proved without checks. */
  KCHECK_MODE_CHECK = 1,
  /* Prove nothing, and check every access. */
  KCHECK_MODE_GUARD_ALL = 2
} kcheck_mode;

typedef enum kcheck_protection {
  KCHECK_UNPROTECTED = 0,
  KCHECK_PROVED = 1,
  KCHECK_GUARDED = 2
} kcheck_protection;

typedef struct kcheck_session kcheck_session;
typedef struct kcheck_kernel kcheck_kernel;
typedef struct kcheck_report kcheck_report;

typedef struct kcheck_source {
  size_t struct_size;
  /* A CUDA C++ or LLVM IR file. With `text`, only its name. */
  const char *path;
  const char *text;
  /* A symbol or C++ name; null for the only kernel. */
  const char *kernel;
  const char *const *flags;
  size_t flag_count;
  /* A CUfunction compiled from this source, which proved launches run. If null, kcheck compiles
   * one. */
  void *function;
} kcheck_source;

typedef struct kcheck_argument {
  const void *value;
  size_t bytes;
} kcheck_argument;

typedef struct kcheck_buffer {
  const void *data;
  size_t bytes;
} kcheck_buffer;

typedef struct kcheck_launch {
  size_t struct_size;
  kcheck_mode mode;
  unsigned grid[3], block[3];
  unsigned shared_bytes;
  /* A CUstream or cudaStream_t. */
  void *stream;
  /* One for each parameter. */
  const kcheck_argument *arguments;
  size_t argument_count;
  /* A pointer among the arguments, also inside a struct, may touch the buffer that it points into.
   * One that points into none may touch its whole allocation. */
  const kcheck_buffer *buffers;
  size_t buffer_count;
} kcheck_launch;

/* The library owns these, and may add fields at the end. Strings are never null. */
typedef struct kcheck_finding {
  /* "out-of-bounds", "assertion" and so on. */
  const char *check;
  const char *message;
  const char *buffer;
  const char *file;
  unsigned line, column;
  unsigned block[3], thread[3];
  /* For an access. The offset counts from the start of the buffer. */
  int64_t byte_offset;
  uint64_t access_bytes, buffer_bytes;
} kcheck_finding;

/* The KCHECK_RUNTIME_VERSION that the library was built with. */
int kcheck_runtime_version(void);
const char *kcheck_status_name(kcheck_status status);

/* Where a function takes `report`, it may be null. Otherwise it receives a report, whatever the
 * status, which the caller frees. */

/* Uses the calling thread's CUDA context, or else the first device's primary one. */
kcheck_status kcheck_session_open(kcheck_session **session, kcheck_report **report);
/* Sessions and kernels may be freed in any order. These take null. */
void kcheck_session_close(kcheck_session *session);
void kcheck_kernel_free(kcheck_kernel *kernel);
void kcheck_report_free(kcheck_report *report);

kcheck_status kcheck_kernel_load(kcheck_session *session, const kcheck_source *source,
                                 kcheck_kernel **kernel, kcheck_report **report);
/* Waits for the stream only if the launch runs with checks. */
kcheck_status kcheck_kernel_launch(kcheck_kernel *kernel, const kcheck_launch *launch,
                                   kcheck_report **report);

/* Device memory, for programs that want a bad size told apart from a full device. */
kcheck_status kcheck_allocate(kcheck_session *session, int64_t bytes, void **data,
                              kcheck_report **report);
void kcheck_deallocate(kcheck_session *session, void *data);

/* A diagnostic for people; empty if all went well. These take null. */
const char *kcheck_report_text(const kcheck_report *report);
kcheck_protection kcheck_report_protection(const kcheck_report *report);
size_t kcheck_report_finding_count(const kcheck_report *report);
const kcheck_finding *kcheck_report_finding(const kcheck_report *report, size_t index);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using) */

#endif
