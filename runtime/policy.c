#include "runtime/policy.h"
#include "algos/registry.h"
#include "base/file.h"
#include "base/hash.h"
#include "engine/node_memory.h"
#include "engine/vote.h"
#include "fabric/image.h"
#include "runtime/environment.h"
#include "table/folder.h"
#include "table/identity.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FABRIC_LIMIT_BYTES = 1 << 30 };

static const struct policy no_table = {.without_rule = FALLBACK_NO_TABLE, .digest = 1};
static const struct policy no_memory = {.without_rule = FALLBACK_NO_RESOURCES};
static const struct policy disagreement = {.without_rule = FALLBACK_SETTINGS_DIFFER, .disagreed = true};

/* The table that this process loaded or was sent last. */
static const struct policy *_Atomic known;

static void discard(struct policy *policy)
{
    if (!policy)
        return;
    table_free(&policy->table);
    fabric_free(policy->fabric);
    if (policy->fabric_image)
        munmap(policy->fabric_image, policy->fabric_bytes);
    free(policy->text);
    free(policy);
}

static struct policy *allocate(size_t table_bytes)
{
    struct policy *policy = malloc(sizeof *policy);
    char *text = calloc(table_bytes + 1, 1);
    if (policy && text) {
        *policy = (struct policy){.without_rule = FALLBACK_NO_RULE, .text = text, .table_bytes = table_bytes};
        return policy;
    }
    free(policy);
    free(text);
    return NULL;
}

static bool check_entry(enum section kind, enum collective collective, const struct table_entry *entry,
                        struct error *error)
{
    struct method method;
    for (const struct table_rule *rule = entry->rules; rule < entry->rules + entry->rule_count; rule++)
        if (!method_resolve_for(kind, collective, &rule->choice, &method, error))
            return error_prefix(error, "%d", rule->line);
    return true;
}

static void warn_of_invalid_rule(const struct table *table, const char *path)
{
    struct error error;
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            for (size_t index = 0; index < table->entries[kind][collective].count; index++)
                if (!check_entry(kind, collective, &table->entries[kind][collective].items[index], &error)) {
                    error_print("%s:%s. Such rules %s.", path, error.message,
                                kind != SECTION_DEVICE ? "go native" : "get the default for GPU buffers");
                    return;
                }
}

/* A topology only adds speed, so the table is used without one that cannot be read. */
static struct fabric *read_fabric(const char *table_path, const char *name, char **text, size_t *bytes)
{
    struct fabric *fabric = NULL;
    struct error error = {"out of memory"};
    char *path = file_beside(table_path, name);
    if (!path || !file_read(path, FABRIC_LIMIT_BYTES, text, bytes, &error) ||
        !fabric_parse(*text, *bytes, path, &fabric, &error)) {
        error_print("%s. The table is used without its topology.", error.message);
        *bytes = 0;
    }
    free(path);
    return fabric;
}

static struct policy *read_policy(const char *path, const struct table_cluster *here, struct error *error)
{
    struct table table = {0};
    struct fabric *fabric = NULL;
    struct policy *policy = NULL;
    char *texts[2] = {NULL, NULL};
    size_t bytes[2] = {0, 0};
    if (table_read_text(path, &texts[0], &bytes[0], error) &&
        table_parse(texts[0], bytes[0], path, &table, error)) {
        if (!identity_matches(&table.cluster, here, error))
            error_print("%s: %s. It is used, but may be slow here: run 'tutti verify'.", path,
                        error->message);
        warn_of_invalid_rule(&table, path);
        fabric = table.topology ? read_fabric(path, table.topology, &texts[1], &bytes[1]) : NULL;
        policy = allocate(bytes[0]);
        error_format(error, "%s: out of memory", path);
    }
    if (policy) {
        policy->table = table;
        policy->fabric = fabric;
        memcpy(policy->text, texts[0], bytes[0]);
        policy->digest =
            hash_add_bytes(hash_add_bytes(0, texts[0], bytes[0]), fabric ? texts[1] : "", bytes[1]);
    } else {
        table_free(&table);
        fabric_free(fabric);
    }
    free(texts[0]);
    free(texts[1]);
    return policy;
}

