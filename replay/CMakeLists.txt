kcheck_library(replay ".;instrument;cpu;gpu" kcheck_frontend kcheck_effects kcheck_cuda)

# The device code is part of the program, as bitcode of the LLVM that the program holds.
find_program(KCHECK_DEVICE_COMPILER clang++ PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
set(embed_bytes ${PROJECT_SOURCE_DIR}/cmake/EmbedBytes.cmake)
add_custom_command(OUTPUT FaultTableBitcode.cpp BYPRODUCTS FaultTable.bc
  COMMAND ${KCHECK_DEVICE_COMPILER} -std=c++20 -O2 -Wall -Wextra -ffreestanding --cuda-device-only
          --offload-arch=sm_75 --cuda-feature=+ptx78 -nocudainc -nocudalib -Wno-unknown-cuda-version
          -fgpu-rdc -fno-convergent-functions -fno-strict-aliasing
          -Xclang -no-enable-noundef-analysis -I${PROJECT_SOURCE_DIR} -emit-llvm
          -c ${CMAKE_CURRENT_SOURCE_DIR}/gpu/FaultTable.cu -o FaultTable.bc
  COMMAND ${CMAKE_COMMAND} -DINPUT=FaultTable.bc -DOUTPUT=FaultTableBitcode.cpp
          -DNAME=faultTableBitcode -P ${embed_bytes}
  DEPENDS gpu/FaultTable.cu gpu/FaultRecords.h ${embed_bytes} VERBATIM)
# Linters read compile_commands.json before anything is built, so the generated file stays out of it.
add_library(kcheck_fault_table STATIC FaultTableBitcode.cpp)
set_target_properties(kcheck_fault_table PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(kcheck_replay PRIVATE kcheck_fault_table)
