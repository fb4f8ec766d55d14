/* One YAML document as a tree that remembers its lines. Unlike libyaml's own loader, it stops at limits on
 * nesting and aliases, so a walk of the tree is finite and short. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum { DOCUMENT_DEPTH_LIMIT = 16, DOCUMENT_ANCHOR_LIMIT = 1000, DOCUMENT_VALUE_LIMIT = 500000 };

enum document_kind { DOCUMENT_NOTHING, DOCUMENT_TEXT, DOCUMENT_LIST, DOCUMENT_MAP };

struct document_value {
    enum document_kind kind;
    int line;
    const char *text;                   /* "" unless it is DOCUMENT_TEXT */
    const struct document_value *first; /* a list's items, or a map's keys and values in turn */
    const struct document_value *next;
};

struct document {
    const struct document_value *root;
    struct document_storage *storage;
};

/* Errors start with "NAME:LINE: ". An empty text has a root of DOCUMENT_NOTHING. Nothing is left to free
 * after a failure. */
bool document_parse(const char *text, size_t length, const char *name, struct document *document,
                    struct error *error);
void document_free(struct document *document);
