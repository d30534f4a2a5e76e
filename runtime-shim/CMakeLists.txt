kcheck_library(cuda cuda ${CMAKE_DL_LIBS})
set_target_properties(kcheck_cuda PROPERTIES POSITION_INDEPENDENT_CODE ON)

kcheck_library(instrument instrument kcheck_frontend kcheck_effects)
kcheck_library(replay . kcheck_instrument kcheck_cuda)
file(GLOB replay_targets CONFIGURE_DEPENDS cpu/*.cpp gpu/*.cpp)
target_sources(kcheck_replay PRIVATE ${replay_targets})
