#include "front/object.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

_Static_assert(sizeof(void *) == 8, "only 64-bit ELF, whose relocations have addends, is read");

struct visitor {
    bool (*visit)(const struct object *object, void *context);
    void *context;
};

static int visit_one(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct visitor *visitor = data;
    return visitor->visit(
        &(struct object){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum},
        visitor->context);
}

bool objects_visit(bool (*visit)(const struct object *object, void *context), void *context)
{
    return dl_iterate_phdr(visit_one, &(struct visitor){visit, context});
}

static const ElfW(Phdr) * first_segment(const struct object *object, ElfW(Word) type)
{
    for (size_t index = 0; index < object->segment_count; index++)
        if (object->segments[index].p_type == type)
            return &object->segments[index];
    return NULL;
}

static const ElfW(Phdr) * segment_at(const struct object *object, uintptr_t address)
{
    for (const ElfW(Phdr) *segment = object->segments; segment < object->segments + object->segment_count;
         segment++)
        if (segment->p_type == PT_LOAD && address - object->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

bool object_contains(const struct object *object, uintptr_t address)
{
    return segment_at(object, address) != NULL;
}

static uintptr_t dynamic_value(const struct object *object, ElfW(Sxword) tag)
{
    const ElfW(Phdr) *segment = first_segment(object, PT_DYNAMIC);
    const ElfW(Dyn) *entry = segment ? (const ElfW(Dyn) *)(object->base + segment->p_vaddr) : NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader makes these addresses absolute, except where the dynamic section is read-only. */
static void *dynamic_table(const struct object *object, ElfW(Sxword) tag)
{
    const uintptr_t value = dynamic_value(object, tag);
    return (void *)(!value || object_contains(object, value) ? value : object->base + value);
}

/* Narrows the symbols that may have the name down to one chain of the GNU hash table. */
static void find_chain(const uint32_t *table, const char *name, size_t *first, size_t *end)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    const uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
    const uint32_t *buckets = table + 4 + filter_words * (sizeof(ElfW(Addr)) / sizeof *table);
    *first = *end = bucket_count ? buckets[hash % bucket_count] : 0;
    for (bool is_last = *first == 0; !is_last; ++*end)
        is_last = buckets[bucket_count + *end - first_hashed] & 1;
}

ElfW(Sym) * object_definition(const struct object *object, const char *name)
{
    const uint32_t *gnu_table = dynamic_table(object, DT_GNU_HASH);
    const Elf_Symndx *old_table = gnu_table ? NULL : dynamic_table(object, DT_HASH);
    size_t first = 0, end = old_table ? old_table[1] : 0;
    if (gnu_table)
        find_chain(gnu_table, name, &first, &end);
    ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *strings = dynamic_table(object, DT_STRTAB);
    for (size_t index = first; index < end; index++)
        if (symbols[index].st_shndx != SHN_UNDEF && symbols[index].st_value &&
            strcmp(strings + symbols[index].st_name, name) == 0)
            return &symbols[index];
    return NULL;
}

uintptr_t object_address(const struct object *object, const char *name)
{
    const ElfW(Sym) *symbol = object_definition(object, name);
    return symbol ? object->base + symbol->st_value : 0;
}

/* The first `skipped` relocations name no symbol. */
static bool visit_relocations(const struct object *object, ElfW(Sxword) tag, ElfW(Sxword) size_tag,
                              size_t skipped,
                              bool (*visit)(const struct object *object, struct reference reference))
{
    const ElfW(Rela) *relocations = dynamic_table(object, tag);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *strings = dynamic_table(object, DT_STRTAB);
    const size_t count = dynamic_value(object, size_tag) / sizeof *relocations;
    for (size_t index = skipped; index < count; index++) {
        const struct reference reference = {strings + symbols[ELF64_R_SYM(relocations[index].r_info)].st_name,
                                            (uintptr_t *)(object->base + relocations[index].r_offset),
                                            tag == DT_JMPREL};
        if (!visit(object, reference))
            return false;
    }
    return true;
}

bool object_references(const struct object *object,
                       bool (*visit)(const struct object *object, struct reference reference))
{
    return visit_relocations(object, DT_RELA, DT_RELASZ, dynamic_value(object, DT_RELACOUNT), visit) &&
           visit_relocations(object, DT_JMPREL, DT_PLTRELSZ, 0, visit);
}

/* After relocating, the loader protects the RELRO range, with both of its ends rounded down to a page. */
static int protection_of(const struct object *object, uintptr_t place, uintptr_t page_mask)
{
    const ElfW(Phdr) *sealed = first_segment(object, PT_GNU_RELRO);
    const uintptr_t start = sealed ? object->base + sealed->p_vaddr : 0;
    if (sealed && place >= (start & page_mask) && place < ((start + sealed->p_memsz) & page_mask))
        return PROT_READ;
    const ElfW(Word) flags = segment_at(object, place)->p_flags;
    return PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
}

bool object_write(const struct object *object, uintptr_t *place, uintptr_t value)
{
    const uintptr_t page_mask = -(uintptr_t)getpagesize();
    const int protection = protection_of(object, (uintptr_t)place, page_mask);
    char *page = (char *)((uintptr_t)place & page_mask);
    const size_t bytes = (size_t)((char *)(place + 1) - page);
    if (!(protection & PROT_WRITE) && mprotect(page, bytes, protection | PROT_WRITE) != 0)
        return false;
    *place = value;
    return protection & PROT_WRITE || mprotect(page, bytes, protection) == 0;
}
