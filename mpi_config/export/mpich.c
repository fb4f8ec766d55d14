/* MPICH's selection trees. An object's keys are tests, tried in order, and the first that holds is followed
 * for good. So every branch that no rule covers ends in the collective's default subtree. MPICH does not
 * check an algorithm's restrictions on this path: the tree has to. */
#include "mpi_config/export/files.h"

#include <ctype.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define TREE_START "{\"collective="
#define INTRA "comm_type=intra"
#define OTHERWISE "comm_size=any"

enum { KEY_CAPACITY = 128 };

/* For the library's longest string that begins with `start` and holds `marker`; without one, for `start`
 * itself. */
struct search {
    const char *start, *marker, *found;
    size_t length;
};

static void search_segment(const char *start, const char *end, struct search *search)
{
    for (const char *text = start;
         (text = memmem(text, (size_t)(end - text), search->start, strlen(search->start)));) {
        const size_t length = strnlen(text, (size_t)(end - text));
        const bool matches = search->marker
                                 ? memmem(text, length, search->marker, strlen(search->marker)) != NULL
                                 : length == strlen(search->start);
        if (matches && length > search->length) {
            search->found = text;
            search->length = length;
        }
        text += length;
    }
}

static int search_library(struct dl_phdr_info *object, size_t size, void *search)
{
    (void)size;
    if (!strstr(object->dlpi_name, "libmpi"))
        return 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R) {
            const char *start = (const char *)(object->dlpi_addr + segment->p_vaddr);
            search_segment(start, start + segment->p_filesz, search);
        }
    return 0;
}

json_t *export_mpich_default_tree(enum mpich_layer layer)
{
    struct search search = {TREE_START,
                            .marker = layer == MPICH_GENERIC ? "algorithm=MPIR_" : "composition=MPIDI_"};
    dl_iterate_phdr(search_library, &search);
    return search.found ? json_loadb(search.found, search.length, 0, NULL) : NULL;
}

static struct native_variant variant_of(const struct export_rule *rule)
{
    return native_variant_at(&native_mpich, rule->collective, rule->variant);
}

static const char *algorithm_key(const struct native_algorithm *algorithm, char key[KEY_CAPACITY])
{
    const char *collective = collective_name(algorithm->collective);
    snprintf(key, KEY_CAPACITY, "algorithm=MPIR_%c%s_%s_%s", toupper(collective[0]), collective + 1,
             strcmp(algorithm->name, "nb") == 0 ? "allcomm" : "intra", algorithm->name);
    return key;
}

static bool library_has_key(const char *key)
{
    struct search search = {.start = key};
    dl_iterate_phdr(search_library, &search);
    return search.found;
}

bool export_mpich_knows_algorithms(const struct ruleset *ruleset, struct error *error)
{
    bool seen[NATIVE_ALGORITHM_CAPACITY] = {0};
    for (size_t index = 0; index < ruleset->count; index++) {
        const struct native_algorithm *algorithm = variant_of(&ruleset->rules[index]).algorithm;
        char key[KEY_CAPACITY];
        if (!seen[algorithm - native_mpich.algorithms] && !library_has_key(algorithm_key(algorithm, key)))
            return error_set(error,
                             "this MPICH's selection files have no %s %s; measure again with 'tutti tune "
                             "--native' and a new --db",
                             collective_name(algorithm->collective), algorithm->name);
        seen[algorithm - native_mpich.algorithms] = true;
    }
    return true;
}

