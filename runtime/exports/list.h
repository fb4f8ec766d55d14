/* The MPI functions that Tutti intercepts. This header does not include mpi.h: handles are integers in one
 * family of MPIs and pointers in another, and a machine word passes either kind on unharmed. */
#pragma once

#include "mpi/signature.h"

#include <stdint.h>

/* Besides the collectives: each function's name and its number of arguments. To add one, add a row here and
 * define entry_NAME in this folder. It gets the calls of both MPI_NAME and PMPI_NAME, in every language, and
 * only under an MPI that has the function. */
#ifndef ENTRY_POINTS /* profiler/entries.h has another list */
// clang-format off
#define ENTRY_POINTS(X) \
    X(Init, 2) \
    X(Init_thread, 4) \
    X(Finalize, 0) \
    X(Session_init, 3) \
    X(Session_finalize, 1) \
    X(Comm_free, 1) \
    X(Comm_disconnect, 1) \
    X(Comm_dup, 2) \
    X(Comm_dup_with_info, 3) \
    X(Comm_idup, 3) \
    X(Comm_idup_with_info, 4) \
    X(Comm_create, 3) \
    X(Comm_create_group, 4) \
    X(Comm_create_from_group, 5) \
    X(Comm_split, 4) \
    X(Comm_split_type, 5) \
    X(Cart_create, 6) \
    X(Cart_sub, 3) \
    X(Graph_create, 6) \
    X(Dist_graph_create, 9) \
    X(Dist_graph_create_adjacent, 10) \
    X(Intercomm_merge, 3) \
    X(Op_free, 1) \
    X(Type_free, 1)
// clang-format on
#endif

// clang-format off
/* Likewise the calls on requests, which go straight to completion_NAME. */
#define COMPLETION_CALLS(X) \
    X(Start, 1) X(Startall, 2) X(Request_free, 1) X(Cancel, 1) \
    X(Wait, 2) X(Waitall, 3) X(Waitany, 4) X(Waitsome, 5) X(Test, 3) X(Testall, 4) X(Testany, 5) X(Testsome, 5) \
    X(Request_get_status, 3) X(Request_get_status_all, 4) X(Request_get_status_any, 5) X(Request_get_status_some, 5)
// clang-format on

typedef uintptr_t word;

/* Parameters a1 to aN, and the same as arguments. */
#define WORDS_0 void
#define WORDS_1 word a1
#define WORDS_2 WORDS_1, word a2
#define WORDS_3 WORDS_2, word a3
#define WORDS_4 WORDS_3, word a4
#define WORDS_5 WORDS_4, word a5
#define WORDS_6 WORDS_5, word a6
#define WORDS_7 WORDS_6, word a7
#define WORDS_8 WORDS_7, word a8
#define WORDS_9 WORDS_8, word a9
#define WORDS_10 WORDS_9, word a10
#define NAMES_0
#define NAMES_1 a1
#define NAMES_2 NAMES_1, a2
#define NAMES_3 NAMES_2, a3
#define NAMES_4 NAMES_3, a4
#define NAMES_5 NAMES_4, a5
#define NAMES_6 NAMES_5, a6
#define NAMES_7 NAMES_6, a7
#define NAMES_8 NAMES_7, a8
#define NAMES_9 NAMES_8, a9
#define NAMES_10 NAMES_9, a10

/* Expands ENTRY(Name, parameters, arguments), which the user defines, for the collectives and then the rest.
 */
#define EACH_ENTRY EACH_COLLECTIVE_ENTRY ENTRY_POINTS(ENTRY_OF_ROW) COMPLETION_CALLS(ENTRY_OF_ROW)
#define EACH_COLLECTIVE_ENTRY COLLECTIVES(ENTRIES_OF_COLLECTIVE)

#define AS_WORD(kind, name, field) word name,
#define ENTRY_OF_ROW(Name, count) ENTRY(Name, (WORDS_##count), (NAMES_##count))
#define AS_TAIL_WORD(type, name) word name
#define ENTRY_OF_FORM(Name, upper, form, width, groups)                                                      \
    ENTRY(Name, (SIGNATURE(AS_WORD, groups) TAIL_##form(AS_TAIL_WORD)), (NAMES(form, groups)))
#define ENTRIES_OF_COLLECTIVE(...) FORMS_WITH(ENTRY_OF_FORM, __VA_ARGS__)

enum entry {
#define ENTRY(Name, ...) ENTRY_##Name,
    EACH_ENTRY ENTRY_COUNT,
#undef ENTRY
    COLLECTIVE_ENTRY_COUNT = ENTRY_Init
};
