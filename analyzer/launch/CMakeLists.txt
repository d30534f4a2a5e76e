kcheck_library(launch . kcheck_support)
