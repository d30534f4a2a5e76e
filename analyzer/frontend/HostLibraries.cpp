#include "analyzer/frontend/HostLibraries.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;

/// How the names of a library's headers start, and those of its macros, less any underscores.
struct Library {
  StringRef headers, macros;
};

constexpr Library libraries[] = {
    {"GL/ GLES2/ GLES3/ GLFW/ EGL/ KHR/ glad/",
     "GL_ GLEW GLFW GLUT GLX GLAD GLAPI EGL KHR FREEGLUT"},
    {"vulkan/", "VK VULKAN"},
    {"X11/", "X11 X_ XLIB"},
    {"SDL.h SDL2/ SDL3/", "SDL"},
    {"mpi.h", "MPI OMPI OPEN_MPI"},
    {"omp.h", "OMP KMP"},
    {"Python.h pybind11/ numpy/", "PY_ PYBIND NPY_"},
    {"opencv2/", "CV_ OPENCV HAVE_OPENCV"},
    {"gtest/ gmock/", "GTEST GMOCK"},
    {"cuda.h cuda_profiler_api.h cudaProfiler.h", "CUDA_VERSION CU_ cuda_cuda_h"},
    {"cudnn.h cudnn_frontend.h cudnn_backend.h cudnn_version.h", "CUDNN"},
    {"cublas.h cublas_v2.h cublas_api.h cublasLt.h cublasXt.h", "CUBLAS"},
    {"cudla.h", "CUDLA"},
    {"cufft.h cufftw.h", "CUFFT"},
    {"curand.h", "CURAND"},
    {"cusolverDn.h cusolverSp.h", "CUSOLVER"},
    {"cusparse.h cusparse_v2.h", "CUSPARSE"},
    {"cutensor.h", "CUTENSOR"},
    {"cupti.h", "CUPTI"},
    {"nccl.h", "NCCL"},
    {"npp.h nppi.h npps.h nppdefs.h", "NPP NV_NPP"},
    {"nvjpeg.h", "NVJPEG NV_JPEG"},
    {"nvml.h", "NVML"},
    {"nvrtc.h", "NVRTC"},
    {"nvToolsExt nvtx3/", "NVTX NVTOOLSEXT"},
    {"NvInfer", "NV_TENSORRT NV_INFER"},
};

const Library *libraryOf(StringRef header) {
  const auto *found = llvm::find_if(libraries, [&](const Library &library) {
    return llvm::any_of(llvm::split(library.headers, ' '),
                        [&](StringRef start) { return header.starts_with(start); });
  });
  return found == std::end(libraries) ? nullptr : found;
}

} // namespace

bool isHostLibraryHeader(StringRef header) { return libraryOf(header) != nullptr; }

bool mayDefine(StringRef header, StringRef macro) {
  const Library *library = libraryOf(header);
  return library && llvm::any_of(llvm::split(library->macros, ' '), [&](StringRef start) {
           return macro.ltrim('_').starts_with_insensitive(start);
         });
}

} // namespace kcheck::frontend
