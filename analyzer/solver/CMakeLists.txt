kcheck_library(solver . kcheck_term)
