"""usage: generate.py STEM VECTOR

A toy generator that writes STEM.cu and its launch. It forgets the tail when VECTOR does not divide
the size.
"""

import json
import sys
from pathlib import Path

SIZE = 4096
stem, vector = Path(sys.argv[1]), int(sys.argv[2])

body = "".join(f"  x[at + {lane}] *= factor;\n" for lane in range(vector))
stem.with_suffix(".cu").write_text(f"""__global__ void scale(float *x, float factor) {{
  int at = (blockIdx.x * blockDim.x + threadIdx.x) * {vector};
  if (at >= {SIZE}) return;
{body}}}
""")

launch = {
    "grid": [f"ceildiv({SIZE}, 128 * {vector})"],
    "block": [128],
    "args": {"x": {"shape": [SIZE]}},
}
manifest = {"version": 1, "source": f"{stem.name}.cu", "launches": [launch]}
stem.with_suffix(".kcheck.json").write_text(json.dumps(manifest, indent=2))
