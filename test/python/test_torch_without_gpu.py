import copy
import io
import os
import resource
import threading

import kcheck
import pytest

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
kernels = pytest.importorskip("triton_kernels")
nn = torch.nn


@pytest.fixture
def session():
    with kcheck.torch.checking("sm_90") as session:
        yield session


def empty(*shape, dtype=torch.float32):
    return torch.empty(*shape, dtype=dtype, device="cuda")


def statuses(session):
    return [record.status for record in session.records]


def look_up(ids, rows=1000):
    count = ids.numel()
    kernels.lookup[(triton.cdiv(count, 128),)](empty(rows), ids, empty(count), count, BLOCK=128)


def stated(record, name):
    args = record.launch.manifest()["launches"][0]["args"].values()
    return next(each for each in args if isinstance(each, dict) and each["name"] == name)


@triton.jit
def clear_segments(x, starts, BLOCK: tl.constexpr):
    segment = tl.program_id(0)
    i = tl.load(starts + segment) + tl.arange(0, BLOCK)
    tl.store(x + i, 0.0, i < tl.load(starts + segment + 1))


@triton.jit
def mark_cells(x, rows, columns, width):
    i = tl.arange(0, 16)
    tl.store(x + tl.load(rows + i) * width + tl.load(columns + i), 1.0)


@triton.jit
def write_one_of(first, second, flags, counter):
    target = first
    for _ in range(tl.load(flags)):
        target = second
    tl.store(target, 1)
    tl.atomic_add(counter, 1)


@triton.jit
def write_through(addresses):
    tl.store(tl.load(addresses).to(tl.pointer_type(tl.int64)), 1)


@pytest.mark.parametrize("arch", ["sm_80", "sm_90", "sm_100"])
def test_an_overrun_by_one_raises(arch):
    with kcheck.torch.checking(arch) as session:
        assert "sm_{}{}".format(*torch.cuda.get_device_capability()) == arch
        for _ in range(2):
            with pytest.raises(kcheck.KernelFault, match="(?s)'target'.*increment"):
                kernels.increment[(8,)](empty(1001), empty(1000), 1001, BLOCK=128)
            kernels.increment[(8,)](empty(1001), empty(1001), 1001, BLOCK=128)
    assert statuses(session) == ["refuted", "proved"]
    assert {launch.arch.rstrip("a") for launch in session.launches} == {arch}


@pytest.mark.parametrize("arch", ["sm_91", "sm_52", "90", "gfx942", 90])
def test_a_bad_architecture(arch):
    with pytest.raises(kcheck.InputError, match=f"{arch!r}.*sm_80"), kcheck.torch.checking(arch):
        pass


def test_every_config_is_checked_at_every_shape(session):
    def fill(size):
        kernels.unmasked_fill[lambda meta: (triton.cdiv(size, meta["BLOCK"]),)](empty(size))

    fill(256)
    with pytest.raises(kcheck.KernelFault):
        fill(320)
    assert statuses(session) == ["proved", "proved", "proved", "refuted"]


def test_a_huge_tensor_costs_no_memory(session):
    kernels.increment[(1,)](empty(8), empty(8), 8, BLOCK=128)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    x = torch.randn(2**32, device="cuda", requires_grad=True)
    (x * torch.ones_like(x)).sum().backward()
    with pytest.raises(kcheck.KernelFault):
        kernels.increment[(2**25,)](x, x.grad, 2**32, BLOCK=128)
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 1 << 20


