kcheck_library(cuda cuda LOADED ${CMAKE_DL_LIBS})
target_include_directories(kcheck_cuda SYSTEM PUBLIC ${KCHECK_CUDA_INCLUDE_DIR})
kcheck_library(client client LOADED kcheck_cuda)

# These two are loaded into users' processes. They bring their own C++ library and export only
# their C functions, so that they clash with nothing there.
function(kcheck_loadable name kind folder destination)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/exports.map)
  add_library(${name} ${kind} ${sources})
  target_link_libraries(${name} PRIVATE kcheck_client)
  target_link_options(${name} PRIVATE -static-libstdc++ -Wl,--version-script=${exports}
    -Wl,-Bsymbolic -Wl,--no-undefined)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports} KCHECK_LOADED ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
endfunction()

kcheck_loadable(kcheck_preload MODULE preload lib/kcheck)
# dlsym must end in a tail call, which GCC makes only when it optimises.
set_source_files_properties(preload/Symbols.cpp PROPERTIES COMPILE_OPTIONS -O2)
configure_file(preload/sitecustomize.py ${PROJECT_BINARY_DIR}/lib/kcheck/site/sitecustomize.py
  COPYONLY)
install(TARGETS kcheck_preload LIBRARY DESTINATION lib/kcheck)
install(FILES preload/sitecustomize.py DESTINATION lib/kcheck/site)

kcheck_loadable(kcheck_runtime SHARED api lib)
set_target_properties(kcheck_runtime PROPERTIES SOVERSION 1 EXPORT_NAME runtime)
target_include_directories(kcheck_runtime PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api/include> $<INSTALL_INTERFACE:include>)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(kcheck-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS kcheck_runtime EXPORT kcheck LIBRARY DESTINATION lib)
install(DIRECTORY api/include/ DESTINATION include)
install(EXPORT kcheck NAMESPACE kcheck:: FILE kcheck-config.cmake DESTINATION lib/cmake/kcheck)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kcheck-config-version.cmake DESTINATION lib/cmake/kcheck)
