"""Calls the doubles of the driver and of NVRTC as a framework would."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

driver = ctypes.CDLL("libcuda.so.1")

KERNELS = """
#include "limit.h"
extern "C" __global__ void clear(float *x, int n, float value) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < LIMIT(n)) x[i] = value;
}
extern "C" __global__ void scatter(float *x, const int *ids) { x[ids[threadIdx.x]] = 1; }
"""


def texts(*items):
    return (c_char_p * len(items))(*(item.encode() for item in items))


def compile_with_nvrtc(source=KERNELS, options=("-ftz=true", "-D", "SLACK=0", "--use_fast_math")):
    nvrtc = ctypes.CDLL("libnvrtc.so")
    program, image = c_void_p(), ctypes.create_string_buffer(4096)
    header = texts("#define LIMIT(n) ((n) + SLACK)")
    nvrtc.nvrtcCreateProgram(byref(program), source.encode(), b"k.cu", 1, header, texts("limit.h"))
    nvrtc.nvrtcCompileProgram(program, len(options), texts(*options))
    nvrtc.nvrtcGetPTX(program, image)
    nvrtc.nvrtcDestroyProgram(byref(program))
    return image.value


def load(name, image=None, as_library=False):
    module, function = c_void_p(), c_void_p()
    image = image or compile_with_nvrtc()
    if as_library:
        driver.cuLibraryLoadData(byref(module), image, None, None, 0, None, None, 0)
        driver.cuLibraryGetKernel(byref(function), module, name.encode())
    else:
        driver.cuModuleLoadData(byref(module), image)
        driver.cuModuleGetFunction(byref(function), module, name.encode())
    return function


def allocate(size):
    address = c_uint64()
    driver.cuMemAlloc_v2(byref(address), c_size_t(size))
    return address


def by_proc_address(name, flags=0, version=12040):
    """As the CUDA runtime does, finds the finder through itself first."""
    find = driver.cuGetProcAddress_v2
    for wanted in ("cuGetProcAddress", name):
        address = c_void_p()
        find(wanted.encode(), byref(address), version, c_uint64(flags), None)
        find = ctypes.CFUNCTYPE(c_int)(address.value)
    return find


def pointers(values):
    return (c_void_p * len(values))(*map(ctypes.addressof, values))


def launch(function, *values, through=driver.cuLaunchKernel, stream=None):
    result = through(function, 4, 1, 1, 256, 1, 1, 0, stream, pointers(values), None)
    print("result", result, flush=True)


class KernelNode(ctypes.Structure):
    _fields_ = (("function", c_void_p), ("sizes", c_uint * 7), ("rest", c_void_p * 4))


def kernel_node(function, *values):
    parameters = pointers(values)
    node = KernelNode(function, (4, 1, 1, 256, 1, 1, 0), (ctypes.addressof(parameters),))
    node.keeps = (values, parameters)
    return node


def add_node(function, *values):
    node = kernel_node(function, *values)
    print("node", driver.cuGraphAddKernelNode_v2(None, None, None, 0, byref(node)), flush=True)
