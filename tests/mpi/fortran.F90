! Every collective, with and without MPI_IN_PLACE, through the binding that BINDING names:
! 77 for mpif.h, 90 for `use mpi`, or 2008 for `use mpi_f08`, where the optional ierror is mostly left out.
module operators
    implicit none
contains
#if BINDING == 2008
    subroutine keep_left(left, right, count, type)
        use iso_c_binding
        use mpi_f08
        type(c_ptr), value :: left, right
        integer :: count
        type(MPI_Datatype) :: type
        integer, pointer :: from(:), to(:)
        call c_f_pointer(left, from, [count])
        call c_f_pointer(right, to, [count])
        if (type == MPI_INTEGER) to = from
    end subroutine
#else
    subroutine keep_left(left, right, count, type)
        integer :: count, type, left(count), right(count)
        if (type /= 0) right = left
    end subroutine
#endif
end module

program collectives
    use operators
#if BINDING == 2008
    use mpi_f08
#define HANDLE(kind) type(kind)
#define LAST
#elif BINDING == 90
    use mpi
#endif
    implicit none
#if BINDING == 77
    include 'mpif.h'
#endif
#if BINDING != 2008
#define HANDLE(kind) integer
#define LAST , ierror
#endif
    HANDLE(MPI_Comm) :: comm
    integer :: rank, ranks, root, ierror, i
    integer, allocatable :: input(:), output(:), indices(:), ones(:), backward(:)

    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, comm, ierror)
    call MPI_Comm_rank(comm, rank, ierror)
    call MPI_Comm_size(comm, ranks, ierror)
    root = ranks - 1
    indices = [(i, i = 0, ranks - 1)]
    backward = indices(ranks:1:-1)
    ones = [(1, i = 1, ranks)]
    input = 10 * rank + indices
    output = input

    ierror = -1
    call MPI_Barrier(comm, ierror)
    call check(ierror == MPI_SUCCESS, 'ierror')
    call MPI_Barrier(comm LAST)
    call broadcasts()
    call reductions()
    call gathers()
    call scatters()
    call exchanges()
    call operations()
    call requests()
    call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN, ierror)
    call MPI_Bcast(output, 1, MPI_INTEGER, ranks, comm, ierror)
    call check(ierror /= MPI_SUCCESS, 'an invalid root')
    call MPI_Finalize(ierror)

