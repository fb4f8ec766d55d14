#include "probe/formats/cabling.h"

#include "base/array.h"
#include "fabric/builder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

int cabling_lane_megabits(struct scan speed)
{
    static const struct {
        const char *name;
        int megabits;
    } speeds[] = {{"SDR", 2000},  {"DDR", 4000},  {"QDR", 8000},   {"FDR10", 10000}, {"FDR", 13636},
                  {"EDR", 25000}, {"HDR", 50000}, {"NDR", 100000}, {"XDR", 200000}};
    for (size_t i = 0; i < sizeof speeds / sizeof *speeds; i++) {
        if (scan_equals(speed, speeds[i].name))
            return speeds[i].megabits;
    }
    return 0;
}

static uint64_t guid_of_port(const struct cable_end *end)
{
    return end->kind != FABRIC_SWITCH && end->port_guid ? end->port_guid
           : end->node_guid                             ? end->node_guid
                                                        : end->port_guid;
}

static uint64_t guid_of_node(const struct cable_end *end)
{
    return end->node_guid ? end->node_guid : end->port_guid;
}

static int compare_ends(const struct cable_end *one, const struct cable_end *other)
{
    if (one->kind != other->kind)
        return COMPARE(one->kind, other->kind);
    const int order = COMPARE(guid_of_port(one), guid_of_port(other));
    return order ? order : COMPARE(one->number, other->number);
}

bool cabling_add(struct cabling *cabling, struct cable cable, struct error *error)
{
    if (cabling->count == 2 * FABRIC_LINK_LIMIT)
        return error_set(error, "more than %d links, which is the limit", FABRIC_LINK_LIMIT);
    struct cable *cables = array_grow(cabling->cables, cabling->count, sizeof *cables);
    if (!cables)
        return error_set(error, "out of memory");
    cabling->cables = cables;
    struct cable *added = &cables[cabling->count++];
    *added = cable;
    if (compare_ends(&cable.ends[0], &cable.ends[1]) > 0) {
        added->ends[0] = cable.ends[1];
        added->ends[1] = cable.ends[0];
    }
    return true;
}

void cabling_free(struct cabling *cabling)
{
    free(cabling->cables);
}

static int compare_cables(const struct cable *one, const struct cable *other)
{
    const int order = compare_ends(&one->ends[0], &other->ends[0]);
    return order ? order : compare_ends(&one->ends[1], &other->ends[1]);
}

static int compare_duplicates(const void *left, const void *right)
{
    const struct cable *one = left, *other = right;
    const int order = compare_cables(one, other);
    return order ? order : COMPARE(one->line, other->line);
}

/* Where the two ends disagree on the speed, the lower one counts. */
static void merge_duplicate(struct cable *cable, const struct cable *again)
{
    for (int side = 0; side < 2; side++) {
        struct cable_end *end = &cable->ends[side];
        end->lid = end->lid ? end->lid : again->ends[side].lid;
        if (!scan_length(end->description))
            end->description = again->ends[side].description;
    }
    if (!cable->megabits || (again->megabits && again->megabits < cable->megabits)) {
        cable->lanes = again->lanes;
        cable->megabits = again->megabits;
    }
}

static void merge_duplicates(struct cabling *cabling, struct fabric_source *source)
{
    struct cable *cables = cabling->cables;
    qsort(cables, cabling->count, sizeof *cables, compare_duplicates);
    int kept = 0, one_sided = 0, example_line = 0;
    for (int first = 0, next; first < cabling->count; first = next) {
        for (next = first + 1; next < cabling->count && !compare_cables(&cables[first], &cables[next]);
             next++)
            merge_duplicate(&cables[first], &cables[next]);
        if (next == first + 1 && one_sided++ == 0)
            example_line = cables[first].line;
        cables[kept++] = cables[first];
    }
    cabling->count = kept;
    if (one_sided)
        fabric_note(source, "links listed from one end only, as on line %d: %d; the file may be incomplete",
                    example_line, one_sided);
}

