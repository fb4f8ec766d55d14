#include "probe/transfer.h"

#include "base/clock.h"
#include "base/median.h"
#include "job/ranks.h"

#include <string.h>

enum { TAG_PING = 1, TAG_FIRST_LANE, FEWEST_PINGS = 5, KEPT_PINGS = 1024 };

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
    const double start = clock_seconds();
    double now = start;
    while (count < FEWEST_PINGS || now - start <= seconds) {
        const double before = now;
        round_trip(comm, peer, result);
        now = clock_seconds();
        samples[count++ % KEPT_PINGS] = (now - before) / 2;
    }
    result.median_seconds = median_above_zero(samples, count < KEPT_PINGS ? count : KEPT_PINGS);
    result.mean_seconds = (now - start) / 2 / (double)count;
    round_trip(comm, peer, result);
    return result;
}

/* One of the streams that run side by side, so that the link stays full during a chunk's handshake. */
struct lane {
    char *sent, *received; /* a chunk's first byte says whether it is the lane's last */
    MPI_Request requests[2];
    bool ended;
};

static void start_chunk(MPI_Comm comm, int peer, int tag, int chunk_bytes, bool last, struct lane *lane)
{
    lane->sent[0] = (char)last;
    PMPI_Irecv(lane->received, chunk_bytes, MPI_BYTE, peer, tag, comm, &lane->requests[0]);
    PMPI_Isend(lane->sent, chunk_bytes, MPI_BYTE, peer, tag, comm, &lane->requests[1]);
}

double transfer_exchange(MPI_Comm comm, int peer, char *buffer, size_t chunk_bytes, double seconds)
{
    struct lane lanes[TRANSFER_LANES];
    const double start = clock_seconds();
    for (int index = 0; index < TRANSFER_LANES; index++) {
        char *const own = buffer + 2 * chunk_bytes * index;
        lanes[index] = (struct lane){.sent = own, .received = own + chunk_bytes};
        start_chunk(comm, peer, TAG_FIRST_LANE + index, (int)chunk_bytes, seconds == 0, &lanes[index]);
    }
    double elapsed = 0, chunks = 0;
    for (int index = 0, open = TRANSFER_LANES; open > 0; index = (index + 1) % TRANSFER_LANES) {
        struct lane *lane = &lanes[index];
        if (lane->ended)
            continue;
        MPI_Status statuses[2];
        PMPI_Waitall(2, lane->requests, statuses);
        elapsed = clock_seconds() - start;
        chunks++;
        lane->ended = lane->sent[0] || lane->received[0];
        open -= lane->ended;
        if (!lane->ended)
            start_chunk(comm, peer, TAG_FIRST_LANE + index, (int)chunk_bytes, elapsed >= seconds, lane);
    }
    return chunks * (double)chunk_bytes / elapsed;
}

char *transfer_allocate(size_t chunk_bytes)
{
    return memset(ranks_allocate(2 * TRANSFER_LANES, chunk_bytes), 1, 2 * chunk_bytes * TRANSFER_LANES);
}
