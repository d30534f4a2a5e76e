kcheck_library(checks . kcheck_model)
