find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

set(KCHECK_Z3_ROOT "${PROJECT_SOURCE_DIR}/.deps/z3" CACHE PATH "Folder with Z3's lib/ and include/")
find_path(KCHECK_Z3_INCLUDE_DIR z3++.h HINTS ${KCHECK_Z3_ROOT}/include REQUIRED)
find_library(KCHECK_Z3_LIBRARY z3 HINTS ${KCHECK_Z3_ROOT}/lib REQUIRED)
# It is not linked: analyzer/solver/Z3.h loads it from the run path.
cmake_path(GET KCHECK_Z3_LIBRARY PARENT_PATH z3_folder)
list(APPEND CMAKE_BUILD_RPATH ${z3_folder})
if(EXISTS ${KCHECK_Z3_INCLUDE_DIR}/z3_version.h)
  file(STRINGS ${KCHECK_Z3_INCLUDE_DIR}/z3_version.h z3_is_old REGEX "Z3_MAJOR_VERSION +[0-4]$")
endif()
if(z3_is_old)
  message(WARNING "The Z3 in ${KCHECK_Z3_INCLUDE_DIR} is older than 5 and will leave more undecided. "
                  "Run scripts/install-deps and configure afresh, or set KCHECK_Z3_ROOT.")
endif()

# Clang's own CMake package ties its libraries to the shared libLLVM, which doubles start-up time
# and loads Debian's old Z3. Name the static archives instead.
file(GLOB clang_archives ${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a)
list(FILTER clang_archives EXCLUDE REGEX "clang(Tidy|Daemon|Doc|Include|StaticAnalyzer)")
execute_process(
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-config --link-static --libfiles
          core irreader linker passes orcjit native nvptx option coverage lto frontenddriver
          frontendopenmp frontendhlsl windowsdriver plugins
  OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)
list(JOIN clang_archives "," clang_group)
list(JOIN llvm_archives "," llvm_group)

find_library(KCHECK_ZLIB_ARCHIVE libz.a REQUIRED)
find_library(KCHECK_ZSTD_ARCHIVE libzstd.a REQUIRED)

add_library(kcheck_llvm INTERFACE)
target_include_directories(kcheck_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(kcheck_llvm INTERFACE
  "$<LINK_GROUP:RESCAN,${clang_group},${llvm_group}>"
  ${KCHECK_ZLIB_ARCHIVE} ${KCHECK_ZSTD_ARCHIVE} ${CMAKE_DL_LIBS})

# Header-only.
find_path(KCHECK_CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(KCHECK_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)

# cuda.h gives the driver's types. The driver itself is loaded at run time.
function(kcheck_is_recent_cuda result folder)
  file(STRINGS ${folder}/cuda.h is_recent REGEX "^#define CUDA_VERSION +(1[3-9]|[2-9][0-9])...$")
  if(NOT is_recent)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(KCHECK_NVCC nvcc NO_CACHE)
file(REAL_PATH ${KCHECK_NVCC} nvcc_path)
find_path(KCHECK_CUDA_INCLUDE_DIR cuda.h VALIDATOR kcheck_is_recent_cuda PATH_SUFFIXES include
  HINTS ${PROJECT_SOURCE_DIR}/.deps/cuda/nvidia/cu13 ENV KCHECK_CUDA_HOME ENV CUDA_HOME ENV CUDA_PATH
        ${nvcc_path}/../.. /usr/local/cuda /opt/cuda)
if(NOT KCHECK_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "There is no cuda.h of CUDA 13 or newer. "
                      "Run scripts/install-deps build, or set KCHECK_CUDA_INCLUDE_DIR.")
endif()
