"""Prints a kernel `(int *x, int n)` that is extreme in one way: extreme.py KIND SIZE.

Each is safe for 64 elements, 32 threads and n = 2.
"""

import sys


def kernel(body: str, before: str = "") -> str:
    return f"{before}__global__ void k(int *x, int n) {{\nint t = threadIdx.x;\n{body}\n}}"


def repeat(size: int, line: str) -> str:
    return "".join(line.replace("#", str(i)).replace("@", str(i + 1)) + "\n" for i in range(size))


def calls(size: int, body: str) -> str:
    functions = repeat(size, "__device__ int f@(int v) { return " + body + "; }")
    return kernel(f"x[f{size}(t)] = 0;", "__device__ int f0(int v) { return v; }\n" + functions)


def source(kind: str, size: int) -> str:
    loops = repeat(size, "for (int i# = 0; i# < n; ++i#) {")
    closing = "}" * size
    match kind:
        case "brackets":
            return kernel(f"x[{'(' * size}t{' + 0)' * size}] = 0;")
        case "sum":
            return kernel(f"x[t{' + n - 2' * size}] = 0;")
        case "hash":
            steps = repeat(size, "h = (h ^ h >> 7) * 2654435761u + #;")
            return kernel(f"unsigned h = t;\n{steps}x[h % 64] = 0;")
        case "squares":
            return kernel(f"unsigned h = x[t];\n{repeat(size, 'h = h * h + t;')}x[h % 64] = 0;")
        case "choices":
            return kernel(f"{repeat(size, 'if (x[# % 64] == #) t = # % 64;')}x[t] = 0;")
        case "returns":
            return kernel(repeat(size, "if (x[# % 64] == #) return;"))
        case "branches":
            return kernel(f"{repeat(size, 'if (x[# % 64] > #) {')}x[t] = 0;{closing}")
        case "cases":
            return kernel(
                f"switch (x[0]) {{\n{repeat(size, 'case #: t = # % 64; break;')}}}\nx[t] = 0;"
            )
        case "accesses":
            return kernel(repeat(size, "x[(t + #) % 64] += 1;"))
        case "copies":
            arrays = "int a[64] = {}, b[64] = {};\n"
            steps = "__builtin_memcpy(a, b, 4 * t); __builtin_memcpy(b, a + 1, 4 * t);"
            return kernel(f"{arrays}{repeat(size, steps)}x[a[t]] = 0;")
        case "loops":
            return kernel(f"{loops}x[t + i{size - 1}] = 0;{closing}")
        case "carried":
            return kernel(f"{loops}x[t & 63] = 0; t = (t ^ 5) >> 1;{closing}")
        case "exits":
            return kernel(f"{loops}if (x[t] == 3) return;{closing}\nx[0] = 0;")
        case "halving":
            halving = repeat(size, "for (int i# = 32; i# > 0; i# /= 2) {")
            return kernel(f"{halving}x[t + i{size - 1}] = 0;{closing}")
        case "calls":
            return calls(size, "f#(v)")
        case "fanout":
            return calls(size, "f#(f#(v))")
        case "aggregate":
            types = f"struct Big {{ int v[{size}]; }};\n"
            return kernel("Big a = {}; Big b = a; b.v[t] = 1; x[b.v[n]] = 0;", types)
    raise SystemExit(f"no such kind: {kind}")


print(source(sys.argv[1], int(sys.argv[2])))
