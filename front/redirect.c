#include "front/redirect.h"

#include "base/ascii.h"
#include "front/abi.h"
#include "front/stubs.h"

#include <errno.h>
#include <string.h>

struct redirection redirection;

static bool is_redirected(const struct object *object, void *unused)
{
    (void)unused;
    return object_address(object, "PMPI_Init") == (uintptr_t)stub_address(ENTRY_Init, SPELLING_PMPI);
}

/* A program with the MPI linked statically calls it directly. Another copy of Tutti may have been first. */
static bool is_untouched_mpi(const struct object *object)
{
    if (!*object->path || !object_contains(object, object_address(object, "PMPI_Init")))
        return false;
    for (const struct abi *abi = abis; abi < abis + ABI_COUNT; abi++)
        if (object_definition(object, abi->marker))
            return true;
    return false;
}

/* For objects_visit: finds an object other than the MPI that defines the name. */
static bool also_defines(const struct object *object, void *name)
{
    return object_definition(object, name) && !is_redirected(object, NULL);
}

static bool defines_fortran_name(const struct object *object, const char *c_name)
{
    static const char *const suffixes[] = {"_", "", "__", "_f08_", "_f08ts_"};
    char name[64];
    size_t length = 0;
    for (; c_name[length]; length++)
        name[length] = (char)ascii_lower(c_name[length]);
    if (strcmp(c_name + length - 2, "_c") == 0)
        length -= 2;
    for (size_t index = 0; index < sizeof suffixes / sizeof *suffixes; index++) {
        memcpy(name + length, suffixes[index], strlen(suffixes[index]) + 1);
        if (object_definition(object, name))
            return true;
    }
    return false;
}

/* A Fortran binding or a tool, which passes a program's calls on under their PMPI_ name. */
static bool wraps(const struct object *object, enum entry entry)
{
    const char *name = stub_name(entry, SPELLING_MPI);
    return object_definition(object, name) || defines_fortran_name(object, name);
}

static bool point(struct edit *edit, struct reference reference, entry_function *target)
{
    return *reference.slot == (uintptr_t)target || edit_write(edit, reference.slot, (uintptr_t)target);
}

/* A reference that the loader has not bound yet will find the stub by itself. But the MPI's own calls, as in
 * MPI-IO, stay the MPI's, and a wrapper's count as the program's. */
static bool redirect_reference(struct reference reference, void *edit)
{
    const struct object *object = ((struct edit *)edit)->object;
    enum entry entry;
    enum spelling spelling;
    if (!stub_find(reference.name, &entry, &spelling) || !redirection.native[entry][spelling])
        return true;
    entry_function *native = redirection.native[entry][spelling], *stub = stub_address(entry, spelling);
    const bool is_bound = *reference.slot == (uintptr_t)native || *reference.slot == (uintptr_t)stub;
    const bool is_unbound = reference.may_be_lazy && object_contains(object, *reference.slot);
    if (spelling == SPELLING_PMPI && is_redirected(object, NULL))
        return !(is_bound || is_unbound) || point(edit, reference, native);
    if (spelling == SPELLING_PMPI && wraps(object, entry) &&
        (is_bound || (is_unbound && !objects_visit(also_defines, (void *)reference.name))))
        return point(edit, reference, stub_address(entry, SPELLING_MPI));
    return !is_bound || point(edit, reference, stub);
}

static void finish(struct edit *edit, bool is_written)
{
    const int cause = errno;
    if (edit_finish(edit) && is_written)
        return;
    redirection.failure = is_written ? errno : cause;
    error_print("cannot intercept %s: mprotect: %s. This process runs without Tutti.", redirection.path,
                strerror(redirection.failure));
}

/* For objects_visit: returns true after a failure. */
static bool redirect_references(const struct object *object, void *unused)
{
    (void)unused;
    struct edit edit = {.object = object};
    finish(&edit, object_references(object, redirect_reference, &edit));
    return redirection.failure;
}

static void redirect_definitions(const struct object *mpi)
{
    struct edit edit = {.object = mpi};
    bool is_written = true;
    redirection = (struct redirection){.path = mpi->path};
    stubs_index();
    for (enum entry entry = 0; entry < ENTRY_COUNT; entry++)
        for (enum spelling spelling = 0; spelling < SPELLING_COUNT; spelling++) {
            ElfW(Sym) *symbol = object_definition(mpi, stub_name(entry, spelling));
            if (!symbol)
                continue;
            const uintptr_t value = (uintptr_t)stub_address(entry, spelling) - mpi->base;
            redirection.native[entry][spelling] = (entry_function *)(mpi->base + symbol->st_value);
            is_written = is_written && edit_write(&edit, &symbol->st_value, value);
        }
    finish(&edit, is_written);
}

enum presence { PRESENCE_UNKNOWN, PRESENCE_ABSENT, PRESENCE_LOADED };

/* For objects_visit_new. An MPI that was unloaded before its first call gives way to the next. */
static bool redirect_object(const struct object *object, void *context)
{
    enum presence *mpi = context;
    if (*mpi == PRESENCE_UNKNOWN)
        *mpi = redirection.path && objects_visit(is_redirected, NULL) ? PRESENCE_LOADED : PRESENCE_ABSENT;
    if (*mpi == PRESENCE_LOADED)
        return redirect_references(object, NULL);
    if (!is_untouched_mpi(object))
        return false;
    redirect_definitions(object);
    if (!redirection.failure)
        objects_visit(redirect_references, NULL);
    return true;
}

void redirect_new_objects(void)
{
    enum presence mpi = PRESENCE_UNKNOWN;
    if (!redirection.failure)
        objects_visit_new(redirect_object, &mpi);
}

static bool is_tool(const struct object *object, void *unused)
{
    (void)unused;
    for (enum entry entry = 0; entry < COLLECTIVE_ENTRY_COUNT; entry++)
        for (enum spelling spelling = 0; spelling < SPELLING_COUNT; spelling++)
            if (object_definition(object, stub_name(entry, spelling)))
                return !is_redirected(object, NULL);
    return false;
}

bool redirect_sees_tool(void)
{
    return objects_visit(is_tool, NULL);
}