static const struct policy *load(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    mpi.Get_library_version(version, &length);
    pthread_mutex_lock(&lock);
    if (!known) {
        struct table_cluster here;
        struct error error;
        identity_describe(version, &here);
        char *path = folder_find_table(environment.table_path, &here, &error);
        if (path && *error.message)
            error_print("%s.", error.message);
        const struct policy *policy = path ? read_policy(path, &here, &error) : NULL;
        if (!policy)
            error_print("%s. The job runs on the MPI's own collectives.", error.message);
        known = policy ? policy : &no_table;
        free(path);
    }
    pthread_mutex_unlock(&lock);
    return known;
}

const struct policy *policy_local(void)
{
    const struct policy *policy = environment.table_path ? known : &no_table;
    return policy ? policy : load();
}

static bool parse_received(struct policy *policy)
{
    struct error error;
    return table_parse(policy->text, policy->table_bytes, "", &policy->table, &error) &&
           (!policy->fabric_image || (policy->fabric = fabric_image_open(policy->fabric_image)));
}

static const struct policy *remember(const struct policy *policy)
{
    known = policy;
    return policy;
}

/* Gives every rank the table that rank 0 has. */
static const struct policy *distribute(MPI_Comm communicator, int rank)
{
    const struct policy *own = rank == 0 ? load() : known;
    size_t image_bytes = 0;
    char *image = rank == 0 && own && own->fabric ? fabric_image_create(own->fabric, &image_bytes) : NULL;
    uint64_t head[3] = {own ? own->digest : 0, own ? own->table_bytes : 0, image_bytes};
    mpi.Bcast(head, sizeof head, mpi.BYTE, 0, communicator);
    if (head[0] == no_table.digest) {
        free(image);
        return remember(&no_table);
    }
    struct policy *received = allocate(head[1]);
    bool succeeded =
        vote_all(communicator, received && (image || rank != 0 || !own || !own->fabric)) && received;
    const bool is_new = !own || own->digest != head[0];
    if (succeeded) {
        mpi.Bcast(rank == 0 && own ? own->text : received->text, (int)received->table_bytes, mpi.BYTE, 0,
                  communicator);
        received->digest = head[0];
        received->fabric_bytes = head[2];
        succeeded =
            (!head[2] || (received->fabric_image = node_memory_broadcast(communicator, image, head[2]))) &&
            vote_all(communicator, !is_new || parse_received(received));
    }
    free(image);
    if (succeeded && is_new)
        return remember(received);
    discard(received);
    return succeeded ? own : &no_memory;
}

/* Every rank notes that the warning was given, so that it does not come again from a later communicator. */
static void warn_once(atomic_flag *given, int rank, const char *message)
{
    if (!atomic_flag_test_and_set(given) && rank == 0 && *message)
        error_print("%s", message);
}

/* Reduced with MPI_MAX, this gives the greatest of the ranks' values, and the complement of the least. */
struct range_vote {
    int64_t greatest, least_complemented;
};

static struct range_vote vote_for(uint64_t value)
{
    return (struct range_vote){(int64_t)value, ~(int64_t)value};
}

static bool is_unanimous(struct range_vote vote)
{
    const int64_t least = ~vote.least_complemented;
    return least == vote.greatest;
}

const struct policy *policy_agree(MPI_Comm communicator)
{
    int rank;
    mpi.Comm_rank(communicator, &rank);
    static atomic_flag complained = ATOMIC_FLAG_INIT, disagreed = ATOMIC_FLAG_INIT;
    const struct policy *own = environment.table_path ? known : &no_table;
    struct {
        struct range_vote settings, table;
    } votes = {vote_for(environment.digest), vote_for(own ? own->digest : 0)};
    mpi.Allreduce(MPI_IN_PLACE, &votes, sizeof votes / sizeof(int64_t), mpi.INT64_T, mpi.MAX, communicator);
    warn_once(&complained, rank, environment.complaint.message);
    if (!is_unanimous(votes.settings)) {
        warn_once(
            &disagreed, rank,
            "the ranks differ in a TUTTI_ variable, in a variable for the MPI's own reproducibility, or in "
            "Tutti's version, so the job runs on the MPI's own collectives. Give every rank the same.");
        return &disagreement;
    }
    return own && is_unanimous(votes.table) ? own : distribute(communicator, rank);
}
