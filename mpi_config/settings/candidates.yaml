# What `tutti settings` tries. A site adds its own with --candidates FILE, in this same form.
# Every transport names a network, so that a setting chosen on one node still works across several.
# The transports for GPU memory are added to every list before it is confirmed and written.
tutti_settings: 1
candidates:
  # MPICH over UCX
  - {name: ucx-rc, kind: transport, mpi: mpich, env: {UCX_TLS: "rc,sm,self"}}
  - {name: ucx-ud, kind: transport, mpi: mpich, env: {UCX_TLS: "ud,sm,self"}}
  - {name: ucx-dc, kind: transport, mpi: mpich, env: {UCX_TLS: "dc,sm,self"}}
  - {name: ucx-tcp, kind: transport, mpi: mpich, env: {UCX_TLS: "tcp,sm,self"}}
  - {name: ucx-tcp-only, kind: transport, mpi: mpich, env: {UCX_TLS: "tcp,self"}}
  # MPICH over libfabric
  - {name: ofi-verbs, kind: transport, mpi: mpich, env: {MPIR_CVAR_CH4_NETMOD: ofi, FI_PROVIDER: "verbs;ofi_rxm"}}
  - {name: ofi-tcp, kind: transport, mpi: mpich, env: {MPIR_CVAR_CH4_NETMOD: ofi, FI_PROVIDER: tcp}}
  # Open MPI's components. "vader" is shared memory: version 5 calls it "sm", and takes both names.
  - {name: ob1-tcp, kind: transport, mpi: openmpi, env: {OMPI_MCA_pml: ob1, OMPI_MCA_btl: "tcp,vader,self"}}
  - {name: ob1-tcp-only, kind: transport, mpi: openmpi, env: {OMPI_MCA_pml: ob1, OMPI_MCA_btl: "tcp,self"}}
  - {name: ucx-rc, kind: transport, mpi: openmpi, env: {OMPI_MCA_pml: ucx, UCX_TLS: "rc,sm,self"}}
  - {name: ucx-ud, kind: transport, mpi: openmpi, env: {OMPI_MCA_pml: ucx, UCX_TLS: "ud,sm,self"}}
  - {name: ucx-dc, kind: transport, mpi: openmpi, env: {OMPI_MCA_pml: ucx, UCX_TLS: "dc,sm,self"}}
  - name: ucx-tcp
    kind: transport
    mpi: openmpi
    env: {OMPI_MCA_pml: ucx, OMPI_MCA_pml_ucx_tls: any, OMPI_MCA_pml_ucx_devices: any, UCX_TLS: "tcp,sm,self"}
  - {name: ofi-verbs, kind: transport, mpi: openmpi, env: {OMPI_MCA_pml: cm, OMPI_MCA_mtl: ofi, FI_PROVIDER: "verbs;ofi_rxm"}}

  # The size at which a message stops being copied ahead and waits for its receiver.
  - {name: ucx-eager-4k, kind: eager, env: {UCX_RNDV_THRESH: 4096}}
  - {name: ucx-eager-64k, kind: eager, env: {UCX_RNDV_THRESH: 65536}}
  - {name: ucx-eager-256k, kind: eager, env: {UCX_RNDV_THRESH: 262144}}
  - {name: shm-eager-16k, kind: eager, mpi: openmpi, env: {OMPI_MCA_btl_vader_eager_limit: 16384}}
  - {name: shm-eager-32k, kind: eager, mpi: openmpi, env: {OMPI_MCA_btl_vader_eager_limit: 32768}}

  # Receive queues: shorter ones save memory, and stall senders sooner.
  - {name: ucx-shm-queue-16, kind: queues, env: {UCX_MM_FIFO_SIZE: 16}}
  - {name: ucx-shm-queue-256, kind: queues, env: {UCX_MM_FIFO_SIZE: 256}}
  - {name: ucx-ib-queue-512, kind: queues, env: {UCX_IB_RX_QUEUE_LEN: 512}}
  - {name: shm-queue-16, kind: queues, mpi: mpich, env: {MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_NUM_CELLS: 16}}
  - {name: shm-no-fast-boxes, kind: queues, mpi: openmpi, env: {OMPI_MCA_btl_vader_fbox_max: 0}}

  # Separate channels for threads.
  - {name: vcis-2, kind: channels, mpi: mpich, env: {MPIR_CVAR_CH4_NUM_VCIS: 2}}
  - {name: vcis-4, kind: channels, mpi: mpich, env: {MPIR_CVAR_CH4_NUM_VCIS: 4}}
  - {name: vcis-16, kind: channels, mpi: mpich, env: {MPIR_CVAR_CH4_NUM_VCIS: 16}}
  - {name: tcp-links-4, kind: channels, mpi: openmpi, env: {OMPI_MCA_btl_tcp_links: 4}}
  - {name: ofi-contexts-8, kind: channels, mpi: openmpi, env: {OMPI_MCA_mtl_ofi_enable_sep: 1, OMPI_MCA_mtl_ofi_thread_grouping: 1, OMPI_MCA_mtl_ofi_num_ctxts: 8}}
