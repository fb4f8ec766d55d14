#include "tests/fuzz/fabric_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fabric *fabric = NULL;
    fabric_parse((const char *)data, size, "input", &fabric, &(struct error){0});
    check_and_free(fabric);
    return 0;
}
