/* What a worker exports. It is a library with every subcommand, built for one ABI. */
#pragma once

/* Like main. An MPI of that ABI is in the global scope, and `launcher` starts its jobs. */
__attribute__((visibility("default"))) int tutti_worker_main(int argc, char **argv, const char *launcher);
