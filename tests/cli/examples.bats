#!/usr/bin/env bats
# The example programs.
load common

@test "the FFT example checks its own round trips, with its alltoall served" {
    run -0 launch_preloaded 4 TUTTI_STATS=1 TUTTI_FORCE=alltoall:shm_chunked "$BUILD/examples/fft" 16 3
    [[ $output == *"3 round trips of 16^3 points on 4 ranks"* && $output == *"tutti: alltoall shm_chunked 7"* ]]
}

@test "the FFT example refuses a cube that the ranks cannot share" {
    run -2 launch 1 "$BUILD/examples/fft" 0
    [[ $output == *usage:* ]]
}
