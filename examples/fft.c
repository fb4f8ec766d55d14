/* A distributed 3-D FFT, the classic user of alltoall. A plain MPI program: it knows nothing of Tutti.
 *
 * usage: fft [points_per_side [round_trips]]
 *
 * The cube is cut into slabs. A transform is 2-D FFTs of a rank's planes, an alltoall that turns the slabs,
 * and 1-D FFTs along the third axis. Prints the seconds that the round trips took, after checking them. */
#include <complex.h>
#include <fftw3.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

struct cube {
    int rank, ranks, side, planes;
    size_t points;          /* on this rank */
    fftw_complex *space;    /* [own x][y][z] */
    fftw_complex *blocks;   /* [peer][own x][peer's y][z] */
    fftw_complex *spectrum; /* [x][own y][z] */
    fftw_plan in_planes[2], across_planes[2];
};

enum { FORWARD, BACKWARD };

static struct cube make_cube(int rank, int ranks, int side)
{
    struct cube cube = {rank, ranks, side, side / ranks, .points = (size_t)side * side * (side / ranks)};
    cube.space = fftw_alloc_complex(cube.points);
    cube.blocks = fftw_alloc_complex(cube.points);
    cube.spectrum = fftw_alloc_complex(cube.points);
    if (!cube.space || !cube.blocks || !cube.spectrum) {
        fprintf(stderr, "fft: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    const int plane[] = {side, side}, lines = cube.planes * side;
    /* Estimated plans are the same in every run, so two runs differ only in their MPI. */
    for (int way = FORWARD; way <= BACKWARD; way++) {
        const int sign = way == FORWARD ? FFTW_FORWARD : FFTW_BACKWARD;
        cube.in_planes[way] = fftw_plan_many_dft(2, plane, cube.planes, cube.space, NULL, 1, side * side,
                                                 cube.space, NULL, 1, side * side, sign, FFTW_ESTIMATE);
        cube.across_planes[way] = fftw_plan_many_dft(1, &side, lines, cube.spectrum, NULL, lines, 1,
                                                     cube.spectrum, NULL, lines, 1, sign, FFTW_ESTIMATE);
    }
    return cube;
}

static void regroup(const struct cube *cube, int way)
{
    const size_t run = (size_t)cube->planes * cube->side;
    const double scale = 1 / pow(cube->side, 3);
    for (int x = 0; x < cube->planes; x++)
        for (int peer = 0; peer < cube->ranks; peer++) {
            fftw_complex *space = cube->space + (x * cube->ranks + peer) * run;
            fftw_complex *block = cube->blocks + (peer * cube->planes + x) * run;
            for (size_t i = 0; way == FORWARD && i < run; i++)
                block[i] = space[i];
            for (size_t i = 0; way == BACKWARD && i < run; i++)
                space[i] = block[i] * scale;
        }
}

static void exchange(const struct cube *cube, const fftw_complex *from, fftw_complex *to)
{
    const int count = (int)(cube->points / cube->ranks);
    MPI_Alltoall(from, count, MPI_C_DOUBLE_COMPLEX, to, count, MPI_C_DOUBLE_COMPLEX, MPI_COMM_WORLD);
}

static void forward(const struct cube *cube)
{
    fftw_execute(cube->in_planes[FORWARD]);
    regroup(cube, FORWARD);
    exchange(cube, cube->blocks, cube->spectrum);
    fftw_execute(cube->across_planes[FORWARD]);
}

static void backward(const struct cube *cube)
{
    fftw_execute(cube->across_planes[BACKWARD]);
    exchange(cube, cube->spectrum, cube->blocks);
    regroup(cube, BACKWARD);
    fftw_execute(cube->in_planes[BACKWARD]);
}

static fftw_complex initial_value(const struct cube *cube, size_t point)
{
    const double place = (double)(cube->rank * cube->points + point);
    return sin(place) + I * cos(0.37 * place);
}

/* A round trip would also survive an alltoall that moved nothing. So the spectrum's last coefficient is
 * compared with its definition, on the rank that holds it. */
static double spectrum_error(const struct cube *cube)
{
    const size_t side = cube->side;
    fftw_complex sum = 0;
    for (size_t point = 0; point < cube->points; point++) {
        const size_t place = cube->rank * cube->points + point;
        const size_t phase = (place / side / side + place / side + place) % side; /* x + y + z */
        sum += cube->space[point] * cexp(2 * acos(-1) * I * (double)phase / cube->side);
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_C_DOUBLE_COMPLEX, MPI_SUM, MPI_COMM_WORLD);
    forward(cube);
    const double error = cabs(cube->spectrum[cube->points - 1] - sum) / pow(cube->side, 1.5);
    return cube->rank == cube->ranks - 1 ? error : 0;
}

static int run(int rank, int ranks, int side, int round_trips)
{
    const struct cube cube = make_cube(rank, ranks, side);
    for (size_t point = 0; point < cube.points; point++)
        cube.space[point] = initial_value(&cube, point);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start_seconds = MPI_Wtime();
    for (int trip = 0; trip < round_trips; trip++) {
        forward(&cube);
        backward(&cube);
    }
    double seconds = MPI_Wtime() - start_seconds, error = 0;
    for (size_t point = 0; point < cube.points; point++)
        error += cabs(cube.space[point] - initial_value(&cube, point)) / (double)cube.points / ranks;
    error += spectrum_error(&cube);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.4f s for %d round trips of %d^3 points on %d ranks, error %.1e\n", seconds, round_trips,
               side, ranks, error);
    return error < 1e-9 ? 0 : 1;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks, status = 2;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int side = argc > 1 ? atoi(argv[1]) : 64, round_trips = argc > 2 ? atoi(argv[2]) : 100;
    if (side > 0 && side <= 1024 && side % ranks == 0 && round_trips > 0)
        status = run(rank, ranks, side, round_trips);
    else if (rank == 0)
        fprintf(stderr, "usage: fft [points_per_side [round_trips]]; the side is a multiple of the rank "
                        "count, up to 1024\n");
    MPI_Finalize();
    return status;
}
