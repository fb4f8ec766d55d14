#include "base/document.h"

#include "base/ascii.h"

#include <stdlib.h>
#include <yaml.h>

struct document_storage {
    struct document_storage *older;
    struct document_value value;
    char text[];
};

/* What a value stands for once its aliases are expanded. */
struct extent {
    size_t values;
    int depth;
};

struct anchor {
    const char *name;
    const struct document_value *value;
    struct extent extent;
};

struct builder {
    yaml_parser_t parser;
    yaml_event_t event;
    struct document document;
    const char *text;
    size_t length;
    struct anchor *anchors;
    size_t anchor_count, value_count;
    int line, deepest;
    struct error *error;
};

/* libyaml gives only an offset for bytes that are not text. */
static int line_at(const struct builder *builder, size_t offset)
{
    int line = 1;
    for (size_t index = 0; index < offset && index < builder->length; index++)
        line += builder->text[index] == '\n';
    return line;
}

static bool syntax_error(struct builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    if (!parser->problem)
        return error_set(builder->error, "out of memory");
    if (parser->error == YAML_READER_ERROR) {
        builder->line = line_at(builder, parser->problem_offset);
        return error_set(builder->error, "%s; save the file as UTF-8 text", parser->problem);
    }
    builder->line = (int)parser->problem_mark.line + 1;
    if (parser->buffer.pointer[0] == '\t')
        return error_set(builder->error, "YAML allows no tab here; indent with spaces");
    if (parser->buffer.pointer[0] == '`')
        return error_set(builder->error, "YAML allows no backquote here; remove any Markdown fence");
    const char *odd_space = memmem(builder->text, builder->length, "\xc2\xa0", 2);
    if (odd_space && line_at(builder, odd_space - builder->text) <= builder->line)
        return error_set(builder->error, "not valid YAML: %s; make the no-break space on line %d a plain one",
                         parser->problem, line_at(builder, odd_space - builder->text));
    if (!parser->context)
        return error_set(builder->error, "not valid YAML: %s", parser->problem);
    return error_set(builder->error, "not valid YAML: %s %s from line %zu", parser->problem, parser->context,
                     parser->context_mark.line + 1);
}

static bool advance(struct builder *builder)
{
    yaml_event_delete(&builder->event);
    if (!yaml_parser_parse(&builder->parser, &builder->event))
        return syntax_error(builder);
    builder->line = (int)builder->event.start_mark.line + 1;
    return true;
}

static struct document_value *create(struct builder *builder, enum document_kind kind, const void *text)
{
    const size_t text_bytes = strlen(text) + 1;
    struct document_storage *storage = malloc(sizeof *storage + text_bytes);
    if (!storage) {
        error_format(builder->error, "out of memory");
        return NULL;
    }
    storage->older = builder->document.storage;
    storage->value = (struct document_value){kind, builder->line, builder->line, .text = storage->text};
    memcpy(storage->text, text, text_bytes);
    builder->document.storage = storage;
    return &storage->value;
}

static bool count_toward_limits(struct builder *builder, size_t values, int depth)
{
    builder->value_count += values;
    if (depth > builder->deepest)
        builder->deepest = depth;
    if (depth > DOCUMENT_DEPTH_LIMIT)
        return error_set(builder->error, "nested deeper than the limit of %d levels", DOCUMENT_DEPTH_LIMIT);
    if (builder->value_count > DOCUMENT_VALUE_LIMIT)
        return error_set(builder->error, "more than the limit of %d values, counting all that aliases repeat",
                         DOCUMENT_VALUE_LIMIT);
    return true;
}

static struct document_value *build_alias(struct builder *builder, int depth)
{
    const char *name = (const char *)builder->event.data.alias.anchor;
    for (size_t index = builder->anchor_count; index-- > 0;) {
        const struct anchor *anchor = &builder->anchors[index];
        if (strcmp(anchor->name, name) != 0)
            continue;
        if (!count_toward_limits(builder, anchor->extent.values, depth + anchor->extent.depth))
            return NULL;
        struct document_value *alias = create(builder, anchor->value->kind, "");
        if (alias) {
            alias->text = anchor->value->text;
            alias->first = anchor->value->first;
        }
        return alias;
    }
    error_format(builder->error, "the alias *%.60s has no complete anchor &%.60s above it", name, name);
    return NULL;
}

static struct document_value *build_scalar(struct builder *builder)
{
    const char *text = (const char *)builder->event.data.scalar.value;
    if (strlen(text) != builder->event.data.scalar.length) {
        error_format(builder->error, "a value holds a zero byte; remove it");
        return NULL;
    }
    if (builder->event.data.scalar.plain_implicit &&
        (!*text || ascii_is_name(text, "~") || ascii_is_name(text, "null")))
        return create(builder, DOCUMENT_NOTHING, "");
    struct document_value *scalar = create(builder, DOCUMENT_TEXT, text);
    if (scalar) /* a block scalar ends at the start of the next line */
        scalar->last_line = (int)builder->event.end_mark.line + (builder->event.end_mark.column > 0);
    return scalar;
}

