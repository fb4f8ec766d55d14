from spack.package import *


class Tutti(MakefilePackage):
    """An autotuner for MPI collectives. It measures algorithms on a cluster, and runs unmodified
    programs on the fastest ones through a preloaded library."""

    # Built from a source tree, with `spack dev-build`.
    has_code = False

    version("0.1.0")

    variant("cuda", default=False, description="Serve buffers in CUDA device memory")

    depends_on("c", type="build")
    depends_on("binutils", type="build")
    depends_on("mpi@3:")
    depends_on("libyaml")
    depends_on("sqlite@3.32:")
    depends_on("hwloc@2:")
    depends_on("jansson")
    depends_on("rdma-core")
    depends_on("cuda@12:", when="+cuda", type="build")

    requires("platform=linux")

    def make_variables(self):
        mpi = self.spec["mpi"]
        variables = [f"MPICC={mpi.mpicc}", f"PREFIX={self.prefix}"]
        if self.spec.satisfies("+cuda"):
            return variables + ["REQUIRE_CUDA=1", f"CUDA_HOME={self.spec['cuda'].prefix}"]
        return variables + ["CUDA_HEADER="]

    @property
    def build_targets(self):
        return self.make_variables()

    @property
    def install_targets(self):
        return ["install"] + self.make_variables()
