# Compiler flags that short calls need.

# GCC would otherwise keep the arguments of a call in memory.
$(BUILD)/objects/runtime/dispatch.o: private override CFLAGS += --param=sra-max-scalarization-size-Ospeed=256

# On x86 it would also clear and copy structures with `rep stos` and `rep movs`, which add a tenth to a short call.
NO_STRING_INSTRUCTIONS := $(shell flag=-mstringop-strategy=libcall; $(MPICC) $$flag -E -x c /dev/null >/dev/null 2>&1 && echo $$flag)
$(foreach layer,algos mpi engine runtime,$(BUILD)/objects/$(layer)/%.o): private override CFLAGS += $(NO_STRING_INSTRUCTIONS)
