#include "runtime/serve.h"

int serve_host(struct communicator *state, const struct arguments *arguments)
{
    return serve(state, arguments, true);
}

int serve_mismatch(const struct communicator *state, enum collective collective, size_t input_bytes,
                   size_t output_bytes)
{
    const int status = input_bytes > output_bytes ? MPI_ERR_TRUNCATE : MPI_ERR_ARG;
    error_print("rank %d: %s sends itself %zu bytes but receives %zu; MPI requires them to be equal",
                state->rank, collective_name(collective), input_bytes, output_bytes);
    mpi.Comm_call_errhandler(state->handle, status);
    return status;
}
