#include "runtime/staging.h"

#include "gpu/landmarks.h"
#include "gpu/mirror.h"
#include "mpi/neighbours.h"

#include <stdlib.h>

/* What this rank reads or writes of one of the call's buffers. */
struct use {
    struct side side;
    enum buffer_form form; /* BUFFER_NONE if nothing */
    bool large, has_wide_displacements;
    int first_block, block_end;
};

/* An in-place call has its input in the receive buffer. */
struct uses {
    struct use input, output;
    bool in_place;
};

static struct use make_use(const struct arguments *a, struct side side, enum buffer_form form, int blocks)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    if (!traits->lists_types)
        side.types = NULL;
    return (struct use){side, blocks ? form : BUFFER_NONE, a->large,
                        a->large || (traits->lists_types && traits->among_neighbours),
                        .block_end = form == BUFFER_NONE || !blocks ? 0
                                     : form == BUFFER_ONE           ? 1
                                                                    : blocks};
}

static bool is_valid(const struct use *use, bool lists_types, bool needs_displacements)
{
    struct side side = use->side;
    if (lists_types)
        side.type = side.types ? mpi.BYTE : mpi.DATATYPE_NULL;
    return use->form == BUFFER_NONE ||
           side_is_plausible(&side, use->form, use->large, use->block_end, needs_displacements);
}

/* Returns false for invalid arguments. */
static bool find_uses(const struct communicator *state, const struct arguments *a, struct uses *uses)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    const int rank = state->rank;
    bool reads = arguments_have_input(a, rank), writes = arguments_have_output(a, rank);
    struct degrees blocks = {state->ranks, state->ranks};
    if (state->inter && collective_is_rooted(a->collective)) {
        reads =
            a->root == MPI_ROOT ? traits->input_at_root_only : a->root >= 0 && traits->output_at_root_only;
        writes =
            a->root == MPI_ROOT ? traits->output_at_root_only : a->root >= 0 && traits->input_at_root_only;
    } else if (arguments_receive_in_place(a, rank) || (a->collective == COLLECTIVE_BCAST && reads)) {
        writes = false;
    }
    if (state->inter && !traits->reduces) {
        mpi.Comm_remote_size(a->communicator, &blocks.in);
        blocks.out = blocks.in;
    }
    if (traits->among_neighbours && !neighbours_count(a->communicator, &blocks))
        return false;
    uses->in_place = !state->inter && arguments_send_in_place(a, rank);
    uses->input = make_use(a, a->send, reads ? traits->input : BUFFER_NONE, blocks.out);
    uses->output = make_use(a, a->receive, writes ? traits->output : BUFFER_NONE, blocks.in);
    if (uses->in_place && traits->reduces)
        uses->input.side.address = a->receive.address;
    else if (uses->in_place)
        uses->input = uses->output;
    if (!is_valid(&uses->input, traits->lists_types, !traits->reduces) ||
        !is_valid(&uses->output, traits->lists_types, true))
        return false;
    if (uses->in_place && traits->input == BUFFER_ONE && !traits->reduces) {
        uses->input.first_block = rank;
        uses->input.block_end = rank + 1;
    }
    if (a->collective == COLLECTIVE_REDUCE_SCATTER)
        uses->output.side.count = side_count(&a->send, a->large, rank);
    return true;
}

static int64_t block_count(const struct use *use, int block)
{
    return use->form == BUFFER_VARYING ? side_count(&use->side, use->large, block) : use->side.count;
}

/* In elements, or in bytes on a side that lists its types. `following` is where the block before it ended. */
static int64_t block_start(const struct use *use, int block, int64_t following)
{
    if (use->form != BUFFER_VARYING)
        return block * (int64_t)use->side.count;
    return use->side.displacements ? side_displacement(&use->side, use->has_wide_displacements, block)
                                   : following;
}

static struct typemap map_use(const struct use *use)
{
    struct typemap whole = {0}, element = {0};
    MPI_Datatype mapped = mpi.DATATYPE_NULL;
    int64_t end = 0;
    for (int block = use->first_block; block < use->block_end; block++) {
        const int64_t start = block_start(use, block, end), count = block_count(use, block);
        end = start + count;
        if (!count)
            continue;
        MPI_Datatype type = use->side.types ? use->side.types[block] : use->side.type;
        if (type != mapped) {
            typemap_free(&element);
            element = typemap_of_type(mapped = type);
        }
        typemap_repeat(&whole, &element, use->side.types ? start : start * element.extent, count);
    }
    typemap_free(&element);
    return whole;
}

/* From MPI_BOTTOM, every number in a type is an address. */
static void look_at_each_run(struct gpu_sighting *sighting, const struct use *use)
{
    struct typemap typemap = map_use(use);
    sighting->on_device |= typemap.failed;
    for (size_t index = 0; index < typemap.count && !sighting->on_device; index++)
        gpu_look_at(sighting, mirror_address(MPI_BOTTOM, typemap.runs[index].offset));
    typemap_free(&typemap);
}

/* Looks at the first element, and wherever a displacement jumps, since that may lead to another allocation.
 */
