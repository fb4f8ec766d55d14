"""Collectives through mpi4py, which opens the MPI library late and privately: buffers, then pickled objects."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, ranks = world.Get_rank(), world.Get_size()
everyone = range(ranks)

numbers = array("d", [rank + 0.5] * 1000)
world.Allreduce(MPI.IN_PLACE, numbers)
assert list(numbers) == [ranks * ranks / 2] * 1000

received = array("i", [0] * ranks)
world.Alltoall(array("i", [10 * rank + peer for peer in everyone]), received)
assert list(received) == [10 * peer + rank for peer in everyone]

ones, offsets = [1] * ranks, [4 * peer for peer in everyone]
returned = array("i", [0] * ranks)
world.Alltoallw([received, ones, offsets, [MPI.INT] * ranks], [returned, ones, offsets, [MPI.INT] * ranks])
assert list(returned) == [10 * rank + peer for peer in everyone]

prefix = array("i", [0])
world.Scan(array("i", [1]), prefix)
assert prefix[0] == rank + 1
world.Exscan(array("i", [1]), prefix)
assert rank == 0 or prefix[0] == rank

world.Barrier()
assert world.bcast({"root": rank}, root=ranks - 1) == {"root": ranks - 1}
assert world.allgather("x" * rank) == ["x" * peer for peer in everyone]
assert world.alltoall([(rank, peer) for peer in everyone]) == [(peer, rank) for peer in everyone]
assert world.gather(rank) == (list(everyone) if rank == 0 else None)
assert world.scatter([str(peer) for peer in everyone]) == str(rank)