/* An end, and what is found out about it by comparing it with all the others. */
struct plug {
    const struct cable_end *end;
    int line, index;
    bool shares_description;
    uint64_t
        adapter_guid; /* the lowest port GUID of its adapter, since ibnetdiscover -p gives no node GUID */
};

static int compare_plug_indexes(const void *left, const void *right)
{
    return COMPARE(((const struct plug *)left)->index, ((const struct plug *)right)->index);
}

static int compare_plug_ports(const void *left, const void *right)
{
    const struct plug *one = left, *other = right;
    const int order = compare_ends(one->end, other->end);
    return order ? order : COMPARE(one->line, other->line);
}

static int compare_plug_adapters(const void *left, const void *right)
{
    const struct cable_end *one = ((const struct plug *)left)->end,
                           *other = ((const struct plug *)right)->end;
    const int order = COMPARE(guid_of_node(one), guid_of_node(other));
    return order ? order : COMPARE(guid_of_port(one), guid_of_port(other));
}

/* An adapter's ports may each have a GUID, so only those of one number are compared. */
static int compare_plug_descriptions(const void *left, const void *right)
{
    const struct cable_end *one = ((const struct plug *)left)->end,
                           *other = ((const struct plug *)right)->end;
    const size_t length = scan_length(one->description);
    if (one->kind != other->kind)
        return COMPARE(one->kind, other->kind);
    if (one->kind != FABRIC_SWITCH && one->number != other->number)
        return COMPARE(one->number, other->number);
    if (length != scan_length(other->description))
        return COMPARE(length, scan_length(other->description));
    return length ? memcmp(one->description.at, other->description.at, length) : 0;
}

static bool check_one_cable_each(struct plug *plugs, int count, const char *name, struct error *error)
{
    qsort(plugs, count, sizeof *plugs, compare_plug_ports);
    for (int i = 1; i < count; i++) {
        if (!compare_ends(plugs[i - 1].end, plugs[i].end))
            return error_set(error,
                             "%s:%d: port %d of 0x%016" PRIx64
                             " has another cable on line %d; save the topology again, in a file of its own",
                             name, plugs[i].line, plugs[i].end->number, guid_of_port(plugs[i].end),
                             plugs[i - 1].line);
    }
    return true;
}

static void compare_adapters(struct plug *plugs, int count)
{
    qsort(plugs, count, sizeof *plugs, compare_plug_adapters);
    for (int i = 0; i < count; i++) {
        const bool same = i > 0 && guid_of_node(plugs[i - 1].end) == guid_of_node(plugs[i].end);
        plugs[i].adapter_guid = same ? plugs[i - 1].adapter_guid : guid_of_port(plugs[i].end);
    }
    qsort(plugs, count, sizeof *plugs, compare_plug_descriptions);
    for (int first = 0, next; first < count; first = next) {
        bool shared = false;
        for (next = first + 1; next < count && !compare_plug_descriptions(&plugs[first], &plugs[next]);
             next++)
            shared |= guid_of_port(plugs[next].end) != guid_of_port(plugs[first].end);
        for (int i = first; i < next; i++)
            plugs[i].shares_description = shared;
    }
}

static bool examine_plugs(const struct cabling *cabling, struct plug *plugs, struct error *error)
{
    const int count = 2 * cabling->count;
    for (int i = 0; i < count; i++) {
        const struct cable *cable = &cabling->cables[i / 2];
        plugs[i] = (struct plug){.end = &cable->ends[i % 2], .line = cable->line, .index = i};
    }
    if (!check_one_cable_each(plugs, count, cabling->name, error))
        return false;
    compare_adapters(plugs, count);
    qsort(plugs, count, sizeof *plugs, compare_plug_indexes);
    return true;
}

