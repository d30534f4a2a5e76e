# Doubles of the CUDA driver and of NVRTC, and programs that use them.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/doubles)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/doubles)

add_library(fake_driver SHARED FakeDriver.cpp FakeMemory.cpp)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(fake_driver SYSTEM PRIVATE ${KCHECK_CUDA_INCLUDE_DIR})
add_library(fake_nvrtc SHARED FakeNvrtc.cpp)
set_target_properties(fake_nvrtc PROPERTIES OUTPUT_NAME nvrtc)
foreach(double fake_driver fake_nvrtc)
  target_link_libraries(${double} PRIVATE kcheck_options ${CMAKE_DL_LIBS})
  target_link_options(${double} PRIVATE -Wl,-Bsymbolic)
endforeach()

add_executable(linked-launcher LinkedLauncher.cpp)
target_link_libraries(linked-launcher PRIVATE kcheck_options fake_driver fake_nvrtc)
add_executable(library-user LibraryUser.cpp)
target_link_libraries(library-user PRIVATE kcheck_options kcheck_runtime)

set_target_properties(fake_driver fake_nvrtc linked-launcher library-user
  PROPERTIES KCHECK_LOADED ON)
