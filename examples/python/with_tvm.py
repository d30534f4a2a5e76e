import kcheck
import tvm
from tvm import te, topi
from tvm.s_tir import dlight

x = te.placeholder((te.var("batch", "int64"), 16, 10, 10), name="x")
module = tvm.IRModule({"main": te.create_prim_func([x, topi.nn.depth_to_space(x, 2)])})
target = tvm.target.Target("nvidia/nvidia-a100")

with target, kcheck.tvm.checking(dims={"batch": (1, 4096)}) as session:
    tvm.compile(dlight.ApplyDefaultSchedule(dlight.gpu.Fallback())(module), target)
print(session.summary())
