#include "tests/gpu/double/internal.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

struct range {
    struct range *next;
    CUdeviceptr start;
    size_t bytes;
    char *contents; /* of device memory; NULL for pinned host memory */
    CUcontext context;
    bool managed, from_pool;
    CUdeviceptr hole_start, hole_end;
};

static struct range *ranges;

static struct range **find(CUdeviceptr start, size_t bytes)
{
    struct range **link = &ranges;
    while (*link && (start + bytes <= (*link)->start || start >= (*link)->start + (*link)->bytes))
        link = &(*link)->next;
    return link;
}

static void add(struct range range)
{
    range.next = ranges;
    range.context = current_context();
    ranges = malloc(sizeof range);
    require(ranges != NULL, "out of memory");
    *ranges = range;
}

static void drop(struct range **link)
{
    struct range *range = *link;
    if (range->contents)
        munmap((void *)(uintptr_t)range->start, range->bytes);
    else
        record.pinned_bytes -= range->bytes;
    *link = range->next;
    if (!range->managed)
        free(range->contents);
    free(range);
}

void memory_drop_context(CUcontext context)
{
    for (struct range **link = &ranges; *link;)
        if ((*link)->context == context)
            drop(link);
        else
            link = &(*link)->next;
}

char *memory_resolve(CUdeviceptr address, size_t bytes, enum place *place)
{
    const struct range *range = *find(address, bytes);
    *place = !range ? PLACE_PAGEABLE : range->contents ? PLACE_DEVICE : PLACE_PINNED;
    if (range && (address < range->start || address + bytes > range->start + range->bytes))
        return NULL;
    return *place == PLACE_DEVICE ? range->contents + (address - range->start) : (char *)(uintptr_t)address;
}

bool memory_is_reachable(CUdeviceptr address, size_t bytes, CUcontext context)
{
    const struct range *range = *find(address, bytes);
    return !range || ((!range->from_pool || range->context == context) &&
                      (address + bytes <= range->hole_start || address >= range->hole_end));
}

void double_unmap(const void *address, size_t bytes)
{
    struct range *range = *find((uintptr_t)address, bytes);
    require(range != NULL, "a hole outside any allocation");
    range->hole_start = (uintptr_t)address;
    range->hole_end = range->hole_start + bytes;
}

static CUresult allocate(CUdeviceptr *address, struct range range)
{
    if (range.bytes == 0)
        return CUDA_ERROR_INVALID_VALUE;
    void *mapping = mmap(NULL, range.bytes, range.managed ? PROT_READ | PROT_WRITE : PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    range.contents = range.managed ? mapping : calloc(1, range.bytes);
    require(mapping != MAP_FAILED && range.contents, "out of memory");
    *address = range.start = (uintptr_t)mapping;
    add(range);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    BEGIN(true);
    return allocate(address, (struct range){.bytes = bytes});
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    BEGIN(true);
    return flags ? allocate(address, (struct range){.bytes = bytes, .managed = true})
                 : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream)
{
    (void)stream;
    BEGIN(true);
    return allocate(address, (struct range){.bytes = bytes, .from_pool = true});
}

static CUresult release(CUdeviceptr address, bool device)
{
    struct range **link = find(address, 1);
    require(*link && (*link)->start == address && device == ((*link)->contents != NULL), "a bad release");
    require(!streams_use(address, (*link)->bytes), "memory was released under a copy");
    drop(link);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    BEGIN(true);
    return release(address, true);
}

CUresult cuMemHostRegister(void *memory, size_t bytes, unsigned flags)
{
    BEGIN(true);
    if (capture_forbids_call())
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    require(flags == CU_MEMHOSTREGISTER_PORTABLE, "memory was pinned for one context only");
    if (*find((uintptr_t)memory, bytes))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    add((struct range){.start = (uintptr_t)memory, .bytes = bytes});
    record.pinned_bytes += bytes;
    if (record.pinned_bytes > record.peak_pinned_bytes)
        record.peak_pinned_bytes = record.pinned_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    *memory = malloc(bytes);
    require(*memory && flags == 0, "out of memory, or a flag that the double does not have");
    return cuMemHostRegister(*memory, bytes, CU_MEMHOSTREGISTER_PORTABLE);
}

CUresult cuMemHostUnregister(void *memory)
{
    BEGIN(true);
    return release((uintptr_t)memory, false);
}

static void read_attribute(const struct range *range, CUpointer_attribute attribute, void *value)
{
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = range->contents ? CU_MEMORYTYPE_DEVICE : range->bytes ? CU_MEMORYTYPE_HOST : 0;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = range->managed;
        break;
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)value = range->from_pool ? NULL : range->context;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = range->context ? (int)(range->context - contexts) : CU_DEVICE_INVALID;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)value = range->start;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = range->bytes;
        break;
    default:
        require(false, "an attribute that the double does not have");
    }
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    BEGIN(false);
    record.pointer_queries++;
    static const struct range unknown;
    const struct range *range = *find(address, 1);
    for (unsigned index = 0; index < count; index++)
        read_attribute(range ? range : &unknown, attributes[index], values[index]);
    return CUDA_SUCCESS;
}