/* Takes over `branch`. Without memory the result is NULL, which then spreads to the root. */
__attribute__((format(printf, 3, 4))) static json_t *add(json_t *object, json_t *branch, const char *format,
                                                         ...)
{
    char key[KEY_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(key, sizeof key, format, arguments);
    va_end(arguments);
    if (json_object_set_new(object, key, branch) == 0)
        return object;
    json_decref(object);
    return NULL;
}

/* Below a test of the message, MPICH takes "comm_size<N" for "<=". The copy says what is meant. */
static json_t *copy_exactly(json_t *tree)
{
    static const char less[] = "comm_size<";
    json_t *copy = json_object(), *branch;
    const char *key;
    json_object_foreach(tree, key, branch)
    {
        if (strncmp(key, less, strlen(less)) == 0 && key[strlen(less)] != '=')
            copy =
                add(copy, copy_exactly(branch), "comm_size<=%ld", strtol(key + strlen(less), NULL, 10) - 1);
        else
            copy = add(copy, copy_exactly(branch), "%s", key);
    }
    return copy;
}

/* The device's last resort suits any communicator: it is the composition that hands the call on whole. */
static json_t *last_resort(json_t *tree)
{
    json_t *branch, *last = NULL;
    const char *key;
    json_object_foreach(tree, key, branch)
    {
        if (strncmp(key, "composition=", strlen("composition=")) == 0)
            return tree;
        last = branch;
    }
    return last ? last_resort(last) : NULL;
}

static json_t *algorithm_leaf(const struct native_variant *variant)
{
    const struct native_algorithm *algorithm = variant->algorithm;
    json_t *parameters = json_object();
    if (variant->radix)
        parameters = add(parameters, json_object(), "k=%d", variant->radix);
    if (variant->segment_bytes)
        parameters = add(parameters, json_object(), "chunk_size=%d", variant->segment_bytes);
    for (const char *preset = algorithm->presets; preset && *preset; preset += strspn(preset, " ")) {
        const int length = (int)strcspn(preset, " ");
        parameters = add(parameters, json_object(), "%.*s", length, preset);
        preset += length;
    }
    char key[KEY_CAPACITY];
    return add(json_object(), parameters, "%s", algorithm_key(algorithm, key));
}

struct splice {
    enum mpich_layer layer;
    json_t *fallback;
};

static json_t *fall_back(const struct splice *splice)
{
    return json_incref(splice->fallback);
}

static json_t *guarded_leaf(const struct splice *splice, const struct export_rule *rule)
{
    static const struct {
        enum native_limit limit;
        bool first_passes;
        const char *first, *second;
    } guards[] = {
        {LIMIT_POWER_OF_TWO, true, "comm_size=pow2", OTHERWISE},
        {LIMIT_NODE_AWARE, true, "comm_hierarchy=parent", OTHERWISE},
        {LIMIT_COMMUTATIVE, true, "is_commutative=yes", "is_commutative=no"},
        {LIMIT_BUILT_IN_OPERATION, true, "is_op_built_in=yes", "is_op_built_in=no"},
        {LIMIT_ELEMENT_PER_RANK, false, "count<pow2", "count=any"},
    };
    const struct native_variant variant = variant_of(rule);
    json_t *tree = splice->layer == MPICH_GENERIC ? algorithm_leaf(&variant)
                                                  : json_incref(last_resort(splice->fallback));
    for (size_t index = 0; index < sizeof guards / sizeof *guards; index++)
        if (variant.algorithm->limits & guards[index].limit) {
            const bool first_passes = guards[index].first_passes;
            json_t *guard =
                add(json_object(), first_passes ? tree : fall_back(splice), "%s", guards[index].first);
            tree = add(guard, first_passes ? fall_back(splice) : tree, "%s", guards[index].second);
        }
    return tree;
}

static json_t *by_size(const struct splice *splice, const struct export_rule *first,
                       const struct export_rule *end)
{
    if (!collective_traits[first->collective].sized)
        return guarded_leaf(splice, first);
    const char *size = ruleset_library_bytes(first, 1) == 1 ? "avg_msg_size" : "total_msg_size";
    json_t *tree = json_object();
    for (const struct export_rule *rule = first; rule < end; rule++) {
        if (rule == first || rule->from_bytes > rule[-1].to_bytes + 1)
            tree = add(tree, fall_back(splice), "%s<=%zu", size,
                       ruleset_library_bytes(rule, rule->from_bytes - 1));
        tree = add(tree, guarded_leaf(splice, rule), "%s<=%zu", size,
                   ruleset_library_bytes(rule, rule->to_bytes));
    }
    return add(tree, fall_back(splice), "%s=any", size);
}

/* This test comes before that of the size, for which MPICH reads the send type even when MPI_IN_PLACE leaves
 * it undefined. */
static json_t *by_buffers(const struct splice *splice, const struct export_rule *first,
                          const struct export_rule *end)
{
    json_t *tree = by_size(splice, first, end);
    for (const struct export_rule *rule = first; rule < end; rule++)
        if (variant_of(rule).algorithm->limits & LIMIT_NOT_IN_PLACE)
            return add(add(json_object(), tree, "is_sendbuf_inplace=no"), fall_back(splice),
                       "is_sendbuf_inplace=yes");
    return tree;
}

static json_t *by_placement(const struct splice *splice, const struct export_rule *first,
                            const struct export_rule *end)
{
    json_t *tree = json_object();
    int covered_ppn = 0;
    for (const struct export_rule *next; first < end; first = next) {
        next = ruleset_next_shape(first, end);
        if (first->shape.ppn - 1 > covered_ppn)
            tree = add(tree, fall_back(splice), "comm_avg_ppn<=%d", first->shape.ppn - 1);
        covered_ppn = first->most_ppn;
        tree = add(tree, by_buffers(splice, first, next), "comm_avg_ppn<=%d", covered_ppn);
    }
    return add(tree, fall_back(splice), OTHERWISE);
}

static json_t *by_ranks(const struct splice *splice, const struct export_rule *first,
                        const struct export_rule *end)
{
    json_t *tree = json_object();
    int covered_ranks = 0;
    for (const struct export_rule *next = first; first < end; first = next) {
        while (next < end && ruleset_ranks(next) == ruleset_ranks(first))
            next++;
        if (ruleset_ranks(first) - 1 > covered_ranks)
            tree = add(tree, fall_back(splice), "comm_size<=%d", ruleset_ranks(first) - 1);
        covered_ranks = first->most_ranks;
        tree = add(tree, by_placement(splice, first, next), "comm_size<=%d", covered_ranks);
    }
    return add(tree, fall_back(splice), OTHERWISE);
}

static bool splice_collective(json_t *tree, enum mpich_layer layer, const struct export_rule *first,
                              const struct export_rule *end)
{
    char key[64];
    snprintf(key, sizeof key, "collective=%s", collective_name(first->collective));
    json_t *subtree = json_object_get(tree, key), *intra = json_object_get(subtree, INTRA);
    if (!subtree)
        return false;
    if (layer == MPICH_DEVICE && intra && last_resort(intra) == intra)
        return true; /* it hands every call on as it is */
    const struct splice splice = {layer, copy_exactly(intra ? intra : subtree)};
    json_t *tuned = by_ranks(&splice, first, end);
    json_decref(splice.fallback);
    if (intra)
        return json_object_set_new(subtree, INTRA, tuned) == 0;
    json_t *both = add(add(json_object(), tuned, INTRA), json_incref(subtree), "comm_type=inter");
    return json_object_set_new(tree, key, both) == 0;
}

bool export_mpich_splice(json_t *tree, enum mpich_layer layer, const struct ruleset *ruleset,
                         struct error *error)
{
    for (size_t first = 0, end = 0; first < ruleset->count; first = end) {
        const enum collective collective = ruleset->rules[first].collective;
        while (end < ruleset->count && ruleset->rules[end].collective == collective)
            end++;
        if (!splice_collective(tree, layer, ruleset->rules + first, ruleset->rules + end))
            return error_set(error, "cannot add rules for %s to this MPICH's selection tree",
                             collective_name(collective));
    }
    return true;
}
