kcheck_library(replay ".;instrument;cpu;gpu" kcheck_frontend kcheck_effects kcheck_cuda)