contains

    ! Also puts the output back to a copy of the input.
    subroutine check(holds, name)
        logical, intent(in) :: holds
        character(*), intent(in) :: name
        if (.not. holds) then
            print *, 'FAILED: ', name, ' on rank', rank
            error stop 1
        end if
        output(:) = input
    end subroutine

    subroutine broadcasts()
        integer, volatile :: distant
        integer(MPI_ADDRESS_KIND) :: address(1)
        HANDLE(MPI_Datatype) :: absolute
        call MPI_Bcast(output, ranks, MPI_INTEGER, root, comm LAST)
        call check(all(output == 10 * root + indices), 'bcast')
        distant = rank
        call MPI_Get_address(distant, address(1), ierror)
        call MPI_Type_create_hindexed(1, ones, address, MPI_INTEGER, absolute, ierror)
        call MPI_Type_commit(absolute, ierror)
        call MPI_Bcast(MPI_BOTTOM, 1, absolute, root, comm LAST)
        call check(distant == root, 'bcast from MPI_BOTTOM')
        call MPI_Type_free(absolute, ierror)
    end subroutine

    subroutine reductions()
        integer :: sums(ranks)
        double precision :: largest(1)
        sums = 10 * sum(indices) + ranks * indices
        call MPI_Allreduce(input, output, ranks, MPI_INTEGER, MPI_SUM, comm LAST)
        call check(all(output == sums), 'allreduce')
        largest = rank
        call MPI_Allreduce(MPI_IN_PLACE, largest, 1, MPI_DOUBLE_PRECISION, MPI_MAX, comm LAST)
        call check(nint(largest(1)) == root, 'allreduce in place')
        call MPI_Reduce(input, output, ranks, MPI_INTEGER, MPI_SUM, root, comm LAST)
        call check(rank /= root .or. all(output == sums), 'reduce')
        if (rank == root) call MPI_Reduce(MPI_IN_PLACE, output, ranks, MPI_INTEGER, MPI_SUM, root, comm LAST)
        if (rank /= root) call MPI_Reduce(input, output, ranks, MPI_INTEGER, MPI_SUM, root, comm LAST)
        call check(rank /= root .or. all(output == sums), 'reduce in place')
        call MPI_Reduce_scatter_block(input, output, 1, MPI_INTEGER, MPI_SUM, comm LAST)
        call check(output(1) == sums(rank + 1), 'reduce_scatter_block')
        call MPI_Reduce_scatter_block(MPI_IN_PLACE, output, 1, MPI_INTEGER, MPI_SUM, comm LAST)
        call check(output(1) == sums(rank + 1), 'reduce_scatter_block in place')
        call MPI_Reduce_scatter(input, output, ones, MPI_INTEGER, MPI_SUM, comm LAST)
        call check(output(1) == sums(rank + 1), 'reduce_scatter')
        call MPI_Reduce_scatter(MPI_IN_PLACE, output, ones, MPI_INTEGER, MPI_SUM, comm LAST)
        call check(output(1) == sums(rank + 1), 'reduce_scatter in place')
    end subroutine

    subroutine gathers()
        call MPI_Allgather(input, 1, MPI_INTEGER, output, 1, MPI_INTEGER, comm LAST)
        call check(all(output == 10 * indices), 'allgather')
        call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, output, 1, MPI_INTEGER, comm LAST)
        call check(all(output == 11 * indices), 'allgather in place')
        call MPI_Allgatherv(input, 1, MPI_INTEGER, output, ones, backward, MPI_INTEGER, comm LAST)
        call check(all(output == 10 * backward), 'allgatherv')
        call MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, output, ones, indices, MPI_INTEGER, comm LAST)
        call check(all(output == 11 * indices), 'allgatherv in place')
        call MPI_Gatherv(input, 1, MPI_INTEGER, output, ones, backward, MPI_INTEGER, root, comm LAST)
        call check(rank /= root .or. all(output == 10 * backward), 'gatherv')
        if (rank == root) call MPI_Gather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, output, 1, MPI_INTEGER, root, comm LAST)
        if (rank /= root) call MPI_Gather(input(rank + 1:), 1, MPI_INTEGER, output, 1, MPI_INTEGER, root, comm LAST)
        call check(rank /= root .or. all(output == 11 * indices), 'gather in place')
    end subroutine

    subroutine scatters()
        call MPI_Scatterv(input, ones, backward, MPI_INTEGER, output, 1, MPI_INTEGER, root, comm LAST)
        call check(output(1) == 10 * root + backward(rank + 1), 'scatterv')
        if (rank == root) call MPI_Scatter(input, 1, MPI_INTEGER, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, root, comm LAST)
        if (rank /= root) call MPI_Scatter(input, 1, MPI_INTEGER, output, 1, MPI_INTEGER, root, comm LAST)
        call check(rank == root .or. output(1) == 10 * root + rank, 'scatter in place')
    end subroutine

    subroutine exchanges()
        call MPI_Alltoall(input, 1, MPI_INTEGER, output, 1, MPI_INTEGER, comm LAST)
        call check(all(output == 10 * indices + rank), 'alltoall')
        call MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, output, 1, MPI_INTEGER, comm LAST)
        call check(all(output == 10 * indices + rank), 'alltoall in place')
        call MPI_Alltoallv(input, ones, indices, MPI_INTEGER, output, ones, backward, MPI_INTEGER, comm LAST)
        call check(all(output == 10 * backward + rank), 'alltoallv')
        call MPI_Alltoallv(MPI_IN_PLACE, ones, ones, MPI_DATATYPE_NULL, output, ones, indices, MPI_INTEGER, comm LAST)
        call check(all(output == 10 * indices + rank), 'alltoallv in place')
        call MPI_Alltoallw(input, ones, 4 * indices, [(MPI_INTEGER, i = 1, ranks)], output, ones, 4 * backward, &
                           [(MPI_INTEGER, i = 1, ranks)], comm LAST)
        call check(all(output == 10 * backward + rank), 'alltoallw')
    end subroutine

    subroutine operations()
        logical :: truths(2)
        double precision :: located(2)
        HANDLE(MPI_Op) :: op
        call MPI_Scan(input, output, 1, MPI_INTEGER, MPI_SUM, comm LAST)
        call check(output(1) == 10 * sum(indices(:rank + 1)), 'scan')
        call MPI_Exscan(MPI_IN_PLACE, output, 1, MPI_INTEGER, MPI_SUM, comm LAST)
        call check(output(1) == 10 * sum(indices(:rank)), 'exscan in place')
        truths = [.true., rank == root]
        call MPI_Allreduce(MPI_IN_PLACE, truths, 2, MPI_LOGICAL, MPI_LAND, comm LAST)
        call check(truths(1) .and. .not. truths(2), 'logical and')
        located = [min(rank, 1), rank]
        call MPI_Allreduce(MPI_IN_PLACE, located, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, comm LAST)
        call check(all(nint(located) == 1), 'maxloc')
        call MPI_Op_create(keep_left, .false., op, ierror)
        call MPI_Allreduce(input, output, ranks, MPI_INTEGER, op, comm LAST)
        call check(all(output == indices), 'a user operation')
        call MPI_Op_free(op, ierror)
    end subroutine

    subroutine requests()
        HANDLE(MPI_Request) :: both(2)
        HANDLE(MPI_Comm) :: ring
        integer, volatile :: total, sides(2)
        integer :: which
        total = 1
        call MPI_Iallreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, comm, both(1) LAST)
        call MPI_Ibarrier(comm, both(2) LAST)
        call MPI_Waitany(2, both, which, MPI_STATUS_IGNORE LAST)
        call MPI_Waitall(2, both, MPI_STATUSES_IGNORE LAST)
        call check(total == ranks .and. both(1) == MPI_REQUEST_NULL .and. both(2) == MPI_REQUEST_NULL, 'iallreduce')
        call MPI_Cart_create(comm, 1, [ranks], [.true.], .false., ring, ierror)
        call MPI_Ineighbor_allgather(input, 1, MPI_INTEGER, sides, 1, MPI_INTEGER, ring, both(1) LAST)
        call MPI_Wait(both(1), MPI_STATUS_IGNORE LAST)
        call check(all(sides == 10 * modulo([rank - 1, rank + 1], ranks)), 'ineighbor_allgather')
    end subroutine
end program
