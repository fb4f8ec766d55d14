/* The decision table: for each collective, shape and size, which algorithm to run. docs/table.md gives its
 * YAML form. This module does not know which algorithms exist. */
#pragma once

#include "table/choice.h"
#include "table/collective.h"

#include <stdio.h>

enum { TABLE_FORMAT_VERSION = 1, TABLE_NAME_CAPACITY = 128 };
#define TABLE_LIMIT_BYTES ((size_t)4 << 20)
#define TABLE_DEFAULT_MEMORY_BYTES ((size_t)16 << 20)

/* Where a communicator's ranks are. With uneven placement, ppn is the fullest node's count. */
struct shape {
    int nodes, ppn;
};

struct table_rule {
    size_t up_to_bytes; /* inclusive; SIZE_MAX is "max" */
    struct choice choice;
    double speedup; /* over native, for the reader only; 0 when not given */
    int line;       /* in the file it came from, or 0 */
    bool by_hand;   /* a person wrote it, as far as table/history.h can tell */
};

/* Rules, in ascending order of size, for every shape from `least` to `most`. The last extends upward. */
struct table_entry {
    struct shape least, most; /* INT_MAX is "max" */
    struct table_rule *rules;
    size_t rule_count;
    int line;
};

struct table_entries {
    struct table_entry *items;
    size_t count;
};

/* What a table was tuned on. An empty field matches anything. */
struct table_cluster {
    char name[TABLE_NAME_CAPACITY], cpu[TABLE_NAME_CAPACITY], mpi[TABLE_NAME_CAPACITY];
    char tuned[TABLE_NAME_CAPACITY]; /* a date */
};

/* The table's sections. The last three stand in for the first: on ranks that are spread over one node's
 * caches, in an alltoallv in which every rank has few peers, and in jobs far larger than those measured. */
enum section {
    SECTION_HOST,
    SECTION_DEVICE,
    SECTION_SPREAD,
    SECTION_SPARSE,
    SECTION_PROJECTED,
    SECTION_COUNT
};

static const struct {
    const char *key;    /* in the file */
    const char *name;   /* in the database, and for --buffers */
    const char *phrase; /* follows a collective's name in a message */
} table_sections[SECTION_COUNT] = {{"collectives", "host", ""},
                                   {"device", "device", " in GPU memory"},
                                   {"spread", "spread", " spread over caches"},
                                   {"sparse", "sparse", " among few peers"},
                                   {"projected", "projected", " by projection"}};

/* The most peers that a rank may send to in a sparse call. */
static inline int table_sparse_peers(int ranks)
{
    enum { MOST_PEERS = 32, FRACTION = 4 };
    return ranks / FRACTION < MOST_PEERS ? ranks / FRACTION : MOST_PEERS;
}

/* Reads a section's `name`, in any letter case. Returns false if there is none of that name. */
bool table_parse_section(const char *name, enum section *kind);

/* A zeroed table is valid and empty. */
struct table {
    struct table_cluster cluster;
    size_t memory_bytes; /* the cap on what the runtime keeps per rank; 0 means the default */
    char *topology;      /* a fabric file, relative to the table's folder, or NULL */
    struct table_entries entries[SECTION_COUNT][COLLECTIVE_COUNT];
};

/* Reads a file of at most TABLE_LIMIT_BYTES, whole. The caller frees `text`. */
bool table_read_text(const char *path, char **text, size_t *length, struct error *error);

/* Errors start with "NAME:LINE: ". After a failure `table` is untouched. Neither depends on the locale. */
bool table_parse(const char *text, size_t length, const char *name, struct table *table, struct error *error);
bool table_load(const char *path, struct table *table, struct error *error);

/* These two take NUL-terminated text. Reads only the `cluster` section, from a table that may have mistakes
 * elsewhere. Returns false if that section is missing or has one itself. */
bool table_parse_cluster(const char *text, size_t length, struct table_cluster *cluster);

/* Whether text that does not parse was meant to be a table, and not some other file. */
bool table_is_meant(const char *text, size_t length);

/* Writes the whole table in the standard layout. */
bool table_write(const struct table *table, FILE *stream, struct error *error);

/* Appends an entry, with a copy of its rules. Returns false when out of memory. */
bool table_add(struct table *table, enum section kind, enum collective collective,
               const struct table_entry *entry);
void table_free(struct table *table);

/* Copies everything, or returns false when out of memory. The caller frees `copy` in either case. */
bool table_copy(const struct table *table, struct table *copy);

static inline bool shape_equals(struct shape a, struct shape b)
{
    return a.nodes == b.nodes && a.ppn == b.ppn;
}

static inline bool table_entry_covers(const struct table_entry *entry, struct shape shape)
{
    return entry->least.nodes <= shape.nodes && shape.nodes <= entry->most.nodes &&
           entry->least.ppn <= shape.ppn && shape.ppn <= entry->most.ppn;
}

/* The smallest and the largest size that one of an entry's rules serves. */
static inline size_t table_rule_first_bytes(const struct table_entry *entry, const struct table_rule *rule)
{
    return rule == entry->rules ? 0 : rule[-1].up_to_bytes + 1;
}

static inline size_t table_rule_last_bytes(const struct table_entry *entry, const struct table_rule *rule)
{
    return rule + 1 == entry->rules + entry->rule_count ? SIZE_MAX : rule->up_to_bytes;
}

const struct table_rule *table_entry_rule(const struct table_entry *entry, size_t bytes);

/* Returns the entry that covers `shape`, or else the nearest one. One node and several nodes never stand in
 * for each other. Returns NULL, which means native, if the nodes or the ppn are more than 2x outside the span
 * of the entries that remain. It uses integer arithmetic only, so every rank finds the same entry. */
const struct table_entry *table_lookup_shape(const struct table *table, enum section kind,
                                             enum collective collective, struct shape shape);

/* The section that serves host buffers. Spread ranks take the packed ones' rules where they have none, or
 * where only those are for this very shape. Projected rules serve only where no measured ones reach. */
enum section table_host_section(const struct table *table, bool is_spread, enum collective collective,
                                struct shape shape);

/* Whether sparse calls of this shape are told from the others. They then take the `sparse` section, and go
 * native where that does not reach. */
bool table_tells_sparse(const struct table *table, enum collective collective, struct shape shape);

/* Says why table_lookup_shape finds nothing. */
const char *table_why_unserved(const struct table *table, enum section kind, enum collective collective,
                               struct shape shape);

/* What a table says about one call. */
struct table_answer {
    const struct table_entry *entry; /* NULL, like `rule`, if the table does not cover the shape */
    const struct table_rule *rule;
    size_t up_to_bytes; /* the largest size with the same answer; SIZE_MAX if there is no limit */
};

struct table_answer table_choose(const struct table *table, enum section kind, enum collective collective,
                                 struct shape shape, size_t bytes);
