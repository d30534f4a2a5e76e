# mypy: disable-error-code="valid-type"
import kcheck
import tilelang.language as T

n = T.dynamic("n")


@T.prim_func
def double(x: T.Tensor((n,), "float32"), y: T.Tensor((n,), "float32")) -> None:
    with T.Kernel(T.ceildiv(n, 128), threads=128) as block:
        for i in T.Parallel(128):
            y[block * 128 + i] = x[block * 128 + i] * 2


print(kcheck.check_launches(kcheck.tilelang.launches(double, "sm_80")))