static struct document_value *build(struct builder *builder, int depth);

static struct document_value *build_collection(struct builder *builder, int depth)
{
    const bool is_map = builder->event.type == YAML_MAPPING_START_EVENT;
    struct document_value *collection = create(builder, is_map ? DOCUMENT_MAP : DOCUMENT_LIST, "");
    if (!collection)
        return NULL;
    for (const struct document_value **link = &collection->first; advance(builder);) {
        if (builder->event.type == (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
            if (builder->event.end_mark.index > builder->event.start_mark.index) /* a closing bracket */
                collection->last_line = builder->line;
            return collection;
        }
        struct document_value *item = build(builder, depth + 1);
        if (!item)
            break;
        collection->last_line = item->last_line;
        *link = item;
        link = &item->next;
    }
    return NULL;
}

static struct document_value *build_content(struct builder *builder, int depth)
{
    if (!count_toward_limits(builder, 1, depth))
        return NULL;
    return builder->event.type == YAML_SCALAR_EVENT ? build_scalar(builder)
                                                    : build_collection(builder, depth);
}

static bool remember(struct builder *builder, struct anchor anchor)
{
    if (builder->anchor_count == DOCUMENT_ANCHOR_LIMIT)
        return error_set(builder->error, "more than the limit of %d anchors", DOCUMENT_ANCHOR_LIMIT);
    if (!builder->anchors && !(builder->anchors = calloc(DOCUMENT_ANCHOR_LIMIT, sizeof anchor)))
        return error_set(builder->error, "out of memory");
    builder->anchors[builder->anchor_count++] = anchor;
    return true;
}

/* The anchor becomes known only once its value is complete, so that no value can contain itself. */
static struct document_value *build_anchored(struct builder *builder, int depth, const yaml_char_t *anchor)
{
    const size_t values_before = builder->value_count;
    const int deepest_before = builder->deepest;
    builder->deepest = depth;
    const struct document_value *name = create(builder, DOCUMENT_TEXT, anchor);
    struct document_value *value = name ? build_content(builder, depth) : NULL;
    const struct extent extent = {builder->value_count - values_before, builder->deepest - depth};
    if (deepest_before > builder->deepest)
        builder->deepest = deepest_before;
    return value && remember(builder, (struct anchor){name->text, value, extent}) ? value : NULL;
}

/* Builds the value that starts at the current event, and stops at its last. */
static struct document_value *build(struct builder *builder, int depth)
{
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT)
        return build_alias(builder, depth);
    const yaml_char_t *anchor = event->type == YAML_SCALAR_EVENT          ? event->data.scalar.anchor
                                : event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                                          : event->data.sequence_start.anchor;
    return anchor ? build_anchored(builder, depth, anchor) : build_content(builder, depth);
}

/* A stray "---" makes an empty document, which does no harm. */
static bool build_stream(struct builder *builder)
{
    if (!(builder->document.root = create(builder, DOCUMENT_NOTHING, "")))
        return false;
    while (advance(builder)) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct document_value *root = advance(builder) ? build(builder, 1) : NULL;
        if (!root)
            return false;
        if (root->kind == DOCUMENT_NOTHING)
            continue;
        builder->line = root->line;
        if (builder->document.root->kind != DOCUMENT_NOTHING)
            return error_set(builder->error, "a second YAML document starts here; keep one in a file");
        builder->document.root = root;
    }
    return false;
}

bool document_parse(const char *text, size_t length, const char *name, struct document *document,
                    struct error *error)
{
    struct builder builder = {.text = text, .length = length, .line = 1, .error = error};
    if (!yaml_parser_initialize(&builder.parser))
        return error_set(error, "%s:1: out of memory", name);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)(length ? text : ""), length);
    const bool built = build_stream(&builder);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    free(builder.anchors);
    if (!built) {
        document_free(&builder.document);
        return error_prefix(error, "%s:%d", name, builder.line);
    }
    *document = builder.document;
    return true;
}

void document_free(struct document *document)
{
    while (document->storage) {
        struct document_storage *older = document->storage->older;
        free(document->storage);
        document->storage = older;
    }
    document->root = NULL;
}

const struct document_value *document_find_key(const struct document_value *map, const char *name)
{
    const struct document_value *key = map && map->kind == DOCUMENT_MAP ? map->first : NULL;
    while (key && !ascii_is_name(key->text, name))
        key = key->next->next;
    return key;
}

const struct document_value *document_find(const struct document_value *map, const char *name)
{
    const struct document_value *key = document_find_key(map, name);
    return key ? key->next : NULL;
}
