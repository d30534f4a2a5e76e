kcheck_library(instrument instrument kcheck_frontend kcheck_effects)
kcheck_library(replay . kcheck_instrument)
file(GLOB replay_targets CONFIGURE_DEPENDS cpu/*.cpp gpu/*.cpp)
target_sources(kcheck_replay PRIVATE ${replay_targets})
