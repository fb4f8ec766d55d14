#include "tests/support/defect.h"

#include <stdlib.h>

bool defect_calls_are_served(void)
{
    return getenv("EXPECT_SERVED") != NULL;
}

static bool is_served(const struct trial *trial)
{
    return defect_calls_are_served() && trial->entry != ENTRY_PROFILING && job_size(trial->communicator) > 1;
}

static bool compares(const struct trial *trial)
{
    return trial->operation == OPERATION_MIN || trial->operation == OPERATION_MAX;
}

#ifdef OPEN_MPI
static void avoid(struct trial *trial)
{
    /* 4.1.4 compares the first as signed and the second as unsigned. */
    if (compares(trial) &&
        (trial->element->handle == MPI_UNSIGNED_LONG || trial->element->handle == MPI_OFFSET))
        trial->element = operand_type_of(MPI_INT64_T);
    /* On one rank, its alltoallw takes displacements for elements. */
    if (trial->collective == COLLECTIVE_ALLTOALLW && job_size(trial->communicator) == 1)
        trial->scattered = false;
    /* Its temporary buffers assume a positive extent. */
    if (trial->input_layout == LAYOUT_BACKWARD)
        trial->input_layout = LAYOUT_PADDED;
    if (trial->output_layout == LAYOUT_BACKWARD)
        trial->output_layout = LAYOUT_PADDED;
}
#else
static void avoid(struct trial *trial)
{
    /* MPICH 4.0.2 compares all unsigned types as signed. */
    if (compares(trial) && trial->element->first.kind == FIELD_UNSIGNED)
        trial->element = operand_type_of(MPI_INT64_T);
    /* It reads from the address MPI_IN_PLACE above 2 KiB, unless the root is rank 0. */
    if (trial->collective == COLLECTIVE_REDUCE && trial->in_place &&
        trial->length * trial->element->extent > 2048)
        trial->root = 0;
    /* It copies the result to the front with memcpy, and asserts that the two places do not overlap. */
    if (trial->collective == COLLECTIVE_REDUCE_SCATTER && trial->in_place)
        trial->spread = SPREAD_EQUAL;
    /* On one rank, its allgatherv ignores the displacement. */
    if (trial->collective == COLLECTIVE_ALLGATHERV && job_size(trial->communicator) == 1)
        trial->scattered = false;
    const struct collective_traits *traits = &collective_traits[trial->collective];
    /* Its non-commutative reduce-scatters step by the true extent. */
    if (traits->reduces && traits->input != BUFFER_ONE && trial->operation == OPERATION_USER_COMPOSE)
        trial->input_layout = LAYOUT_PLAIN;
    /* It reports a truncation when a long message's fragments cut a wide element or a pair with a hole. */
    const struct operand_type *element = trial->element;
    const bool has_hole = element->first.bytes + element->second.bytes < element->extent;
    if ((has_hole || (element->extent > 8 && !traits->reduces)) && trial->length > 16)
        trial->element = operand_type_of(MPI_2INT);
}
#endif

void defect_avoid(struct trial *trial)
{
    if (is_served(trial))
        return;
    /* Both MPIs plan this by the local datatype: Open MPI its algorithm, and MPICH its chunks. */
    if (trial->collective == COLLECTIVE_ALLGATHERV)
        trial->input_layout = trial->output_layout = LAYOUT_PLAIN;
    avoid(trial);
}
