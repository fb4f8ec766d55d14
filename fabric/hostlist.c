#include "fabric/hostlist.h"

#include "base/array.h"
#include "fabric/fabric.h"

#include <search.h>
#include <stdio.h>
#include <string.h>

struct range {
    int low, high, digits;
};

static bool is_name_character(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || (character && strchr("-._:+/", character));
}

/* The first number sets the zero padding. */
static bool take_range(struct scan *group, struct range *range)
{
    scan_done(group);
    const char *first = group->at;
    if (!scan_decimal(group, INT32_MAX - 1, &range->low))
        return false;
    range->digits = (int)(group->at - first);
    range->high = range->low;
    return !scan_literal(group, "-") || scan_decimal(group, INT32_MAX - 1, &range->high);
}

/* Adds a bracket group's numbers to `count`, and the longest one's digits to `length`. */
static bool measure_group(struct scan *list, int64_t *count, size_t *length, struct error *error)
{
    const struct scan group = *list;
    int widest = 0;
    do {
        struct range range;
        if (!take_range(list, &range))
            return error_set(error, "expected numbers or ranges such as [1-4,7], each below %d, in '[%.*s'",
                             INT32_MAX, SCAN_QUOTE(group));
        if (range.high < range.low)
            return error_set(error, "the range %d-%d runs backwards", range.low, range.high);
        *count += range.high - range.low + 1;
        const int digits = snprintf(NULL, 0, "%0*d", range.digits, range.high);
        widest = digits > widest ? digits : widest;
    } while (scan_literal(list, ","));
    *length += widest;
    return scan_literal(list, "]") || error_set(error, "'[%.*s' lacks its ']'", SCAN_QUOTE(group));
}

/* Takes one item off the list, and adds its names to `total`. */
static bool measure_item(struct scan *list, int64_t *total, struct error *error)
{
    const struct scan item = *list;
    int64_t names = 1;
    size_t length = 0;
    while (list->at < list->end && (is_name_character(*list->at) || *list->at == '[')) {
        int64_t numbers = 0;
        if (*list->at++ != '[')
            length++;
        else if (!measure_group(list, &numbers, &length, error))
            return false;
        else
            names = numbers > HOSTLIST_LIMIT || names > HOSTLIST_LIMIT ? HOSTLIST_LIMIT + 1 : names * numbers;
    }
    *total += names;
    if (length == 0)
        return error_set(error, "'%.*s' has no place in a host name, which has letters, digits and - . _",
                         SCAN_QUOTE(item));
    if (length >= FABRIC_NAME_CAPACITY)
        return error_set(error, "'%.*s...' is longer than the limit of %d characters", SCAN_QUOTE(item),
                         FABRIC_NAME_CAPACITY - 1);
    return *total <= HOSTLIST_LIMIT || error_set(error, "'%.*s' takes the lists past the limit of %d names",
                                                 SCAN_QUOTE(item), HOSTLIST_LIMIT);
}

struct expansion {
    hostlist_visitor *visit;
    void *context;
    struct error *error;
    char name[FABRIC_NAME_CAPACITY];
};

/* Completes the `length` characters of the name so far with what is left of a well-formed item. */
static bool expand_item(struct expansion *expansion, size_t length, struct scan item)
{
    const struct scan plain = scan_until(&item, '[');
    scan_copy(plain, expansion->name + length, sizeof expansion->name - length);
    length += scan_length(plain);
    if (!scan_literal(&item, "["))
        return expansion->visit(expansion->name, expansion->context, expansion->error);

    struct scan group = scan_until(&item, ']');
    scan_literal(&item, "]");
    for (struct range range; take_range(&group, &range); scan_literal(&group, ",")) {
        for (int number = range.low; number <= range.high; number++) {
            const int digits = snprintf(expansion->name + length, sizeof expansion->name - length, "%0*d",
                                        range.digits, number);
            if (!expand_item(expansion, length + digits, item))
                return false;
        }
    }
    return true;
}