def test_small_tensors_are_computed(session):
    lengths = torch.tensor([3, 1, 4]).cuda()
    starts = empty(4, dtype=torch.int64)
    starts[0] = 0
    assert starts[0].item() == 0
    with pytest.raises(kcheck.UnknownContents):
        starts.tolist()
    torch.cumsum(lengths, 0, out=starts[1:])
    assert copy.deepcopy(starts).tolist() == [0, 3, 4, 8]
    inverse = torch.empty_like(lengths)
    inverse[lengths.argsort()] = torch.arange(3, device="cuda")
    assert inverse.tolist() == [1, 0, 2]
    assert empty(3, 5)[lengths > 1].shape == (2, 5)
    torch.save(lengths, saved := io.BytesIO())
    assert str(torch.load(io.BytesIO(saved.getvalue()))) == "tensor([3, 1, 4], device='cuda:0')"
    assert (lengths.cpu().is_cuda, torch.ones(1).is_cuda) == (False, False)


@pytest.mark.parametrize(
    "read",
    [
        lambda x: x[0].item(),
        lambda x: x.tolist(),
        lambda x: bool(x.sum() > 0),
        lambda x: x.cpu().numpy(),
        lambda x: torch.zeros(4).copy_(x),
        torch.nonzero,
        repr,
    ],
)
def test_reading_what_was_never_computed(session, read):
    source, target = torch.zeros(4, device="cuda"), torch.zeros(4, device="cuda")
    kernels.increment[(1,)](source, target, 4, BLOCK=128)
    read(source)
    for unknown in (target, target + 1, source + empty(4)):
        with pytest.raises(kcheck.UnknownContents, match="never computed"):
            read(unknown)


def is_known(tensor):
    try:
        tensor.tolist()
    except kcheck.UnknownContents:
        return False
    return True


def test_whatever_a_kernel_may_write_becomes_unknown(session):
    tensors = [torch.zeros(1, dtype=torch.int64, device="cuda") for _ in range(4)]
    write_one_of[(1,)](*tensors)
    assert list(map(is_known, tensors)) == [False, False, True, False]
    victim = torch.zeros(1, dtype=torch.int64, device="cuda")
    write_through[(1,)](torch.tensor([victim.data_ptr()], device="cuda"))
    assert not is_known(victim)


def test_unknown_indices_give_a_precondition(session):
    look_up(empty(300, dtype=torch.int64))
    overwritten = torch.full([200], 5000, device="cuda")
    kernels.increment[(2,)](empty(200, dtype=torch.int64), overwritten, 200, BLOCK=128)
    look_up(overwritten)
    assert statuses(session) == ["proved"] * 3
    assert [record.note for record in session.records[::2]] == ["if 'ids' holds 0..999"] * 2


def test_indices_that_are_only_safe_together(session):
    rows, columns = empty(16, dtype=torch.int64), empty(16, dtype=torch.int64)
    mark_cells[(1,)](empty(50, 30), rows, columns, 30)
    (record,) = session.records
    assert (record.status, record.note) == (
        "proved",
        "if 'rows' holds 0..49 and 'columns' holds 0..29",
    )


def test_known_indices_in_views_of_one_storage(session):
    both = torch.tensor([[49] * 16, [29] * 16], device="cuda")
    mark_cells[(1,)](empty(50, 30), both[0], both[1], 30)
    mark_cells[(1,)](empty(50, 30), both[0].expand(2, 16), both[1].to(torch.uint8), 30)
    with pytest.raises(kcheck.KernelFault):
        mark_cells[(1,)](empty(50, 30), both[0], both[0], 30)
    assert statuses(session) == ["proved", "proved", "refuted"]


