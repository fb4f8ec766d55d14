#include "algos/workspace.h"

#include "base/budget.h"
#include "base/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE_BYTES = 64 };

static pthread_key_t key;
static bool has_key;
_Thread_local struct workspace *workspace_own;

static void destroy(void *value)
{
    struct workspace *workspace = value;
    scratch_free(&workspace->steps);
    scratch_free(&workspace->input_copy);
    scratch_free(&workspace->flights);
    scratch_free(&workspace->blocks);
    scratch_free(&workspace->operands);
    scratch_free(&workspace->slots);
    free(workspace);
    workspace_own = NULL;
}

static void create_key(void)
{
    has_key = pthread_key_create(&key, destroy) == 0;
}

struct workspace *workspace_try(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    void *memory;
    if (workspace_own || posix_memalign(&memory, CACHE_LINE_BYTES, sizeof *workspace_own) != 0)
        return workspace_own;
    workspace_own = memset(memory, 0, offsetof(struct workspace, work));
    pthread_once(&once, create_key);
    if (has_key)
        pthread_setspecific(key, workspace_own);
    return workspace_own;
}

struct workspace *workspace_create(void)
{
    if (!workspace_try()) {
        error_print("a thread is out of memory for its first collective");
        abort();
    }
    return workspace_own;
}

bool workspace_trim(void)
{
    struct workspace *workspace = workspace_own;
    if (!workspace ||
        !(workspace->steps.kept_bytes + workspace->input_copy.kept_bytes + workspace->operands.kept_bytes))
        return false;
    scratch_free(&workspace->steps);
    scratch_free(&workspace->input_copy);
    scratch_free(&workspace->operands);
    return true;
}

char *scratch_reserve(struct scratch *scratch, size_t bytes)
{
    if (scratch->memory && bytes <= scratch->bytes)
        return scratch->memory;
    scratch_free(scratch);
    void *memory;
    if (posix_memalign(&memory, CACHE_LINE_BYTES, bytes ? bytes : 1) != 0)
        return NULL;
    *scratch = (struct scratch){memory, bytes, 0};
    return memory;
}

void scratch_settle(struct scratch *scratch, size_t cap_bytes)
{
    if (scratch->bytes == scratch->kept_bytes)
        return;
    if (budget_take(scratch->bytes, cap_bytes))
        scratch->kept_bytes = scratch->bytes;
    else
        scratch_free(scratch);
}

void scratch_free(struct scratch *scratch)
{
    budget_return(scratch->kept_bytes);
    free(scratch->memory);
    *scratch = (struct scratch){0};
}
