# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""usage: mpirun python3 all_reduce.py

Sums vectors over all ranks, from one element to half a megabyte, and checks every element.
"""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
sum_of_factors = world.size * (world.size + 1) // 2


def multiples(factor: int, count: int) -> "array[int]":
    return array("q", range(factor, factor * (count + 1), factor))


for count in (1, 100, 3000, 65536):
    total = array("q", bytes(8 * count))
    world.Allreduce(multiples(world.rank + 1, count), total, MPI.SUM)
    if total != multiples(sum_of_factors, count):
        print(f"rank {world.rank} has wrong sums of {count} elements", flush=True)
        world.Abort(1)
print(f"rank {world.rank} on {MPI.Get_processor_name()} has the right sums")
