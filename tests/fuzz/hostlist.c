#include "fabric/hostlist.h"
#include "tests/fuzz/fabric_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct hostlist hosts = {0};
    char *text = malloc(size ? size : 1);
    memcpy(text, data, size);
    hostlist_parse_file(scan_tidy(text, size), "input", &hosts, &(struct error){0});
    for (int i = 0; i < hosts.count; i++)
        assert(*hosts.names[i] && strlen(hosts.names[i]) < FABRIC_NAME_CAPACITY);
    hostlist_free(&hosts);
    free(text);
    return 0;
}
