kcheck_library(checks . kcheck_model)

# Every file here but Check.cpp is a check.
file(GLOB checks CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM checks Check.cpp)
list(TRANSFORM checks REPLACE "^(.+)\\.cpp$" "KCHECK_CHECK(check\\1)")
list(JOIN checks "\n" lines)
file(CONFIGURE OUTPUT Checks.inc CONTENT "@lines@\n" @ONLY)
set_property(SOURCE Check.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
