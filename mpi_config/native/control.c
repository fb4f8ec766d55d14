#include "mpi_config/native/control.h"

#include <mpi.h>
#include <string.h>

enum { UNDO_CAPACITY = 8 };

static struct {
    int index, value;
} undo[UNDO_CAPACITY];
static int undo_count;

void control_open(void)
{
    int provided;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
}

void control_close(void)
{
    control_undo();
    MPI_T_finalize();
}

bool control_exists(const char *name)
{
    int index;
    return MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS;
}

static bool exchange(int index, int value, int *old)
{
    MPI_T_cvar_handle handle;
    int count;
    if (MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS)
        return false;
    const bool written = count == 1 && MPI_T_cvar_read(handle, old) == MPI_SUCCESS &&
                         MPI_T_cvar_write(handle, &value) == MPI_SUCCESS;
    MPI_T_cvar_handle_free(&handle);
    return written;
}

bool control_set(const char *name, int value)
{
    const bool written = undo_count < UNDO_CAPACITY &&
                         MPI_T_cvar_get_index(name, &undo[undo_count].index) == MPI_SUCCESS &&
                         exchange(undo[undo_count].index, value, &undo[undo_count].value);
    undo_count += written;
    return written;
}

void control_undo(void)
{
    for (int ignored; undo_count > 0; undo_count--)
        exchange(undo[undo_count - 1].index, undo[undo_count - 1].value, &ignored);
}

/* Without line breaks a name runs on from the previous meaning, so only its end can be matched. */
int control_choice_in(const char *description, const char *choice)
{
    const size_t length = strlen(choice);
    int number = 0;
    for (const char *dash = description; (dash = strstr(dash, " - ")); dash += 3, number++) {
        const char *end = dash;
        while (end > description && end[-1] == ' ')
            end--;
        const size_t before = (size_t)(end - description);
        if (before >= length && strncmp(end - length, choice, length) == 0 &&
            (before == length || description[before - length - 1] != '_'))
            return number;
    }
    return -1;
}

int control_find_choice(const char *name, const char *choice)
{
    char description[4096];
    int index, name_length = 0, length = sizeof description, verbosity, binding, scope;
    MPI_Datatype type;
    MPI_T_enum values;
    if (MPI_T_cvar_get_index(name, &index) != MPI_SUCCESS ||
        MPI_T_cvar_get_info(index, NULL, &name_length, &verbosity, &type, &values, description, &length,
                            &binding, &scope) != MPI_SUCCESS)
        return -1;
    return control_choice_in(description, choice);
}