@pytest.mark.parametrize(("count", "fact"), [(300, "contents"), (5000, "values")])
def test_known_indices_are_stated(session, count, fact):
    ids = torch.arange(count, device="cuda") * 7 % 1000
    look_up(ids)
    assert fact in stated(session.records[0], "ids")
    ids[count // 3] = 1000
    with pytest.raises(kcheck.KernelFault, match="'table'"):
        look_up(ids)
    assert statuses(session) == ["proved", "refuted"]


def test_a_fault_under_a_range_alone_is_no_alarm(session):
    ids = torch.zeros(5000, dtype=torch.int64, device="cuda")
    ids[-1] = 1000
    kernels.lookup[(40,)](empty(1000), ids, empty(5000), 4999, BLOCK=128)
    assert statuses(session) == ["proved"]


def test_accesses_outside_a_view(session):
    ids = torch.arange(8, device="cuda")
    kernels.lookup[(1,)](empty(8).as_strided([8], [0]), ids, empty(8), 8, BLOCK=128)
    kernels.increment[(1,)](empty(8)[:4], empty(8), 8, BLOCK=128)
    assert statuses(session) == ["proved", "unknown"]
    with pytest.raises(kcheck.KernelFault, match="write.*outside its view"):
        kernels.increment[(1,)](empty(8), empty(8)[:4], 8, BLOCK=128)
    with pytest.raises(kcheck.KernelFault, match="past the end"):
        kernels.increment[(1,)](empty(8)[:4], empty(7), 8, BLOCK=128)
    strict = kcheck.torch.checking("sm_90", checks=["outside-view"])
    with strict, pytest.raises(kcheck.KernelFault, match="read.*outside its view"):
        kernels.increment[(1,)](empty(8)[:4], empty(8), 8, BLOCK=128)


def test_generators(session):
    def draw():
        generator = torch.Generator("cuda").manual_seed(7)
        return torch.randint(1000, [8], device="cuda", generator=generator).tolist()

    assert draw() == draw()
    torch.cuda.manual_seed(5)
    torch.cuda.default_generators[0].set_offset(8)
    assert torch.cuda.get_rng_state().view(torch.int64).tolist() == [5, 8]


def test_segments_of_variable_length(session):
    starts = torch.tensor([0, 100, 101, 200], device="cuda")
    clear_segments[(3,)](empty(200), starts, BLOCK=128)
    with pytest.raises(kcheck.KernelFault):
        clear_segments[(3,)](empty(199), starts, BLOCK=128)
    assert statuses(session) == ["proved", "refuted"]


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
def test_descriptors_as_plain_loads_and_as_tensor_maps(arch):
    descriptor = pytest.importorskip("triton.tools.tensor_descriptor").TensorDescriptor
    with kcheck.torch.checking(arch, raise_on_fault=False) as session:
        for rows, width in ((32, 32), (31, 32), (32, 31)):
            tile = descriptor(empty(rows, 32), [32, 32], [32, 1], [32, 32])
            kernels.sum_tile[(1,)](tile, empty(width))
        part = descriptor.from_tensor(empty(32, 96)[:, 32:64], [32, 32])
        kernels.sum_tile[(1,)](part, empty(32))
    assert statuses(session) == ["proved", "refuted", "refuted", "proved"]


@triton.jit
def double_rows(x, rows, BLOCK: tl.constexpr):
    tiles = tl.make_tensor_descriptor(x, [rows, 32], [32, 1], [BLOCK, 32])
    top = tl.program_id(0) * BLOCK
    tiles.store([top, 0], tiles.load([top, 0]) * 2)


@triton.jit
def sum_rows(x, totals, BLOCK: tl.constexpr):
    row = tl.load(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))
    tl.store(totals + tl.program_id(0), tl.sum(row))


def test_tensor_maps_that_the_kernel_makes():
    with kcheck.torch.checking("sm_90", raise_on_fault=False) as session:
        triton.set_allocator(lambda size, align, stream: empty(size, dtype=torch.int8))
        for claimed in (40, 41):
            double_rows[(2,)](empty(40, 32), claimed, BLOCK=32)
    assert statuses(session) == ["proved", "refuted"]


def test_programs_that_are_clusters():
    with kcheck.torch.checking("sm_90", raise_on_fault=False) as session:
        for size in (3072, 3071):
            sum_rows[(3,)](empty(size), empty(3), BLOCK=1024, num_ctas=2)
    assert statuses(session) == ["proved", "refuted"]
    assert (session.launches[0].grid[0], session.launches[0].cluster) == (6, 2)


