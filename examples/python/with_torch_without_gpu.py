import kcheck
import torch
import triton
import triton.language as tl


@triton.jit
def double_rows(x: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr) -> None:
    column = tl.arange(0, BLOCK)
    row = x + tl.program_id(0) * width + column
    tl.store(row, 2 * tl.load(row, column < width), column < width)


with kcheck.torch.checking("sm_90", raise_on_fault=False) as session:
    # The second tensor would take 16 GiB, and the kernel's 32-bit offset overflows in it.
    for rows in (1024, 2**22):
        double_rows[(rows,)](torch.empty(rows, 1024, device="cuda"), 1024, BLOCK=1024)
print(session.summary())
