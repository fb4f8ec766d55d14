#include "tests/fuzz/fabric_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fabric *fabric = NULL;
    slurm_read(fuzzed_text(data, size), &fabric, &(struct fabric_source){0}, &(struct error){0});
    check_and_free(fabric);
    fabric = NULL;
    slurm_yaml_read(fuzzed_text(data, size), &fabric, &(struct fabric_source){0}, &(struct error){0});
    check_and_free(fabric);
    return 0;
}
