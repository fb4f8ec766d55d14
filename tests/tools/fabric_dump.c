/* Prints a fabric as Tutti's own file, which is equal for equal fabrics, and its notes on stderr.
 *
 * usage: fabric_dump TOPOLOGY [ROUTES]
 *        fabric_dump --live */
#include "probe/fabric_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_FAILURE;
    struct fabric *fabric;
    struct fabric_source source;
    struct error error;
    if (strcmp(argv[1], "--live") == 0 ? !fabric_discover(&fabric, &source, &error)
                                       : !fabric_load(argv[1], argv[2], &fabric, &source, &error)) {
        error_print("%s", error.message);
        return EXIT_FAILURE;
    }
    for (int i = 0; i < source.note_count; i++)
        error_print("%s", source.notes[i]);
    size_t length;
    char *text = fabric_format(fabric, &length);
    const bool written = text && fwrite(text, 1, length, stdout) == length;
    free(text);
    fabric_free(fabric);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
