"""usage: many-axes.py AXES SLIP. Writes kernels over tensors with that many symbolic sizes."""

import json
import sys

axes, slip = range(int(sys.argv[1])), int(sys.argv[2])
dims = [f"D{axis}" for axis in axes]
total = "*".join(dims)
split = "".join(f"  T c{j} = rest % d{j}; rest /= d{j};\n" for j in reversed(axes))


def kernel(name: str, order: list[int], digit: str) -> str:
    sizes = "".join(f", T d{axis}" for axis in axes)
    join = "".join(f"  at = at * d{j} + {digit.format(j)};\n" for j in order)
    return (
        "template <class T>\n"
        f"__global__ void {name}(float *out, const float *in, T total{sizes}) {{\n"
        "  T i = blockIdx.x * T(256) + threadIdx.x, rest = i, at = 0;\n"
        f"  if (i >= total) return;\n{split}{join}  out[i] = in[at + {slip}];\n}}\n"
    )


with open("axes.cu", "w") as source:
    source.write(kernel("reverse", list(reversed(axes)), "c{0}"))
    source.write(kernel("flip", list(axes), "d{0} - 1 - c{0}"))
    source.write(kernel("broadcast", [axis for axis in axes if axis % 3], "c{0}"))
launches = [
    {
        "kernel": name,
        "dims": dict.fromkeys(dims, "1..64"),
        "assume": [f"{total} <= 2**30"],
        "grid": [f"ceildiv({total}, 256)"],
        "block": [256],
        "args": {"out": {"shape": dims}, "in": {"shape": dims}, "total": total}
        | {f"d{axis}": dims[axis] for axis in axes},
    }
    for name in ("reverse<long>", "flip<int>", "broadcast<int>")
]
with open("axes.kcheck.json", "w") as manifest:
    json.dump({"version": 1, "source": "axes.cu", "launches": launches}, manifest)
