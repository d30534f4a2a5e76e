#include "report/Explanations.h"

namespace kcheck::report {
namespace {

constexpr Explanation all[] = {
    {"out-of-bounds", "An access touches a byte outside its object.",
     R"(Covers loads, stores, atomics and copies in global, shared, local and constant memory.
The object is the whole buffer or variable, so running from one row into the next is
no fault. Neither is computing a stray pointer that is never used.

    if (i <= n) out[i] = 0;    // thread n writes one element too far

Mend the guard, the grid or the buffer's size. If the index is loaded from another
buffer, say what that buffer holds with --values.)"},
    {"index-overflow", "Signed arithmetic overflows on its way to an address or a guard.",
     R"(Also reported when a value of the launch does not fit its parameter. Unsigned
wrap-around is defined, so it is reported only through the access that it misleads.

    int at = row * width + col;    // overflows once the tensor has 2^31 elements

Widen an operand before multiplying, or limit the sizes. --max-safe finds the limit.)"},
    {"misaligned", "An address is not a multiple of what the access needs.",
     R"(A buffer's storage is taken to start at a multiple of 256 bytes; its offset counts.

    float4 v = *(const float4 *)(in + row * width);    // needs width % 4 == 0

Pad the rows, keep a scalar path for odd sizes, or state the rule with --assume.)"},
    {"division-by-zero", "An integer divisor behind an address or a guard can be zero.",
     R"(    out[i / groups] = 0;    // groups may be 0

Guard the division, or give the divisor a value or a range with --arg and --dim.)"},
    {"assertion", "A device-side assert can fail, or a trap can be reached.",
     R"(Either one ruins the CUDA context of the whole process.

    assert(label < classes);

If the caller guarantees the condition, state it with --values or --assume.)"},
    {"launch-config", "The driver would refuse the launch.",
     R"(The grid, the block or the shared memory exceed the limits of the architecture, or
the block contradicts the kernel's launch bounds.

    --dim rows=1..100000 --grid 1,rows    # a grid's y stops at 65535

Move the large axis to x, or loop over it in the kernel. --arch picks the limits.)"},
    {"barrier-divergence", "Some running threads of a block reach a barrier and others do not.",
     R"(Threads that have returned do not count.

    if (threadIdx.x < n) __syncthreads();

Hoist the barrier out of any branch or loop that depends on the thread.)"},
    {"data-race", "Two threads touch one location without ordering, and one of them writes.",
     R"(Off unless asked for with --checks data-race.

    tile[threadIdx.x] = x;
    y = tile[threadIdx.x ^ 1];    // no barrier in between

Add a barrier, use an atomic, or give each thread its own element.)"},
    {"shape-mismatch", "A tensor's description cannot be right.",
     R"(A size is negative or too large for any device, a view does not fit its storage, or
the strides of a written tensor send two elements to one address.

    --shape out=4,8 --stride out=4,1    # the rows overlap

Look at the host code that computes the sizes and strides.)"},
    {"dangling-shape", "Host code keeps a view of sizes or strides after their storage is gone.",
     R"(Reported by `kcheck host`.

    std::span<const int64_t> sizes = shapeOf(tensor);    // a view of a temporary

Keep the numbers in a container that owns them.)"},
    {"timeout", "The launch was stopped at the time limit.",
     "Nothing is known about it. Raise --timeout, or narrow the dims."},
    {"memory-limit", "The launch was stopped at the memory limit.",
     "Nothing is known about it. Raise --memory-limit."},
    {"inferred-launch", "No fault was found, but the launch was a guess.",
     "State --grid and --block, or write a manifest with --init, to get a proof."},
};

} // namespace

std::span<const Explanation> explanations() { return all; }

const Explanation *explain(std::string_view check) {
  for (const Explanation &explanation : all)
    if (explanation.check == check)
      return &explanation;
  return nullptr;
}

} // namespace kcheck::report