static struct gpu_sighting look_at(const struct use *use)
{
    struct gpu_sighting sighting = {0};
    int64_t end = INT64_MIN;
    for (int block = use->first_block; block < use->block_end && !sighting.on_device; block++) {
        if (block_count(use, block) == 0)
            continue;
        const bool lists_types = use->side.types != NULL;
        MPI_Datatype type = lists_types ? use->side.types[block] : use->side.type;
        const struct datatype *predefined = datatype_find_predefined(type);
        if (type == mpi.DATATYPE_NULL)
            break;
        if (!predefined && use->side.address == MPI_BOTTOM) {
            look_at_each_run(&sighting, use);
            break;
        }
        const int64_t start = block_start(use, block, 0), index = lists_types ? 0 : start;
        const char *base = mirror_address(use->side.address, lists_types ? start : 0);
        if (start != end && predefined)
            gpu_look_at(&sighting, mirror_address(base, index * predefined->extent));
        else if (start != end)
            landmarks_look_at(&sighting, base, index, type);
        if (use->form != BUFFER_VARYING || !use->side.displacements)
            break;
        end = lists_types ? INT64_MIN : start + block_count(use, block);
    }
    return sighting;
}

enum gpu_memory staging_survey(const struct communicator *state, const struct arguments *arguments)
{
    struct uses uses;
    if (!find_uses(state, arguments, &uses))
        return GPU_MEMORY_HOST;
    const struct gpu_sighting input = look_at(&uses.input),
                              output = input.on_device ? input : look_at(&uses.output);
    return output.on_device                  ? GPU_MEMORY_DEVICE
           : input.managed || output.managed ? GPU_MEMORY_MANAGED
                                             : GPU_MEMORY_HOST;
}

struct staging {
    enum collective collective;
    int rank;
    bool in_place;
    bool keeps_output; /* the call may leave part of it as it was */
    const void *managed[2];
    struct typemap read, written;
    struct mirror send, receive;
};

static _Noreturn void stop(enum collective collective, int rank, const char *cause)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int length;
    mpi.Get_processor_name(host, &length);
    error_print("rank %d on %s: %s: %s. Other ranks may be waiting for this one, so the job ends.", rank,
                host, collective_name(collective), cause);
    mpi_api_abort();
}

static void require(const struct staging *staging, bool succeeded, const struct error *error)
{
    if (!succeeded)
        stop(staging->collective, staging->rank, error->message);
}

static bool open_mirrors(struct staging *staging, const struct uses *uses, struct arguments *host,
                         struct error *error)
{
    const struct gpu_sighting input = look_at(&uses->input), output = look_at(&uses->output);
    const bool mirrors_output = output.on_device || (uses->in_place && input.on_device);
    staging->managed[0] = input.on_device ? NULL : input.managed;
    staging->managed[1] = mirrors_output ? NULL : output.managed;
    if (input.on_device || (uses->in_place && mirrors_output))
        staging->read = map_use(&uses->input);
    if (mirrors_output) {
        staging->written = map_use(&uses->output);
        const bool input_is_larger = uses->in_place && collective_traits[host->collective].reduces;
        if (!mirror_open(&staging->receive, host->receive.address,
                         input_is_larger ? &staging->read : &staging->written, MIRROR_SPREAD, error))
            return false;
        host->receive.address = staging->receive.host;
    }
    if (input.on_device && !uses->in_place) {
        if (!mirror_open(&staging->send, host->send.address, &staging->read, MIRROR_SPREAD, error))
            return false;
        host->send.address = staging->send.host;
    }
    if (host->collective == COLLECTIVE_BCAST && (input.on_device || mirrors_output))
        host->send.address = host->receive.address =
            input.on_device ? staging->send.host : staging->receive.host;
    return !(staging->read.failed || staging->written.failed) ||
           error_set(error, "no memory to take the datatype apart");
}

struct staging *staging_open(const struct communicator *state, struct arguments *host)
{
    struct staging *staging = malloc(sizeof *staging);
    struct uses uses = {0};
    struct error error;
    if (!staging)
        stop(arguments_ruling(host), state->rank, "out of memory");
    find_uses(state, host, &uses);
    *staging = (struct staging){arguments_ruling(host), state->rank, uses.in_place,
                                .keeps_output = collective_traits[host->collective].among_neighbours};
    require(staging, open_mirrors(staging, &uses, host, &error), &error);
    return staging;
}

void staging_load(struct staging *staging)
{
    struct mirror *source = staging->in_place ? &staging->receive : &staging->send;
    struct error error;
    if (staging->read.count > 0)
        mirror_load(source, &staging->read);
    if (staging->keeps_output && staging->written.count > 0) {
        mirror_load(&staging->receive, &staging->written);
        require(staging, gpu_queue_finish(staging->receive.queue, &error), &error);
    }
    require(staging,
            gpu_queue_finish(source->queue, &error) &&
                gpu_await_default_stream(staging->managed[0], &error) &&
                gpu_await_default_stream(staging->managed[1], &error),
            &error);
}

void staging_store(struct staging *staging)
{
    struct error error;
    mirror_store(&staging->receive, &staging->written);
    require(staging, gpu_queue_finish(staging->receive.queue, &error), &error);
}

void staging_close(struct staging *staging)
{
    if (!staging)
        return;
    struct error error;
    require(staging, mirror_close(&staging->send, &error) && mirror_close(&staging->receive, &error), &error);
    typemap_free(&staging->read);
    typemap_free(&staging->written);
    free(staging);
}
