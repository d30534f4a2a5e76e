# The shim's doubles also run in the old userland.
foreach(double fake_driver fake_nvrtc linked-launcher)
  kcheck_link_portably(${double})
  target_link_options(${double} PRIVATE -Wl,--exclude-libs,ALL -Wl,--allow-shlib-undefined)
endforeach()

add_test(NAME release.pack COMMAND ${PROJECT_SOURCE_DIR}/scripts/pack-wheel ${PROJECT_BINARY_DIR} dist)
set_tests_properties(release.pack PROPERTIES FIXTURES_SETUP wheel)
add_test(NAME release
  COMMAND ${KCHECK_PYTHON} -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(release PROPERTIES FIXTURES_REQUIRED wheel
  ENVIRONMENT "KCHECK_BUILD_DIR=${PROJECT_BINARY_DIR};KCHECK_WHEEL_DIR=${CMAKE_CURRENT_BINARY_DIR}/dist")
