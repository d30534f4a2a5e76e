kcheck_library(frontend . kcheck_launch)
