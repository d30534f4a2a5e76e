import kcheck
from tinygrad import Tensor

with kcheck.tinygrad.checking("sm_80") as session:
    Tensor.empty(2, 3, 32, 32).conv2d(Tensor.empty(8, 3, 3, 3), padding=1).relu().realize()
print(session.summary())
