# The built-in candidates of `tutti settings` are assembled into the tool.
$(BUILD)/objects/mpi_config/settings/candidates.o: mpi_config/settings/candidates.yaml
