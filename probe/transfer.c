#include "probe/transfer.h"

#include "model/health.h"
#include "probe/ranks.h"

#include <string.h>
#include <time.h>

enum { TAG_PING = 1, TAG_EXCHANGE, FEWEST_PINGS = 5, KEPT_PINGS = 1024 };

double transfer_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The message is the result: zeros until the last. */
static void round_trip(MPI_Comm comm, int peer, struct transfer_latency message)
{
    PMPI_Send(&message, sizeof message, MPI_BYTE, peer, TAG_PING, comm);
    PMPI_Recv(&message, sizeof message, MPI_BYTE, peer, TAG_PING, comm, MPI_STATUS_IGNORE);
}

static struct transfer_latency echo(MPI_Comm comm, int peer)
{
    struct transfer_latency message;
    do {
        PMPI_Recv(&message, sizeof message, MPI_BYTE, peer, TAG_PING, comm, MPI_STATUS_IGNORE);
        PMPI_Send(&message, sizeof message, MPI_BYTE, peer, TAG_PING, comm);
    } while (message.mean_seconds == 0);
    return message;
}

struct transfer_latency transfer_ping(MPI_Comm comm, int peer, double seconds)
{
    if (peer < ranks_own(comm))
        return echo(comm, peer);
    struct transfer_latency result = {0};
    round_trip(comm, peer, result); /* may have to make the connection */

    double samples[KEPT_PINGS];
    size_t count = 0;
    const double start = transfer_clock();
    double now = start;
    while (count < FEWEST_PINGS || now - start <= seconds) {
        const double before = now;
        round_trip(comm, peer, result);
        now = transfer_clock();
        samples[count++ % KEPT_PINGS] = (now - before) / 2;
    }
    result.median_seconds = health_median(samples, count < KEPT_PINGS ? count : KEPT_PINGS);
    result.mean_seconds = (now - start) / 2 / (double)count;
    round_trip(comm, peer, result);
    return result;
}

double transfer_exchange(MPI_Comm comm, int peer, char *buffer, size_t chunk_bytes, double seconds)
{
    char *const sent = buffer, *const received = buffer + chunk_bytes;
    const double start = transfer_clock();
    double elapsed = 0;
    size_t chunks = 0;
    do { /* a chunk's first byte says whether it is the last */
        sent[0] = (char)(elapsed >= seconds);
        PMPI_Sendrecv(sent, (int)chunk_bytes, MPI_BYTE, peer, TAG_EXCHANGE, received, (int)chunk_bytes,
                      MPI_BYTE, peer, TAG_EXCHANGE, comm, MPI_STATUS_IGNORE);
        elapsed = transfer_clock() - start;
        chunks++;
    } while (!sent[0] && !received[0]);
    return (double)(chunks * chunk_bytes) / elapsed;
}

char *transfer_allocate(size_t chunk_bytes)
{
    return memset(ranks_allocate(2, chunk_bytes), 1, 2 * chunk_bytes);
}
