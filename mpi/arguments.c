#include "mpi/arguments.h"

#define AS_TAIL_ARGUMENT(type, name) a->name
#define FORM(Name, upper, form, width, groups)                                                               \
    static int pass_##Name(const struct arguments *a)                                                        \
    {                                                                                                        \
        return mpi.Name(SIGNATURE(AS_##width##_ARGUMENT, groups) TAIL_##form(AS_TAIL_ARGUMENT));             \
    }
COLLECTIVES(FORMS_OF)
#undef FORM

int arguments_pass_on(const struct arguments *a)
{
#define FORM(Name, upper, form, width, groups)                                                               \
    [COLLECTIVE_##upper][FORM_##form][IS_LARGE_##width] = pass_##Name,
    static int (*const passes[COLLECTIVE_BLOCKING_COUNT][FORM_PERSISTENT + 1][2])(
        const struct arguments *) = {COLLECTIVES(FORMS_OF)};
    return passes[a->collective][a->form][a->large](a);
}
