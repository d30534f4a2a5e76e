kcheck_library(replay . kcheck_frontend kcheck_effects)
