kcheck_library(model . kcheck_frontend kcheck_effects kcheck_term)
