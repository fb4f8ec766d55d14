# collective nodes ppn bytes calls seconds
allreduce 1 2 8 100 0.000459632
bcast 1 2 4096 100 0.000039831