/* Until a host sets its adapter's description to "HOST ADAPTER", it holds the maker's words. */
static bool is_makers_word(struct scan word)
{
    static const char *const makers[] = {"Mellanox", "NVIDIA",   "QLogic",     "Intel",  "Cornelis",
                                         "Voltaire", "ConnectX", "InfiniHost", "(none)", "@"};
    char text[FABRIC_NAME_CAPACITY];
    scan_copy(word, text, sizeof text);
    for (size_t i = 0; i < sizeof makers / sizeof *makers; i++) {
        if (strcmp(text, makers[i]) == 0)
            return true;
    }
    const bool is_model =
        !strncmp(text, "MT", 2) && strlen(text) > 5 && !text[2 + strspn(text + 2, "0123456789")];
    return is_model || !strncmp(text, "HCA-", 4) || !strncmp(text, "ConnectX-", 9);
}

/* "node1 mlx5_0" on two adapters cannot be one host's, whereas a bare "node1" can. */
static int add_host(struct fabric_builder *builder, const struct plug *plug,
                    char adapter[FABRIC_ADAPTER_CAPACITY])
{
    struct scan words = plug->end->description, host, device = scan_of("");
    char name[FABRIC_NAME_CAPACITY];
    if (!scan_word(&words, &host) || is_makers_word(host) ||
        (scan_word(&words, &device) && plug->shares_description)) {
        snprintf(name, sizeof name, "0x%016" PRIx64, plug->adapter_guid);
    } else {
        scan_copy(host, name, sizeof name);
        scan_copy(device, adapter, FABRIC_ADAPTER_CAPACITY);
    }
    return fabric_add_node(builder, FABRIC_HOST, name, 0);
}

static int add_node(struct fabric_builder *builder, const struct plug *plug,
                    char adapter[FABRIC_ADAPTER_CAPACITY])
{
    const struct cable_end *end = plug->end;
    char name[FABRIC_NAME_CAPACITY];
    scan_copy(end->description, name, sizeof name);
    if (!*name)
        snprintf(name, sizeof name, "0x%016" PRIx64, guid_of_node(end));
    else if (end->kind == FABRIC_SWITCH && plug->shares_description) /* as unmanaged switches do */
        snprintf(name, sizeof name, "%.*s 0x%016" PRIx64, SCAN_QUOTE(end->description), guid_of_node(end));
    if (end->kind != FABRIC_HOST)
        return fabric_add_node(builder, end->kind, name, guid_of_node(end));
    if (strcasestr(name, "Aggregation Node"))
        return fabric_add_node(builder, FABRIC_AGGREGATOR, name, guid_of_port(end));
    return add_host(builder, plug, adapter);
}

static bool build(const struct cabling *cabling, const struct plug *plugs, struct fabric **fabric,
                  struct error *error)
{
    struct fabric_builder *builder = fabric_builder_create();
    for (int i = 0; i < cabling->count; i++) {
        struct fabric_link link = {.lanes = cabling->cables[i].lanes,
                                   .megabits = cabling->cables[i].megabits};
        char adapters[2][FABRIC_ADAPTER_CAPACITY] = {"", ""};
        for (int side = 0; side < 2; side++) {
            const struct plug *plug = &plugs[2 * i + side];
            link.ends[side] = (struct fabric_end){
                add_node(builder, plug, adapters[side]), plug->end->number, adapters[side],
                plug->end->lacks_guid ? 0 : guid_of_port(plug->end), plug->end->lid};
        }
        fabric_add_link(builder, &link);
    }
    return fabric_build(builder, fabric, error) || error_prefix(error, "%s", cabling->name);
}

bool cabling_build(struct cabling *cabling, struct fabric **fabric, struct fabric_source *source,
                   struct error *error)
{
    if (cabling->count == 0)
        return error_set(error, "%s: no port has a cable", cabling->name);
    merge_duplicates(cabling, source);
    struct plug *plugs = calloc(2 * cabling->count + 1, sizeof *plugs);
    if (!plugs)
        return error_set(error, "%s: out of memory", cabling->name);
    const bool built = examine_plugs(cabling, plugs, error) && build(cabling, plugs, fabric, error);
    free(plugs);
    if (built && (*fabric)->unnamed_host_count)
        fabric_note(source,
                    "adapters with a default description, not their host's name: %d; each counts as a host, "
                    "and is matched by GUID only",
                    (*fabric)->unnamed_host_count);
    return built;
}
