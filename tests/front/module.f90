! A Fortran module, which has its own MPI_IN_PLACE when it is loaded privately. Returns 0 for success.
integer(c_int) function fortran_sum() bind(c)
    use iso_c_binding
    use mpi
    implicit none
    integer :: ranks, ierror, total(1)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
    total = 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
    fortran_sum = total(1) - ranks
end function
