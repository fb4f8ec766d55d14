#include "probe/formats/load.h"
#include "tests/fuzz/fabric_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fabric *fabric;
    struct fabric_source source;
    struct error error;
    if (!fabric_load("tests/fuzz/ibnetdiscover/ports.txt", NULL, &fabric, &source, &error))
        abort();
    ibroute_read(fuzzed_text(data, size), fabric, &source, &error);
    check_and_free(fabric);
    return 0;
}
