kcheck_library(solver . kcheck_term ${KCHECK_Z3_LIBRARY})
target_include_directories(kcheck_solver SYSTEM PRIVATE ${KCHECK_Z3_INCLUDE_DIR})
