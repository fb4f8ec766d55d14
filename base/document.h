/* Parses one YAML document into a tree with line numbers. Unlike libyaml's own loader, it limits nesting and
 * alias expansion, so walking the tree takes bounded time. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum { DOCUMENT_DEPTH_LIMIT = 16, DOCUMENT_ANCHOR_LIMIT = 1000, DOCUMENT_VALUE_LIMIT = 500000 };

enum document_kind { DOCUMENT_NOTHING, DOCUMENT_TEXT, DOCUMENT_LIST, DOCUMENT_MAP };

struct document_value {
    enum document_kind kind;
    int line, last_line;
    const char *text;                   /* "" unless it is DOCUMENT_TEXT */
    const struct document_value *first; /* a list's items, or a map's keys and values in turn */
    const struct document_value *next;
};

struct document {
    const struct document_value *root;
    struct document_storage *storage;
};

/* `name` is for messages, which start with "NAME:LINE: ". Empty text gives a root of kind DOCUMENT_NOTHING.
 * After a failure there is nothing to free. */
bool document_parse(const char *text, size_t length, const char *name, struct document *document,
                    struct error *error);
void document_free(struct document *document);

/* The key called `name`, ignoring case, and its value. NULL if `map` is NULL, is no map or lacks that key. */
const struct document_value *document_find_key(const struct document_value *map, const char *name);
const struct document_value *document_find(const struct document_value *map, const char *name);
