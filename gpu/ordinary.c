#include "gpu/ordinary.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The usual limit. Under any other, the kernel still maps nothing else within 128 MiB of the stack's top. */
enum { STACK_BYTES = 8 << 20 };

extern void *__libc_stack_end;

struct gpu_ordinary_memory gpu_ordinary_memory = {.heap_start = UINTPTR_MAX};

static int find_data(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const ElfW(Phdr) *segment = program->dlpi_phdr; segment < program->dlpi_phdr + program->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
            gpu_ordinary_memory.data_start = program->dlpi_addr + segment->p_vaddr;
            gpu_ordinary_memory.data_bytes = segment->p_memsz;
        }
    return 1;
}

/* The kernel lists it after the command's name, which may hold any character. Failing that, the heap is known
 * only from its present end on. */
static uintptr_t find_heap_start(void)
{
    enum { NAME_FIELD = 2, HEAP_FIELD = 47 };
    char line[2048] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    const char *field = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file)
        fclose(file);
    for (int number = NAME_FIELD; field && number < HEAP_FIELD; number++)
        field = strchr(field + 1, ' ');
    const uintptr_t start = field ? strtoull(field, NULL, 10) : 0, end = (uintptr_t)sbrk(0);
    return start && start < end ? start : end;
}

void gpu_find_ordinary_memory(void)
{
    gpu_ordinary_memory.heap_start = find_heap_start();
    gpu_ordinary_memory.stack_start = (uintptr_t)__libc_stack_end - STACK_BYTES;
    gpu_ordinary_memory.stack_bytes = STACK_BYTES;
    dl_iterate_phdr(find_data, NULL);
}
