/* Every collective in every form, those among neighbours included, against a reference.
 *
 * usage: forms [LONGEST_BYTES] */
#include "tests/support/trial.h"

static void run_forms(MPI_Comm graph, long longest_bytes)
{
    static const struct {
        MPI_Datatype type;
        enum operation operation;
        int length;
    } cases[] = {
        {MPI_INT, OPERATION_SUM, 0},           {MPI_DOUBLE, OPERATION_SUM, 2},
        {MPI_DOUBLE_INT, OPERATION_MAXLOC, 6}, {MPI_UNSIGNED, OPERATION_USER_COMPOSE, 62},
        {MPI_INT64_T, OPERATION_BXOR, 2310},   {MPI_UNSIGNED, OPERATION_USER_SUM, 20002},
        {MPI_DOUBLE, OPERATION_SUM, 70002},    {MPI_INT64_T, OPERATION_BXOR, 300008},
    };
    const int rank = job_rank(graph), ranks = job_size(graph);
    for (int index = 0; index < (int)LENGTH(cases); index++)
        for (enum form form = 0; form < FORM_COUNT; form++) {
            const struct operand_type *element = operand_type_of(cases[index].type);
            const uint64_t seed = (uint64_t)index * FORM_COUNT + form, own = job_hash(seed, (uint64_t)rank);
            if (cases[index].length * (long)element->extent <= longest_bytes)
                trial_run_each(
                    (struct trial){.form = form,
                                   .communicator = graph,
                                   .element = element,
                                   .operation = cases[index].operation,
                                   .length = cases[index].length,
                                   .root = (index + (int)form) % ranks,
                                   .in_place = (index + form) % 3 == 0,
                                   .seed = seed,
                                   .input_layout = own % 2 ? own / 2 % LAYOUT_COUNT : LAYOUT_PLAIN,
                                   .output_layout = own / 64 % 2 ? own / 128 % LAYOUT_COUNT : LAYOUT_PLAIN,
                                   .scattered = own >> 20 & 1,
                                   .entry = own >> 21 & 1 ? ENTRY_LARGE_COUNT : ENTRY_PLAIN});
        }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int round = 0; job_start_round(round); round++) {
        MPI_Comm graph = trial_complete_graph(job_world);
        run_forms(graph, job_argument(argc, argv, 1, 100000));
        MPI_Comm_free(&graph);
    }
    return MPI_Finalize();
}
