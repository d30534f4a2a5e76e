"""Writes random functions full of local arrays, structs and unions, in range and initialised.

usage: locals.py SEED COUNT. The same text compiles as kernels and, with -DHOST, as a program that
compares each function with its prepared twin.
"""

import random
import sys

PREAMBLE = """
#ifdef HOST
#include <cstdio>
#include <cstring>
#define __device__
#define KERNEL(n) extern "C" void k##n(U *, U); void reference##n
#else
#define KERNEL(n) extern "C" __global__ void k##n
#endif
typedef unsigned U;
struct Record { unsigned char tag; U a[3]; unsigned long wide; U *out; };
union Mix { unsigned long wide[2]; U word[4]; unsigned short part[8]; };
__device__ inline const U &lower(const U &a, const U &b) { return a < b ? a : b; }
__device__ inline U drain(Record r, U i) { r.a[i % 3] += r.tag; return r.a[0] ^ r.a[2]; }
"""


def place(rng, counters):
    def index(size):
        variable = [f"{name} % {size}" for name in ["n", *counters, *counters]]
        return rng.choice(variable) if rng.random() < 0.25 else rng.randrange(size)

    return rng.choice(
        [
            f"t[{index(4)}]",
            f"grid[{index(2)}][{index(2)}]",
            f"{rng.choice('rs')}.a[{index(3)}]",
            f"{rng.choice('rs')}.{rng.choice(['tag', 'wide'])}",
            f"m.word[{index(4)}]",
            f"m.part[{index(8)}]",
            f"m.wide[{index(2)}]",
            "u",
        ]
    )


def statement(rng, counters):
    a, b, c = (place(rng, counters) for _ in range(3))
    simple = [
        f"{a} = {b} * 40503u + {c};",
        f"{a} ^= n + {rng.randrange(99)};",
        f"u = lower(lower(u, t[1]), {b});",
        f"u += drain(r, {a});",
        f"r.out[{a} % 8] += {b};",
        "for (U v : t) u = u * 3 + v;",
        rng.choice(["r = s;", "s = r;", "memset(t + 1, 7, 8);", "memcpy(&m.word[1], r.a, 12);"]),
    ]
    if len(counters) == 2 or rng.random() < 0.7:
        return rng.choice(simple)
    i = "ij"[len(counters)]
    body = " ".join(statement(rng, [*counters, i]) for _ in range(2))
    leave = rng.choice(["", f"if ({a} % 3 == 0) break;", f"if ({a} % 2) continue;"])
    return f"for (U {i} = 0; {i} < {rng.choice([2, 3, 'n % 4'])}; ++{i}) {{ {leave} {body} }}"


def main():
    rng = random.Random(int(sys.argv[1]))
    count = int(sys.argv[2])
    print(PREAMBLE)
    for k in range(count):
        print(f"KERNEL({k})(U *out, U n) {{")
        print("  U u = n, t[4] = {1, 2, 3, 4}, grid[2][2] = {}; Mix m = {{n * 77777777777ul, 5}};")
        print("  Record r = {9, {n, 6, 7}, 8, out}, s = {1, {2, n, 4}, 5, out + 8};")
        for _ in range(rng.randint(2, 7)):
            print("  " + statement(rng, []))
        for _ in range(8):
            print(f"  out[{place(rng, [])} % 16] += {place(rng, [])};")
        print("}")
    print("#ifdef HOST\nint main() { int wrong = 0; for (U n = 0; n < 24; ++n) {")
    for k in range(count):
        print(f"  {{ U a[16] = {{}}, b[16] = {{}}; k{k}(a, n); reference{k}(b, n);")
        print(f'    if (memcmp(a, b, sizeof a)) wrong = printf("k{k} differs at %u\\n", n); }}')
    print("} return wrong != 0; }\n#endif")


main()
