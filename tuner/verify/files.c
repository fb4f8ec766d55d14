#include "tuner/verify/files.h"

#include "base/file.h"
#include "table/folder.h"
#include "tuner/candidates/validity.h"

/* Returns 1, after saying so, if the table's jobs would warn that another may have been meant. */
static int check_for_twin(const struct folder *folder, const struct folder_table *table)
{
    struct error doubt;
    if (!table->is_known || folder_choose(folder, &table->cluster, &doubt) != table || !*doubt.message)
        return 0;
    error_print("%s", doubt.message);
    return 1;
}

bool verify_files(const char *path, const char *except, int *rules, struct error *error)
{
    struct folder folder;
    if (!folder_read(path, &folder, error))
        return false;
    int faults = 0;
    for (size_t index = 0; index < folder.count; index++)
        if (!except || !file_same(folder.tables[index].path, except))
            faults += validity_check_file(folder.tables[index].path, rules) +
                      check_for_twin(&folder, &folder.tables[index]);
    const bool is_empty = !folder.count;
    folder_free(&folder);
    if (is_empty)
        return error_set(error, "%s holds no table; make one with 'tutti tune'", path);
    return !faults || error_set(error, "%s has %d mistake%s; correct %s, or run 'tutti tune' again", path,
                                faults, faults == 1 ? "" : "s", faults == 1 ? "it" : "them");
}