def transformer():
    layer = nn.TransformerEncoderLayer(64, 2, 128, dropout=0.0, batch_first=True)
    return nn.Sequential(nn.Embedding(500, 64), layer, nn.Linear(64, 500)).cuda()


def train(model, loss_of):
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(500, (2, 17)).pin_memory().to("cuda", non_blocking=True)
    with torch.autocast("cuda", torch.bfloat16):
        loss = loss_of(model, tokens[:, :-1].contiguous(), tokens[:, 1:].flatten())
    loss.backward()
    optimizer.step()
    assert all(p.grad.is_cuda and p.grad.shape == p.shape for p in model.parameters())


def cross_entropy(model, tokens, labels):
    logits = model(tokens)
    assert logits.dtype == torch.bfloat16
    return nn.functional.cross_entropy(logits.flatten(0, 1), labels)


def test_an_eager_training_step(session):
    train(transformer(), cross_entropy)
    assert not session.faults


@pytest.mark.parametrize("shape", [(2, 8, 5), (2, 8, 5, 6), (2, 8, 4, 5, 6)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_convolutions_have_the_layout_that_the_compiler_expects(session, shape, dtype):
    def strides(transposed):
        def channels_last(first, channels, *rest):
            return torch.empty(first, *rest, channels, device="cuda", dtype=dtype).movedim(-1, 1)

        n = len(shape) - 2
        x, weight = channels_last(*shape), channels_last(8, 8, *[3] * n)
        geometry = ([1] * n, [0] * n, [1] * n, transposed, [0] * n, 1)
        y = torch.convolution(x, weight, None, *geometry)
        gradients = torch.ops.aten.convolution_backward(y, x, weight, [8], *geometry, [True] * 3)
        return [each.stride() for each in (y, *gradients)]

    with torch._subclasses.FakeTensorMode():
        expected = [strides(False), strides(True)]
    assert [strides(False), strides(True)] == expected


def test_layers_that_would_call_cudnn(session):
    features = nn.Sequential(nn.Conv1d(4, 4, 3, groups=4), nn.BatchNorm1d(4), nn.LSTM(6, 5))
    output, _ = features.to("cuda", torch.bfloat16)(empty(2, 4, 8, dtype=torch.bfloat16))
    output.sum().backward()
    assert output.shape == (2, 4, 5) and features[0].weight.grad.is_cuda
    assert not is_known(features[1].running_mean)


def test_a_compiled_training_step(session):
    train(transformer(), torch.compile(cross_entropy, fullgraph=True))
    names = " ".join(record.kernel for record in session.records)
    assert "embedding_dense_backward" in names and "layer_norm" in names
    assert set(statuses(session)) == {"proved"}


def test_flex_attention_with_a_block_mask(session):
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    q, k, v = (empty(1, 2, 512, 16, dtype=torch.bfloat16).requires_grad_() for _ in range(3))
    mask = create_block_mask(lambda b, h, row, key: row >= key, None, None, 512, 512, "cuda")
    tiles = dict.fromkeys(
        ["BLOCK_M", "BLOCK_N", "BLOCK_M1", "BLOCK_N1", "BLOCK_M2", "BLOCK_N2"], 16
    )
    options = {**tiles, "num_warps": 1, "num_stages": 3}
    torch.compile(flex_attention)(q, k, v, block_mask=mask, kernel_options=options).sum().backward()
    assert sum("tem_fused_flex_attention" in record.kernel for record in session.records) == 2
    assert set(statuses(session)) == {"proved"}


def test_a_compiled_graph_with_dynamic_shapes(session):
    scale = torch.compile(lambda x: x[:, 1:] * 2, dynamic=True)
    for rows in (5, 9):
        assert scale(empty(rows, 8)).shape == (rows, 7)
    assert set(statuses(session)) == {"proved"}
    assert {len(launch.dims) for launch in session.dynamic_launches} == {2}


def test_only_what_inductor_must_fill_is_an_output(session):
    def fill_and_update(x, state):
        state[:, ::2] = x * 2
        return torch.cat([x.sum(0, keepdim=True), x.exp()])

    torch.compile(fill_and_update)(empty(6, 8), empty(6, 16))
    assert set(statuses(session)) == {"proved"}
    shapes = [
        argument["shape"]
        for launch in session.launches
        for argument in launch.args.values()
        if isinstance(argument, dict) and argument.get("role") == "output"
    ]
    assert shapes and [6, 16] not in shapes


def test_a_bad_index_in_a_compiled_graph(session):
    embed = torch.compile(lambda table, ids: table[ids] * 2)
    embed(empty(100, 8), torch.tensor([1, 2, 99], device="cuda"))
    with pytest.raises(kcheck.KernelFault, match="index out of bounds"):
        embed(empty(100, 8), torch.tensor([1, 2, 100], device="cuda"))


def test_templates_are_checked_again_on_a_second_run():
    settings = {"test_configs.max_mm_configs": 2}
    product = torch.compile(lambda a: (a @ a).relu(), mode="max-autotune")
    for _ in range(2):
        with kcheck.torch.checking("sm_80") as session, torch._inductor.config.patch(settings):
            product(empty(64, 64, dtype=torch.float16))
        assert any("mm" in record.kernel for record in session.records) and not session.faults
        assert "CUDA graphs were left out" in session.summary()


def test_streams_graphs_and_threads(session):
    x = torch.ones(8, device="cuda")
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.graph(graph, stream=stream):
        x += 1
    x.zero_()
    graph.replay()
    assert not is_known(x)
    thread = threading.Thread(target=lambda: look_up(torch.arange(4, device="cuda")))
    thread.start()
    thread.join()
    assert statuses(session) == ["proved"]


def surroundings():
    owners = (torch, torch._C, torch.cuda, torch.UntypedStorage, triton.runtime.driver)
    owners += (triton.JITFunction, triton.runtime.Autotuner, triton.compiler.CompiledKernel)
    return (
        [dict(vars(owner)) for owner in owners],
        {name: value for name, value in os.environ.items() if "PYTEST" not in name},
        torch.cuda.is_available(),
        torch.utils._triton.has_triton(),
        torch._inductor.config.get_config_copy(),
        torch._C._dispatch_dump("aten::add.Tensor"),
        dict(kernels.unmasked_fill.cache),
        dict(kernels.unmasked_fill.fn.device_caches),
    )


def test_everything_is_restored():
    def work():
        kernels.unmasked_fill[(1,)](empty(256) + 1)
        return torch.cuda.get_device_capability()

    outer, inner = kcheck.torch.checking("sm_90"), kcheck.torch.checking("sm_80")
    with kcheck.torch.checking("sm_90"):
        work()
    before = surroundings()
    with pytest.raises(ZeroDivisionError), outer:
        with inner:
            assert work() == (8, 0)
        assert not outer.records
        with outer:
            assert work() == (9, 0)
        assert work() == (9, 0)
        raise ZeroDivisionError
    assert surroundings() == before
    assert statuses(outer) == statuses(inner) == ["proved", "proved"]


def test_a_real_compilation_finds_nothing_in_the_cache():
    with kcheck.torch.checking("sm_90"):
        compiled = kernels.increment[(1,)](empty(8), empty(8), 8, BLOCK=128)
    options = {name: getattr(compiled.metadata, name) for name in ("debug", "num_warps")}
    real = triton.compile(compiled.src, target=compiled.metadata.target, options=options)
    assert real.asm["cubin"].startswith(b"\x7fELF") and real.hash != compiled.hash
    with pytest.raises(kcheck.KcheckError, match="compiled without a GPU"):
        compiled.run(1, 1, 1)
