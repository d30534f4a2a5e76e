kcheck_library(frontend ".;ptx;triton" CLANG kcheck_launch kcheck_effects)

# The functions of Clang that KCHECK_WRAP replaces.
foreach(source ExecutionSpaces.cpp NvccLanguage.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX REPLACE "\"[ \n]+\"" "" text "${text}")
  string(REGEX MATCHALL "_ZN5clang[A-Za-z0-9_]+" symbols "${text}")
  list(TRANSFORM symbols PREPEND LINKER:--wrap=)
  target_link_options(kcheck_frontend INTERFACE ${symbols})
endforeach()

# The prelude is part of the program, as string literals.
kcheck_embed(Prelude.cpp Declarations.inc
  prelude/1-language.parts prelude/2-math.parts prelude/3-threads.parts prelude/4-intrinsics.parts)
kcheck_embed(CompilerMacros.cpp ImpliedMacros.inc prelude/implied-macros.txt)
kcheck_embed(Prelude.cpp Headers.inc prelude/headers.parts)
kcheck_embed(Prelude.cpp Toolkit.inc prelude/toolkit.h)
kcheck_embed(StandIns.cpp Runtime.inc stand-in/runtime.h stand-in/calls.h)
kcheck_embed(StandIns.cpp Torch.inc
  stand-in/torch/macros.h stand-in/torch/numbers.h stand-in/torch/options.h stand-in/torch/arrays.h
  stand-in/torch/layout.h stand-in/torch/tensor.h stand-in/torch/views.h stand-in/torch/factories.h
  stand-in/torch/operators.h stand-in/torch/layers.h stand-in/torch/cuda.h stand-in/torch/bindings.h)

# Clang's own headers lie at ../lib/kcheck/clang from the executable, built or installed.
file(REAL_PATH ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include clang_headers)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kcheck/clang)
file(CREATE_LINK ${clang_headers} ${PROJECT_BINARY_DIR}/lib/kcheck/clang/include SYMBOLIC)
install(DIRECTORY ${clang_headers}/ DESTINATION lib/kcheck/clang/include
        REGEX "/(arm_|riscv_|hexagon_|hvx_|ppc_wrappers|zos_wrappers|openmp_wrappers|opencl-|hlsl|sanitizer|altivec|vecintrin|velintrin|lsx|lasx)[^/]*$" EXCLUDE)
