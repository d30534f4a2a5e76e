kcheck_library(term . kcheck_support)
