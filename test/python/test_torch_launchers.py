"""The hooks for a real GPU, with Inductor's own launchers over doubles of the driver.

An outer session without a GPU gives the program its tensors, and the inner one is under test.
"""

import contextlib
import ctypes
import re
import struct

import kcheck
import pytest
from kcheck._gpu.driver import Module
from kcheck._gpu.watch import shared_watch

torch = pytest.importorskip("torch")
kernels = pytest.importorskip("triton_kernels")


class Device:
    """Stands in for the CUDA driver, and for PyTorch's launchers in C."""

    def __init__(self):
        self.ran, self.packed, self.modules, self.tables, self.fault = [], [], {}, {}, None

    def version(self):
        return 13000

    def context(self, ordinal):
        return 1

    def host_words(self, count):
        return (ctypes.c_uint64 * count)()

    def load(self, context, ptx, entry, shared_bytes):
        size = int(re.search(r"kcheck_faults\[(\d+)", ptx)[1])
        return self.modules.setdefault(hash(ptx), Module(context, hash(ptx), 0, size))

    def launch(self, module, sizes, stream, packed):
        self.ran.append("guarded")
        self.packed.append(packed)
        if self.fault:
            (value, limit), self.fault = self.fault, None
            (number,) = struct.unpack("Q", packed[-8:])
            # The header, and the same record for every site.
            record = struct.pack("4Qq2Q", 1, 0, 0, 0, value, 1, limit)
            records = record * (module.table_bytes // len(record))
            self.tables[module] = struct.pack("4Q", 1, number, 0, 0) + records
            shared_watch().signal[0] = number

    def synchronize(self, context):
        pass

    def take_table(self, module):
        return self.tables.pop(module, bytes(module.table_bytes))

    def _load_kernel(self, *binary):
        """Versions differ in whether the module comes first."""
        return (1, 1, 32, 0) if hasattr(torch._C, "_FastCudaLauncher") else (1, 32, 0)

    def _unload_kernel(self, module):
        pass

    def _launch_kernel(self, *call):
        if call[0] not in self.modules:
            return self.ran.append("plain")
        layout = call[6].translate(str.maketrans("OKl", "QQq"))
        values = [a.data_ptr() if torch.is_tensor(a) else a or 0 for a in call[7]]
        self.launch(self.modules[call[0]], call[1:6], call[8], struct.pack(layout, *values))

    def shortcut(self, *kernel):
        return lambda *call: self.ran.append("shortcut")


@pytest.fixture
def device(monkeypatch):
    double = Device()
    shared_watch.cache_clear()
    shared_watch().driver = double
    monkeypatch.setattr(torch._C, "_StaticCudaLauncher", double, raising=False)
    if hasattr(torch._C, "_FastCudaLauncher"):
        monkeypatch.setattr(torch._C, "_FastCudaLauncher", double.shortcut)
    settings = {
        "use_static_triton_launcher": True,
        "static_launch_user_defined_triton_kernels": True,
        "triton.autotune_pointwise": False,
    }
    with contextlib.ExitStack() as stack:
        stack.enter_context(kcheck.torch.checking("sm_90"))
        stack.enter_context(torch._inductor.config.patch(settings))
        stack.enter_context(pytest.MonkeyPatch.context()).setattr(
            torch._C, "_cuda_getDevice", lambda: 0
        )
        yield double
    shared_watch.cache_clear()


def floats(*shape):
    return torch.empty(*shape, device="cuda")


def ids(count):
    return torch.empty(count, dtype=torch.int64, device="cuda")


def embed(table, index):
    return torch.nn.functional.embedding(index, table) * 2


def test_every_launch_of_an_unproved_kernel_has_checks(device):
    function = torch.compile(embed)
    with kcheck.torch.checking():
        function(floats(100, 8), ids(70))
    device.ran.clear()
    with kcheck.torch.checking() as session:
        for _ in range(3):
            function(floats(100, 8), ids(70))
    assert device.ran == ["guarded"] * 3
    assert [record.status for record in session.records] == ["guarded"]


def test_a_repeated_launch_has_the_bounds_of_its_own_tensors(device):
    function = torch.compile(embed)
    first, second = ((floats(104, 8)[4:], ids(70)) for _ in range(2))
    with kcheck.torch.checking():
        for args in (first, first, second):
            device.packed.clear()
            function(*args)
            storage = args[0].untyped_storage()
            assert struct.pack("2Q", storage.data_ptr(), 104 * 8 * 4) in device.packed[-1]


def test_a_kernel_that_ran_before_is_seen_again(device):
    function, x = torch.compile(lambda x: x.cos() - 7), floats(4096)
    with kcheck.torch.checking():
        for _ in range(3):
            function(x)
    with kcheck.torch.checking() as session:
        function(x)
    assert [record.status for record in session.records] == ["proved"]
    assert device.ran[0] == device.ran[3] == "plain" and len(device.ran) == 4


def test_a_fault_raises_at_the_next_launch_or_at_the_end(device):
    function, line = torch.compile(embed), embed.__code__.co_firstlineno + 1
    wording = re.escape(f"{__file__}:{line}: embedding: index -345 into a table of 100 rows")
    with pytest.raises(kcheck.KernelFault, match="index 100 into"), kcheck.torch.checking():
        function(floats(100, 8), ids(70))
        device.fault = -345, 100
        function(floats(100, 8), ids(70))
        with pytest.raises(kcheck.KernelFault, match=f"^{wording}"):
            function(floats(100, 8), ids(70))
        device.fault = 100, 100
        function(floats(100, 8), ids(70))


def test_the_launches_of_a_graph_are_foreseen(device, monkeypatch):
    function = torch.compile(lambda t, i, w: (embed(t, i) @ w).softmax(1)[:, 1:].sum(0))
    args = floats(100, 8), ids(70), floats(8, 50)
    with kcheck.torch.checking():
        function(*args)
    foreseen, decide = [], kcheck.Session._decide

    def spy(session, launch, worker=None, **options):
        foreseen.append(worker is not None)
        return decide(session, launch, worker, **options)

    monkeypatch.setattr(kcheck.Session, "_decide", spy)
    with kcheck.torch.checking() as session:
        function(*args)
    assert foreseen == [True] * len(session.records) and len(foreseen) >= 3


def give_tritons_launcher(monkeypatch, kernel, *args):
    from triton.backends.nvidia.driver import CudaLauncher

    compiled = kernel.warmup(*args, BLOCK=16, grid=(1,))
    monkeypatch.setattr(compiled, "_init_handles", lambda: None)
    compiled._run = CudaLauncher.__new__(CudaLauncher)


def test_a_read_beside_a_view_runs_and_a_write_does_not(device, monkeypatch):
    give_tritons_launcher(monkeypatch, kernels.lookup, floats(9), ids(9), floats(9), 9)
    with kcheck.torch.checking() as session:
        kernels.lookup[(1,)](floats(9), ids(9)[:8], floats(9), 9, BLOCK=16)
        with pytest.raises(kcheck.KernelFault, match="outside-view"):
            kernels.lookup[(1,)](floats(9), ids(9), floats(9)[:8], 9, BLOCK=16)
    assert [record.status for record in session.records] == ["unknown", "refuted"]
    assert device.ran == ["guarded"]


def test_a_guarded_launch_is_exported_with_its_precondition(device, tmp_path):
    with kcheck.torch.checking(export=tmp_path) as session:
        torch.compile(embed)(floats(100, 8), ids(70))
    (path,) = tmp_path.glob("*.json")
    (launch,) = kcheck.check_manifest(path).launches
    assert (session.counts()["guarded"], launch.verdict) == (1, "proved")
    assert any("..99" in assumption for assumption in launch.assumptions)


def test_tritons_own_launcher_is_met(device, monkeypatch):
    args = floats(9), ids(9), floats(9), 9
    give_tritons_launcher(monkeypatch, kernels.lookup, *args)
    with kcheck.torch.checking() as session:
        kernels.lookup[(1,)](*args, BLOCK=16)
        with pytest.raises(kcheck.KernelFault, match="'target'"):
            kernels.lookup[(1,)](floats(9), ids(9), floats(8), 9, BLOCK=16)
    assert [record.status for record in session.records] == ["guarded", "refuted"]
    assert device.ran == ["guarded"]


def test_indices_that_go_to_aten_are_named(device):
    function = torch.compile(lambda x, i: x.scatter_reduce(0, i, x * 2, "amax"))
    with kcheck.torch.checking() as session:
        function(floats(50), ids(50))
    assert "ATen's scatter_reduce" in session.summary()


def test_a_launch_that_passes_the_hooks_is_reported(device):
    """The outer session's launcher is one that the inner does not know."""
    with (
        pytest.warns(kcheck.UncheckedWarning, match="increment"),
        kcheck.torch.checking() as session,
    ):
        kernels.increment[(1,)](floats(9), floats(9), 9, BLOCK=16)
    assert [record.status for record in session.records] == ["unchecked"]


def test_a_shortcut_that_passes_the_hooks_is_reported(device):
    from torch._inductor.runtime.triton_heuristics import CachingAutotuner

    function = torch.compile(embed)
    with pytest.warns(kcheck.UncheckedWarning), kcheck.torch.checking() as session:
        function(floats(100, 8), ids(70))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(CachingAutotuner, "run", lambda *args, stream: None)
            function(floats(100, 8), ids(70))
            function(floats(101, 8)[1:], ids(70))
    assert [record.status for record in session.records] == ["guarded", "unchecked", "unchecked"]


def test_a_refuted_candidate_is_discarded(device):
    def fill(x):
        kernels.unmasked_fill[lambda meta: (-(-320 // meta["BLOCK"]),)](x)
        return x

    with kcheck.torch.checking() as session:
        torch.compile(fill)(floats(320))
    assert sorted(record.status for record in session.records) == ["proved", "refuted"]
    assert "discarded" in session.summary()
