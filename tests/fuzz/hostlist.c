#include "model/hostlist.h"
#include "tests/fuzz/fabric_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct hostlist hosts = {0};
    hostlist_parse_file(fuzzed_text(data, size).contents, "input", &hosts, &(struct error){0});
    for (int i = 0; i < hosts.count; i++)
        assert(*hosts.names[i] && strlen(hosts.names[i]) < FABRIC_NAME_CAPACITY);
    hostlist_free(&hosts);
    return 0;
}
