"""The GPU that stands for each architecture."""

import re
import types
from dataclasses import dataclass
from typing import Any

from kcheck._errors import InputError


@dataclass(frozen=True)
class Gpu:
    capability: int
    name: str
    multiprocessors: int
    threads_per_multiprocessor: int
    shared_kib: int
    """The most that a block can opt in to."""
    cache_mib: int
    memory_gib: int

    def properties(self) -> Any:
        """As `torch.cuda.get_device_properties` gives them."""
        # Libraries file their timings under the name, and a real GPU must not find these.
        name = f"{self.name} stand-in"
        return types.SimpleNamespace(
            name=name,
            gcnArchName=name,
            uuid="00000000-0000-0000-0000-000000000000",
            major=self.capability // 10,
            minor=self.capability % 10,
            is_integrated=0,
            is_multi_gpu_board=0,
            pci_bus_id=0,
            pci_device_id=0,
            pci_domain_id=0,
            multi_processor_count=self.multiprocessors,
            max_threads_per_multi_processor=self.threads_per_multiprocessor,
            max_threads_per_block=1024,
            regs_per_multiprocessor=65536,
            warp_size=32,
            shared_memory_per_block=48 << 10,
            shared_memory_per_block_optin=self.shared_kib << 10,
            shared_memory_per_multiprocessor=(self.shared_kib + 1) << 10,
            L2_cache_size=self.cache_mib << 20,
            total_memory=self.memory_gib << 30,
            # These only feed estimates of speed.
            clock_rate=1_700_000,
            memory_clock_rate=2_000_000,
            memory_bus_width=5120,
        )


_GPUS = (
    Gpu(80, "NVIDIA A100-SXM4-80GB", 108, 2048, 163, 40, 80),
    Gpu(86, "NVIDIA A40", 84, 1536, 99, 6, 48),
    Gpu(89, "NVIDIA L40S", 142, 1536, 99, 96, 48),
    Gpu(90, "NVIDIA H100 80GB HBM3", 132, 2048, 227, 50, 80),
    Gpu(100, "NVIDIA B200", 148, 2048, 227, 126, 180),
    Gpu(120, "NVIDIA GeForce RTX 5090", 170, 1536, 99, 96, 32),
)


def gpu_for(arch: object) -> Gpu:
    # Triton adds the `a` by itself.
    stated = re.fullmatch(r"sm_(\d+)a?", arch) if isinstance(arch, str) else None
    for gpu in _GPUS:
        if stated and stated[1] == str(gpu.capability):
            return gpu
    known = ", ".join(f"sm_{gpu.capability}" for gpu in _GPUS)
    raise InputError(f"kcheck cannot stand in for the architecture {arch!r}; name one of {known}")
