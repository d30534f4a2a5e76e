# Defaults for a build that pip starts: the compiler that the project is tested with, and the Z3
# and cuda.h among pyproject.toml's build requirements.
find_program(KCHECK_CLANG clang-22)
find_program(KCHECK_CLANGXX clang++-22)
if(KCHECK_CLANG AND KCHECK_CLANGXX AND NOT DEFINED CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER ${KCHECK_CLANG})
  set(CMAKE_CXX_COMPILER ${KCHECK_CLANGXX})
endif()

# Each build has its requirements in a new folder, so the cache is overwritten.
function(kcheck_use_wheel variable wheel folder)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.metadata as m; print(m.distribution('${wheel}').locate_file('${folder}'))"
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(path)
    set(${variable} ${path} CACHE PATH "From the wheel ${wheel}" FORCE)
  endif()
endfunction()

unset(KCHECK_Z3_INCLUDE_DIR CACHE)
unset(KCHECK_Z3_LIBRARY CACHE)
kcheck_use_wheel(KCHECK_Z3_ROOT z3-solver z3)
kcheck_use_wheel(KCHECK_CUDA_INCLUDE_DIR nvidia-cuda-runtime nvidia/cu13/include)
