cmake_minimum_required(VERSION 3.18)
project(recover CXX)

find_package(kcheck 0.1 REQUIRED)
find_package(CUDAToolkit REQUIRED)

add_executable(recover main.cpp)
target_compile_features(recover PRIVATE cxx_std_17)
target_link_libraries(recover PRIVATE kcheck::runtime CUDA::cudart_static)
