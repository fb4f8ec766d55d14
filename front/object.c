#include "front/object.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

_Static_assert(sizeof(void *) == 8, "only 64-bit ELF, whose relocations have addends, is read");

struct visitor {
    bool (*visit)(const struct object *object, void *context);
    void *context;
    size_t skipped; /* how many more objects to pass over */
};

static int visit_one(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct visitor *visitor = data;
    if (visitor->skipped) {
        visitor->skipped--;
        return false;
    }
    return visitor->visit(
        &(struct object){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum},
        visitor->context);
}

bool objects_visit(bool (*visit)(const struct object *object, void *context), void *context)
{
    return dl_iterate_phdr(visit_one, &(struct visitor){visit, context, 0});
}

static int count_one(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info, (void)size;
    ++*(size_t *)count;
    return false;
}

/* The loader counts the objects that it appends to its list, and locks the list around this callback. */
static int visit_last_ones(struct dl_phdr_info *info, size_t size, void *data)
{
    static unsigned long long seen;
    (void)size;
    struct visitor *visitor = data;
    const unsigned long long added = info->dlpi_adds - seen;
    size_t count = 0;
    if (!added)
        return true;
    if (seen)
        dl_iterate_phdr(count_one, &count);
    seen = info->dlpi_adds;
    visitor->skipped = count > added ? count - added : 0;
    dl_iterate_phdr(visit_one, visitor);
    return true;
}

void objects_visit_new(bool (*visit)(const struct object *object, void *context), void *context)
{
    dl_iterate_phdr(visit_last_ones, &(struct visitor){visit, context, 0});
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

/* Narrows the symbols that may have the name down to one chain of the GNU hash table. Its Bloom filter
 * answers for most objects, without touching their other pages. */
static void find_chain(const uint32_t *table, const char *name, size_t *first, size_t *end)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    const uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
    const uint64_t *filter = (const uint64_t *)(table + 4);
    const uint32_t *buckets = (const uint32_t *)(filter + filter_words);
    const bool may_have = bucket_count && filter[hash / 64 & (filter_words - 1)] >> hash % 64 & 1;
    *first = *end = may_have ? buckets[hash % bucket_count] : 0;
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
    if (first == end)
        return NULL;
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
                              size_t skipped, bool (*visit)(struct reference reference, void *context),
                              void *context)
{
    const ElfW(Rela) *relocations = dynamic_table(object, tag);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *strings = dynamic_table(object, DT_STRTAB);
    const size_t count = dynamic_value(object, size_tag) / sizeof *relocations;
    for (size_t index = skipped; index < count; index++) {
        const struct reference reference = {strings + symbols[ELF64_R_SYM(relocations[index].r_info)].st_name,
                                            (uintptr_t *)(object->base + relocations[index].r_offset),
                                            tag == DT_JMPREL};
        if (!visit(reference, context))
            return false;
    }
    return true;
}

bool object_references(const struct object *object, bool (*visit)(struct reference reference, void *context),
                       void *context)
{
    return visit_relocations(object, DT_RELA, DT_RELASZ, dynamic_value(object, DT_RELACOUNT), visit,
                             context) &&
           visit_relocations(object, DT_JMPREL, DT_PLTRELSZ, 0, visit, context);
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

static bool protect(const struct edit *edit, int protection)
{
    return mprotect((void *)edit->start, edit->end - edit->start, protection) == 0;
}

bool edit_finish(struct edit *edit)
{
    const bool is_open = edit->segment != NULL;
    edit->segment = NULL;
    return !is_open || protect(edit, edit->protection);
}

/* Widens the writable range, so that a table costs a system call per page and not two per word. */
static bool make_writable(struct edit *edit, uintptr_t place)
{
    const uintptr_t page_bytes = (uintptr_t)getpagesize(), page = place & -page_bytes;
    const int protection = protection_of(edit->object, place, -page_bytes);
    const ElfW(Phdr) *segment = segment_at(edit->object, place);
    if (protection & PROT_WRITE || (segment == edit->segment && page >= edit->start && page < edit->end))
        return true;
    if (segment != edit->segment) {
        if (!edit_finish(edit))
            return false;
        *edit = (struct edit){edit->object, segment, page, page, protection};
    }
    if (page < edit->start)
        edit->start = page;
    else
        edit->end = page + page_bytes;
    return protect(edit, protection | PROT_WRITE);
}

bool edit_write(struct edit *edit, uintptr_t *place, uintptr_t value)
{
    if (!make_writable(edit, (uintptr_t)place))
        return false;
    *place = value;
    return true;
}