/* Without an expansion, this only checks. */
static bool walk_items(struct scan list, int64_t *total, struct expansion *expansion, struct error *error)
{
    while (!scan_done(&list)) {
        const char *first = list.at;
        if (scan_literal(&list, ","))
            continue;
        if (!measure_item(&list, total, error) ||
            (expansion && !expand_item(expansion, 0, (struct scan){first, list.at})))
            return false;
    }
    return true;
}

bool hostlist_count(struct scan list, int64_t *total, struct error *error)
{
    return walk_items(list, total, NULL, error);
}

bool hostlist_expand(struct scan list, hostlist_visitor *visit, void *context, struct error *error)
{
    struct expansion expansion = {.visit = visit, .context = context, .error = error};
    return hostlist_count(list, &(int64_t){0}, error) && walk_items(list, &(int64_t){0}, &expansion, error);
}

struct collection {
    struct hostlist hosts;
    void *seen;
};

static int compare_names(const void *left, const void *right)
{
    return strcmp(left, right);
}

static bool collect(const char *mention, void *context, struct error *error)
{
    struct collection *collection = context;
    struct hostlist *hosts = &collection->hosts;
    struct scan slots = scan_of(mention);
    char name[FABRIC_NAME_CAPACITY];
    scan_copy(scan_until(&slots, ':'), name, sizeof name);
    if (!*name)
        return error_set(error, "expected a host name before '%s'", mention);
    const bool is_slot_count = !name[strspn(name, "0123456789")];
    if (is_slot_count || tfind(name, &collection->seen, compare_names))
        return true;

    char **names = array_grow(hosts->names, hosts->count, sizeof *names);
    if (!names)
        return error_set(error, "out of memory");
    hosts->names = names;
    char *copy = names[hosts->count++] = strdup(name);
    return (copy && tsearch(copy, &collection->seen, compare_names)) || error_set(error, "out of memory");
}

static bool holds(struct scan text, const char *literal)
{
    return scan_past(&text, literal);
}

/* "me@head:~$ ", "[root@head etc]# " and "root@head:/etc# ", but not "node1 # spare". */
static bool has_prompt(struct scan line)
{
    const struct scan code = scan_until(&line, '#');
    const size_t length = scan_length(code);
    if (scan_done(&line))
        return holds(code, "$ ") || (length && code.end[-1] == '$');
    return holds(code, "$ ") ||
           (holds(code, "@") && (*code.at == '[' || holds(code, ":~") || holds(code, ":/")));
}

/* What comes before a comment, or before settings such as "slots=4". */
static struct scan without_remarks(struct scan line)
{
    if (has_prompt(line))
        return scan_of("");
    struct scan rest = scan_until(&line, '#'), list = {rest.at, rest.at};
    for (struct scan word; scan_word(&rest, &word); list.end = word.end) {
        if (list.end != list.at && (holds(word, "=") || scan_literal(&rest, "=")))
            break;
    }
    return list;
}

static void keep_name(void *name)
{
    (void)name;
}

/* Without a collection, this only checks. */
static bool walk_lines(struct scan text, const char *name, struct collection *collection, struct error *error)
{
    struct scan_lines lines = {.rest = text};
    int64_t total = 0;
    for (struct scan line; scan_line(&lines, &line);) {
        const struct scan list = without_remarks(line);
        if (!(collection ? hostlist_expand(list, collect, collection, error)
                         : hostlist_count(list, &total, error)))
            return error_prefix(error, "%s:%d", name, lines.number);
    }
    return !collection || collection->hosts.count > 0 || error_set(error, "%s: names no host", name);
}

bool hostlist_parse_file(struct scan text, const char *name, struct hostlist *hosts, struct error *error)
{
    struct collection collection = {0};
    const bool succeeded = scan_check_is_text(text, name, error) && walk_lines(text, name, NULL, error) &&
                           walk_lines(text, name, &collection, error);
    tdestroy(collection.seen, keep_name);
    if (succeeded)
        *hosts = collection.hosts;
    else
        hostlist_free(&collection.hosts);
    return succeeded;
}

void hostlist_free(struct hostlist *hosts)
{
    for (int i = 0; i < hosts->count; i++)
        free(hosts->names[i]);
    free(hosts->names);
    *hosts = (struct hostlist){0};
}
