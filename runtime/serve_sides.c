#include "runtime/serve_sides.h"

#include "algos/shm/channel.h"
#include "mpi/neighbours.h"
#include "runtime/request.h"
#include "runtime/serve.h"

static _Noreturn void stop_for_memory(const struct communicator *state)
{
    world_stop(state->context->world, "a rank is out of memory for a collective's state");
}

/* Returns NULL if the call is among neighbours, and the communicator has none. */
static struct mailbox *open_mailbox(const struct communicator *state, struct shm *channel,
                                    const struct arguments *a)
{
    struct mailbox *mailbox = mailbox_of(channel);
    if (!mailbox)
        stop_for_memory(state);
    if (!collective_traits[a->collective].among_neighbours || mailbox->neighbours)
        return mailbox;
    if (!neighbours_count(a->communicator, &(struct degrees){0}))
        return NULL;
    if (!(mailbox->neighbours = neighbours_create(a->communicator)))
        stop_for_memory(state);
    return mailbox;
}

/* Returns the rule for a post, or NULL with the reason. Call sides_close in either case. */
static const struct rule *prepare(struct communicator *state, const struct arguments *a, struct sides *sides,
                                  struct scratch *lists, enum fallback *fallback)
{
    const struct post_call *call = &sides->call;
    const struct mailbox *mailbox = open_mailbox(state, state->team.shm, a);
    if (!mailbox) {
        sides->call = (struct post_call){0};
        *fallback = FALLBACK_INVALID;
        return NULL;
    }
    *fallback =
        sides_open(sides, state, a,
                   collective_traits[a->collective].among_neighbours ? mailbox->neighbours : NULL, lists);
    if (*fallback != FALLBACK_NONE)
        return NULL;
    const struct rule *rule =
        rules_find(state->rules, call->collective,
                   call->reduction ? call->reduction->operands : OPERANDS_EXACT, call->bytes);
    *fallback =
        rule->native ? rule->fallback : post_obstacle(mailbox, &state->context->world->network.posts, call);
    return rule->native || *fallback != FALLBACK_NONE ? NULL : rule;
}

static void count_native(const struct communicator *state, const struct arguments *a, enum fallback fallback)
{
    if (state->counting)
        statistics_count(registry_native(arguments_ruling(a)), fallback);
}

static int go_native(const struct communicator *state, const struct arguments *a, enum fallback fallback)
{
    count_native(state, a, fallback);
    return arguments_pass_on(a);
}

static int serve_nonblocking(struct communicator *state, const struct arguments *a)
{
    enum fallback fallback;
    struct request *request = request_create(state, false);
    if (!(request->rule = prepare(state, a, &request->sides, &request->lists, &fallback))) {
        request_free(request);
        return go_native(state, a, fallback);
    }
    request_hold(request);
    *a->request = request->handle;
    return request_start(request);
}

/* It waits for one member to make the same call, as MPI allows. Returns NULL on all ranks if there is no
 * room. */
static struct shm *open_own_channel(struct communicator *state, const struct arguments *a,
                                    const struct post_call *call)
{
    const struct world *world = state->context->world;
    struct shm *channel = channel_open(world->arena, hash_add(state->team.id, 1) + state->persistent_calls++,
                                       &state->team.group->on_node);
    if (!channel)
        stop_for_memory(state);
    if (channel_join(channel) &&
        post_obstacle(open_mailbox(state, channel, a), &world->network.posts, call) == FALLBACK_NONE)
        return channel;
    channel_close(channel);
    return NULL;
}

static int serve_persistent(struct communicator *state, const struct arguments *a)
{
    const int status = arguments_pass_on(a);
    if (status != MPI_SUCCESS)
        return status;
    enum fallback fallback;
    struct request *request = request_create(state, true);
    const struct rule *rule = prepare(state, a, &request->sides, &request->lists, &fallback);
    struct shm *channel = rule ? open_own_channel(state, a, &request->sides.call) : NULL;
    if (!channel) {
        request_free(request);
        count_native(state, a, rule ? FALLBACK_NO_SHARED_MEMORY : fallback);
        return MPI_SUCCESS;
    }
    request->rule = rule;
    request_hold(request);
    request_adopt(request, *a->request, channel);
    return MPI_SUCCESS;
}

static int serve_neighbours(struct communicator *state, const struct arguments *a)
{
    enum fallback fallback;
    struct sides sides;
    struct post post;
    const struct rule *rule = prepare(state, a, &sides, &workspace_get()->blocks, &fallback);
    if (rule) {
        post_start(&post, &sides.call, &rule->method, state->team.shm->mailbox,
                   &state->context->world->network.posts);
        post_wait(&post);
        serve_count(state, rule);
    }
    sides_close(&sides);
    if (!rule)
        return go_native(state, a, fallback);
    return post.truncated ? communicator_raise(state, a->collective, MPI_ERR_TRUNCATE) : MPI_SUCCESS;
}

static int run_as_alltoallv(struct communicator *state, const struct rule *rule,
                            const struct post_call *sides)
{
    const bool has_views = view_is_virtual(sides->input.base) || view_is_virtual(sides->output.base);
    const size_t sent_bytes = sides->input.blocks[state->rank].bytes,
                 room_bytes = sides->output.blocks[state->rank].bytes;
    const struct call call = {sides->input.base,
                              sides->output.base,
                              room_bytes,
                              .input_blocks = sides->input.blocks,
                              .output_blocks = sides->output.blocks,
                              .views = has_views ? &sides->views : NULL};
    const int status = team_run(&state->team, &rule->method, &call, signature_of(sides->collective, 0, 0, 0));
    return status == MPI_SUCCESS && sent_bytes > room_bytes ? MPI_ERR_TRUNCATE : status;
}

static int serve_alltoallw(struct communicator *state, const struct arguments *a, const struct rule *rule)
{
    struct sides sides;
    const enum fallback fallback = sides_open(&sides, state, a, NULL, &workspace_get()->blocks);
    const int status = fallback == FALLBACK_NONE ? run_as_alltoallv(state, rule, &sides.call) : MPI_SUCCESS;
    sides_close(&sides);
    if (fallback != FALLBACK_NONE)
        return go_native(state, a, fallback);
    serve_count(state, rule);
    return status == MPI_SUCCESS ? status : communicator_raise(state, a->collective, status);
}

int serve_sides(struct communicator *state, const struct arguments *a)
{
    const enum collective ruling = arguments_ruling(a);
    const struct rule *first = state->rules->of[OPERANDS_EXACT][ruling];
    if (state->rules->all_native[ruling])
        return go_native(state, a, first->fallback);
    if (serve_leaves_gpu_buffers(state, a))
        return go_native(state, a, FALLBACK_DEVICE_MEMORY);
    if (a->form == FORM_BLOCKING)
        return a->collective == COLLECTIVE_ALLTOALLW ? serve_alltoallw(state, a, first)
                                                     : serve_neighbours(state, a);
    if (!a->request)
        return go_native(state, a, FALLBACK_INVALID);
    return a->form == FORM_PERSISTENT ? serve_persistent(state, a) : serve_nonblocking(state, a);
}
