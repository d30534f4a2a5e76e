kcheck_library(frontend . kcheck_launch)

# The prelude is part of the program, as string literals.
function(embed_text output)
  set(literals "")
  foreach(file ${ARGN})
    file(READ ${file} text)
    string(APPEND literals "R\"parts(${text})parts\"\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(CONFIGURE OUTPUT ${output} CONTENT "@literals@" @ONLY)
endfunction()
embed_text(Declarations.inc prelude/1-language.parts prelude/2-math.parts prelude/3-threads.parts)
embed_text(Headers.inc prelude/headers.parts)
set_property(SOURCE Prelude.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

# Clang's own headers lie at ../lib/kcheck/clang from the executable, built or installed.
file(REAL_PATH ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include clang_headers)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kcheck/clang)
file(CREATE_LINK ${clang_headers} ${PROJECT_BINARY_DIR}/lib/kcheck/clang/include SYMBOLIC)
install(DIRECTORY ${clang_headers}/ DESTINATION lib/kcheck/clang/include
        REGEX "/(arm_|riscv_|hexagon_|hvx_|ppc_wrappers|zos_wrappers|openmp_wrappers|opencl-|hlsl|sanitizer|altivec|vecintrin|velintrin|lsx|lasx)[^/]*$" EXCLUDE)
