# GCC would otherwise keep the arguments of a call in memory.
$(BUILD)/objects/runtime/dispatch.o: private override CFLAGS += --param=sra-max-scalarization-size-Ospeed=256
