#include "runtime/context.h"
#include "algos/registry.h"

#include "engine/census.h"
#include "engine/group.h"
#include "engine/vote.h"
#include "gpu/module.h"
#include "runtime/conditions.h"
#include "runtime/environment.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

/* Takes the private communicator over. */
static struct context *build(MPI_Comm private, const struct policy *policy,
                             const struct world_options *options, bool has_gpu)
{
    const struct gpus gpus = conditions_agree_on_gpus(private, has_gpu);
    struct context *context = malloc(sizeof *context);
    if (!vote_all(private, context != NULL) || !context) {
        mpi.Comm_free(&private);
        free(context);
        return NULL;
    }
    *context =
        (struct context){world_create(private, options), policy, .has_gpu = has_gpu, gpus, .references = 1};
    if (context->world)
        return context;
    free(context);
    return NULL;
}

static bool has_native_phase(const struct algorithm *algorithm)
{
    return algorithm && algorithm->traits & TRAIT_NATIVE_PHASE;
}

static bool names_native_phase(enum collective collective, const struct table_entries *entries)
{
    bool names = false;
    for (size_t index = 0; index < entries->count; index++)
        for (size_t rule = 0; rule < entries->items[index].rule_count; rule++)
            names |= has_native_phase(
                registry_find(collective, entries->items[index].rules[rule].choice.algorithm));
    return names;
}

static bool wants_leaders(const struct table *table)
{
    bool wants = false;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        wants |= has_native_phase(environment.forced[collective].algorithm);
        for (enum section kind = 0; kind < SECTION_COUNT; kind++)
            wants |= names_native_phase(collective, &table->entries[kind][collective]);
    }
    return wants;
}

struct context *context_create(MPI_Comm communicator, bool threaded, enum fallback *reason)
{
    *reason = FALLBACK_NO_RESOURCES;
    MPI_Comm private = census_take(communicator, environment.patience_seconds);
    if (private == mpi.COMM_NULL)
        return NULL;
    const struct conditions conditions = conditions_agree(private);
    if (conditions.obstacle != FALLBACK_NONE) {
        *reason = conditions.obstacle;
        mpi.Comm_free(&private);
        return NULL;
    }
    const struct policy *policy = policy_agree(private);
    const bool serves = policy->text || environment.any_forced || environment.reproducible;
    if (policy->disagreed || (!serves && !environment.profile_path)) {
        *reason = policy->without_rule;
        mpi.Comm_free(&private);
        return NULL;
    }
    const size_t cap_bytes =
        policy->table.memory_bytes ? policy->table.memory_bytes : TABLE_DEFAULT_MEMORY_BYTES;
    struct context *context = build(
        private, policy,
        &(struct world_options){cap_bytes, policy->fabric, serves, threaded, environment.follows_cabling,
                                environment.patience_seconds, wants_leaders(&policy->table)},
        gpu_module != NULL);
    if (context)
        context->has_tool = conditions.has_tool;
    return context;
}

struct context *context_create_with(MPI_Comm communicator, const struct policy *policy,
                                    const struct world_options *options, bool has_gpu)
{
    MPI_Comm private = census_take(communicator, 0);
    return private == mpi.COMM_NULL ? NULL : build(private, policy, options, has_gpu);
}

static void destroy(struct context *context)
{
    for (struct rule_set *set = context->rule_sets, *next; set; set = next) {
        next = set->next;
        free(set->rules);
        free(set);
    }
    group_free_idle(context->world);
    world_destroy(context->world);
    free(context);
}

/* Those without references whose messages have yet to arrive. */
static struct context *lingering;
static pthread_mutex_t lingering_lock = PTHREAD_MUTEX_INITIALIZER;

/* `added` may be NULL. Returns whether `awaited` still lingers, or any if that is NULL. */
static bool reap(struct context *added, const struct context *awaited)
{
    bool lingers = false;
    pthread_mutex_lock(&lingering_lock);
    if (added) {
        added->next = lingering;
        lingering = added;
    }
    for (struct context **link = &lingering, *context; (context = *link);)
        if (world_is_sending(context->world)) {
            lingers |= !awaited || context == awaited;
            link = &context->next;
        } else {
            *link = context->next;
            destroy(context);
        }
    pthread_mutex_unlock(&lingering_lock);
    return lingers;
}

void context_release(struct context *context)
{
    if (--context->references == 0)
        reap(context, NULL);
}

void context_await_end(const struct context *context)
{
    while (reap(NULL, context))
        sched_yield();
}

/* Two threads may add the same set, which is harmless. */
const struct rules *context_rules(struct context *context, const struct group *group, unsigned meets)
{
    for (const struct rule_set *set = context->rule_sets; set; set = set->next)
        if (shape_equals(set->shape, group->shape) && set->meets == meets &&
            set->is_spread == group->is_spread)
            return set->rules;
    const struct policy *policy = context->policy;
    struct rules *rules = rules_create(
        &(struct situation){&policy->table, environment.forced, policy->without_rule, group->shape, meets,
                            environment.reproducible, group->is_spread, .gpus = context->gpus});
    struct rule_set *set = malloc(sizeof *set);
    if (!rules || !set) {
        free(rules);
        free(set);
        return NULL;
    }
    *set = (struct rule_set){group->shape, meets, group->is_spread, rules, context->rule_sets};
    while (!atomic_compare_exchange_weak(&context->rule_sets, &set->next, set))
        continue;
    return rules;
}
