/* The loader appends each library to a public list, so one pointer, the last entry's link, shows whether
 * anything has been loaded since. That entry must never be freed, and holding on to whichever library is last
 * would keep the application from unloading it. So Tutti appends an empty library of its own, a marker. */
#include "gpu/presence.h"

#include "base/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct link_map unknown_library;
static struct link_map *const volatile unknown_link = &unknown_library;
struct link_map *const volatile *_Atomic gpu_presence_link = &unknown_link;
void *_Atomic gpu_presence_driver;

struct marker {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[3];
    ElfW(Dyn) dynamic[6];
    ElfW(Sym) symbols[1];
    Elf_Symndx hash[4];
    char strings[1];
};

/* The linker's name for this library's own header, which supplies the machine and its ABI. */
extern __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;

static bool write_marker(int file)
{
    size_t dynamic = offsetof(struct marker, dynamic);
    struct marker marker = {
        .header = __ehdr_start,
        .segments = {{.p_type = PT_LOAD,
                      .p_flags = PF_R | PF_W,
                      .p_filesz = sizeof marker,
                      .p_memsz = sizeof marker,
                      .p_align = (size_t)getpagesize()},
                     {.p_type = PT_DYNAMIC,
                      .p_flags = PF_R | PF_W,
                      .p_offset = dynamic,
                      .p_vaddr = dynamic,
                      .p_filesz = sizeof marker.dynamic,
                      .p_memsz = sizeof marker.dynamic},
                     /* Without this the loader would make every stack executable. */
                     {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W}},
        .dynamic = {{DT_HASH, {offsetof(struct marker, hash)}},
                    {DT_SYMTAB, {offsetof(struct marker, symbols)}},
                    {DT_SYMENT, {sizeof marker.symbols[0]}},
                    {DT_STRTAB, {offsetof(struct marker, strings)}},
                    {DT_STRSZ, {sizeof marker.strings}}},
        .hash = {1, 1},
    };
    marker.header.e_type = ET_DYN;
    marker.header.e_phoff = offsetof(struct marker, segments);
    marker.header.e_phnum = sizeof marker.segments / sizeof marker.segments[0];
    marker.header.e_entry = marker.header.e_shoff = marker.header.e_shnum = marker.header.e_shstrndx = 0;
    return write(file, &marker, sizeof marker) == sizeof marker;
}

/* The file stays open, and is named by process number rather than "self", because debuggers open it too. */
static struct link_map *append_marker(void)
{
    char folder[PATH_MAX], path[PATH_MAX + 16];
    int file = realpath("/proc/self/fd", folder) ? memfd_create("tutti-marker", MFD_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    snprintf(path, sizeof path, "%s/%d", folder, file);
    void *library = write_marker(file) ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;
    struct link_map *entry = NULL;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &entry) != 0)
        close(file);
    return entry;
}

static int read_load_count(struct dl_phdr_info *object, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = object->dlpi_adds;
    return 1;
}

/* A failed dlopen searches the disk, so it is tried only when something new has been loaded. */
static void *open_if_loaded(void)
{
    static atomic_ullong loads_without_driver;
    unsigned long long loads = 0;
    dl_iterate_phdr(read_load_count, &loads);
    if (loads == loads_without_driver)
        return NULL;
    void *driver = dlopen("libcuda.so.1", RTLD_NOLOAD | RTLD_LAZY);
    if (!driver) {
        loader_forget_error();
        loads_without_driver = loads;
    }
    return driver;
}

/* Takes no lock of its own, since a caller inside a library's constructor already holds the loader's. Threads
 * may publish markers in any order: each one has no driver before it. */
void *gpu_presence_find(void)
{
    static atomic_ullong searches;
    if (gpu_presence_driver || !gpu_may_be_loaded())
        return gpu_presence_driver;
    /* Markers are never unloaded, so a program that keeps loading libraries gets them ever more rarely. */
    unsigned long long search = ++searches;
    struct link_map *marker = (search & (search - 1)) == 0 ? append_marker() : NULL;
    void *found = open_if_loaded();
    if (found)
        gpu_presence_driver = found;
    else if (marker)
        gpu_presence_link = &marker->l_next;
    return found;
}
