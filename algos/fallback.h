/* Why a call did not run the algorithm that the table or TUTTI_FORCE names, with the text that TUTTI_STATS
 * prints. */
#pragma once

// clang-format off
#define FALLBACKS(X) \
    X(NONE, "") \
    X(NO_TABLE, "no table is loaded") \
    X(SETTINGS_DIFFER, "the ranks' settings differ") \
    X(FAULT_TOLERANCE, "the MPI's fault tolerance is on") \
    X(FOREIGN_MEMORY, "a rank may use GPU memory that Tutti cannot reach; see TUTTI_HOST_BUFFERS") \
    X(ONE_RANK, "the communicator has one rank") \
    X(INTERCOMMUNICATOR, "intercommunicators, and those that join two jobs, go native") \
    X(UNSEEN, "the communicator is being freed, or Tutti did not see it being made") \
    X(NO_RULE, "the table has no rule within 2x of this shape") \
    X(UNKNOWN_ALGORITHM, "the table's rule is not valid") \
    X(PLACEMENT, "the algorithm does not apply to this placement or rank count") \
    X(NO_RESOURCES, "a rank had no memory or communicator to spare") \
    X(NO_SHARED_MEMORY, "shared memory was unavailable or over the memory cap") \
    X(NO_SINGLE_COPY, "single-copy access is denied") \
    X(NO_TOPOLOGY, "the topology does not cover these hosts") \
    X(OPERATION, "this operation and datatype are left to the MPI") \
    X(OTHER_ORDER, "the blocking call's algorithm would round differently") \
    X(TOO_LONG, "the operands are too long for the memory cap") \
    X(TOO_LARGE, "at this shape and size the algorithm would exceed the memory cap or the step limit") \
    X(DEVICE_MEMORY, "the MPI may be given GPU buffers") \
    X(INVALID, "the arguments are invalid")
// clang-format on

enum fallback {
#define X(name, text) FALLBACK_##name,
    FALLBACKS(X) FALLBACK_COUNT
#undef X
};
