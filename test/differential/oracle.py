"""Says which kernels are faulty by running them on the host. Shares no code with kcheck."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from kernels import Kernel, Role
from launches import Extents

HERE = Path(__file__).resolve().parent
SANITIZERS = "-fsanitize=address,signed-integer-overflow,integer-divide-by-zero,alignment"
KERNEL_FLAGS = ["-w", "-O0", "-ffp-contract=off", "-fsanitize-address-outline-instrumentation"]
# Only arrays need watching, and they all lie in the oracle's own slots.
KERNEL_FLAGS += ["-fno-sanitize-address-use-after-scope", "-mllvm", "-asan-stack=0"]
KERNEL_FLAGS += ["-mllvm", "-asan-globals=0", "-DGENERATED_KERNELS", "-include", f"{HERE}/host.h"]
WRAPS = [f"-Wl,--wrap=__asan_{op}{size}" for op in ("load", "store") for size in (1, 2, 4, 8, 16)]


@dataclass
class Run:
    ended: str = ""
    # The roles of the lines on which arithmetic overflowed or divided by zero.
    arithmetic: set[Role] = field(default_factory=set)
    raced: bool = False
    writes_met: bool = False
    touched: dict[int, Extents] = field(default_factory=dict)

    def fault(self, races: bool) -> str:
        if self.ended in ("out-of-bounds", "misaligned", "assertion", "barrier-divergence"):
            return self.ended
        if Role.DECIDES in self.arithmetic:
            return "arithmetic"
        return "data-race" if races and self.raced else ""

    def truth(self, races: bool) -> str:
        """`faulty`, `safe`, or `unclear` where running cannot tell."""
        if self.fault(races):
            return "faulty"
        doubtful = Role.MAY_DECIDE in self.arithmetic or self.raced or self.writes_met
        return "safe" if self.ended == "complete" and not doubtful else "unclear"


class Oracle:
    def __init__(self, compiler: str, folder: Path, races: bool) -> None:
        self._races = races
        self._compiler = [compiler, "-std=c++20"]
        self._runtime = folder / "runtime.o"
        self._compile("-O1", "-c", HERE / "Oracle.cpp", "-o", self._runtime)

    def judge(self, kernels: list[Kernel], folder: Path) -> list[Run]:
        """Sizes each kernel's arrays to fit what it touches, or one element short, and runs it."""
        program = self._build(kernels, folder)
        for kernel in kernels:
            for array in kernel.launch.arrays:
                if array.fitted:
                    array.widen()
        for kernel, run in zip(kernels, self._run(program, kernels, False), strict=True):
            used = []
            for slot, array in enumerate(kernel.launch.arrays):
                if array.fitted:
                    array.fit(run.touched.get(slot, {}), kernel.launch.dim_n)
                    used += [array] * (slot in run.touched)
            if used and kernel.random.random() < 0.45:
                kernel.random.choice(used).shrink(kernel.random, kernel.launch.dim_n)
        return self._run(program, kernels, self._races)

    def _compile(self, *arguments: str | Path) -> None:
        subprocess.run([*self._compiler, *arguments], check=True)

    def _build(self, kernels: list[Kernel], folder: Path) -> Path:
        table = ", ".join(f"(KernelFunction){kernel.name}" for kernel in kernels)
        source, program = folder / "host.cpp", folder / "oracle"
        text = "".join(kernel.text() for kernel in kernels)
        source.write_text(f"{text}const KernelFunction kernels[] = {{{table}}};\n")
        self._compile(
            SANITIZERS, *KERNEL_FLAGS, source, self._runtime, "-fuse-ld=lld", *WRAPS, "-o", program
        )
        return program

    @staticmethod
    def _run(program: Path, kernels: list[Kernel], races: bool) -> list[Run]:
        launches = "\n".join(
            kernel.launch.oracle_line(i, races) for i, kernel in enumerate(kernels)
        )
        output = subprocess.run(
            [program], input=launches, text=True, capture_output=True, check=True
        ).stdout
        roles = [role for kernel in kernels for _, role in kernel.lines]
        runs = [Run() for _ in kernels]
        for line in output.splitlines():
            position, event, *details = line.split()
            run = runs[int(position)]
            if event == "ended":
                run.ended = details[0]
            elif event == "raced":
                run.raced = True
            elif event == "writes-met":
                run.writes_met = True
            elif event == "arithmetic":
                run.arithmetic.add(roles[int(details[0]) - 1])
            else:
                slot, n, first, end = map(int, details)
                run.touched.setdefault(slot, {})[n] = (first, end)
        return runs
