/* Memory for one call at a time. Each thread has its own, whatever communicators it uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A buffer that grows on demand. A zeroed one is empty. */
struct scratch {
    char *memory;
    size_t bytes, kept_bytes; /* the second is what the budget knows of */
};

enum { WORKSPACE_WORK_BYTES = 1 << 20 };

struct workspace {
    struct scratch steps;      /* a generator's scratch */
    struct scratch input_copy; /* for an in-place call of an algorithm that needs separate buffers */
    struct scratch flights;    /* the queue of a call with many messages in flight */
    struct scratch blocks;     /* the block lists of a call with varying counts */
    struct scratch operands;   /* a reduction's, packed */
    struct scratch slots;      /* its short blocks, padded to one length */
    _Alignas(
        64) char work[WORKSPACE_WORK_BYTES]; /* for shared-memory algorithms; resident only as far as used */
};

/* Returns this thread's workspace, or NULL when out of memory. It is freed when the thread ends. */
struct workspace *workspace_try(void);

/* The same, but ends the process when out of memory: other ranks are already waiting for this one. */
struct workspace *workspace_create(void);

extern __attribute__((visibility("hidden"),
                      tls_model("initial-exec"))) _Thread_local struct workspace *workspace_own;

static inline struct workspace *workspace_get(void)
{
    return __builtin_expect(workspace_own != NULL, 1) ? workspace_own : workspace_create();
}

/* Between calls: frees the scratch that this thread has kept, and returns whether there was any. */
bool workspace_trim(void);

/* Returns at least `bytes`, aligned to a cache line, or NULL when out of memory. The old contents are lost.
 */
char *scratch_reserve(struct scratch *scratch, size_t bytes);

/* After a call: keeps the memory for the next one if the budget allows, and frees it if not. */
void scratch_settle(struct scratch *scratch, size_t cap_bytes);

void scratch_free(struct scratch *scratch);
