/* How the dynamic loader, the linker, the address sanitizer and the command meet the front. */
#include "front/hooks.h"

#include "front/attach.h"
#include "front/redirect.h"
#include "front/stubs.h"

static bool is_disabled;

void tutti_front_disable(void)
{
    is_disabled = true;
}

/* A constructor too, since a program that was built for gprof has its own __gmon_start__, and libtutti.so may
 * itself be opened late. */
__attribute__((constructor)) static void notice(void)
{
    stubs_prepare_with(attach);
    if (!is_disabled)
        redirect_new_objects();
}

/* The C library's start files make every object call this name, if it exists, after relocation and before the
 * object's own constructors. So an MPI is redirected before anyone can have copied an address from it,
 * whether it came with the program or through dlopen. */
EXPORT void __gmon_start__(void);
void __gmon_start__(void)
{
    notice();
}

/* Without this the sanitizer refuses to start behind any preload. The front hides none of its functions. */
EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

/* A linker drops a library that defines nothing which the program uses. These keep -ltutti. They lie at
 * address zero, in a section that is not loaded, and the dynamic loader passes over such symbols. */
#define ANCHOR(name) ".globl " #name "\n.type " #name ", %function\n" #name ":\n"
#define FORTRAN_ANCHORS(name) ANCHOR(name##_) ANCHOR(name##_f08_)
__asm__(".pushsection .tutti.anchors, \"\"\n" ANCHOR(MPI_Init) ANCHOR(MPI_Init_thread) ANCHOR(MPI_Barrier)
            ANCHOR(MPI_Bcast) ANCHOR(MPI_Allreduce) FORTRAN_ANCHORS(mpi_init)
                FORTRAN_ANCHORS(mpi_init_thread) ".byte 0\n.popsection");
