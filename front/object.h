/* The program or one of its libraries, as the dynamic loader has it in memory. Nothing here allocates or
 * calls dlopen, so it is safe while the loader runs constructors. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct object {
    const char *path; /* empty for the program */
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

/* A word that the loader fills with a symbol's address. */
struct reference {
    const char *name;
    uintptr_t *slot;
    bool may_be_lazy; /* until the first call through it, it then points into its own object */
};

/* A series of writes to one object. It starts with only `object` set. */
struct edit {
    const struct object *object;
    const ElfW(Phdr) * segment; /* of the pages from `start` to `end`, which are writable for now; or NULL */
    uintptr_t start, end;
    int protection; /* their own */
};

/* Calls `visit` for each object, in the order of loading, until that returns true. Returns whether it did. */
bool objects_visit(bool (*visit)(const struct object *object, void *context), void *context);

/* The same for those that were loaded since its last call, and after an unloading maybe a few more. */
void objects_visit_new(bool (*visit)(const struct object *object, void *context), void *context);

bool object_contains(const struct object *object, uintptr_t address);

/* Returns the entry of the dynamic symbol table that defines `name`, or NULL. */
ElfW(Sym) * object_definition(const struct object *object, const char *name);

/* Returns the address of the object's own `name`, or 0. */
uintptr_t object_address(const struct object *object, const char *name);

/* Calls `visit` for each reference, for as long as that returns true. Returns whether it always did. */
bool object_references(const struct object *object, bool (*visit)(struct reference reference, void *context),
                       void *context);

/* Stores a word of the object, even in a read-only page. Returns false, with errno set, if that is denied. */
bool edit_write(struct edit *edit, uintptr_t *place, uintptr_t value);

/* Protects the pages again. Needed after a failed write too. Returns false, with errno set, if that is
 * denied. */
bool edit_finish(struct edit *edit);
