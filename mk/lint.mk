# `make lint` runs clang-format, clang-tidy and shellcheck over all code, and `make format` applies the first.

CODE_FILES = $(shell find $(DIST_PATHS) -type f)
C_FILES = $(filter %.c %.h %.cu,$(CODE_FILES))
SHELL_FILES = $(shell grep -lsIE '^.!.*(/|env )(ba)?sh$$' $(filter-out %.md,$(CODE_FILES))) \
	$(filter %.bats %.bash,$(CODE_FILES))
TIDY_FILES = $(filter-out $(if $(CUDA_HEADER),,$(CUDA_SOURCES) tests/gpu/%),$(filter %.c,$(C_FILES)))
MPI_INCLUDES = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))

.PHONY: lint lint-format lint-tidy lint-shell format
lint: lint-format lint-shell lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

format:
	@clang-format -i $(C_FILES)

lint-shell:
	@shellcheck --external-sources --source-path=SCRIPTDIR $(sort $(SHELL_FILES))

# After the build, which generates some of what is included. The analyzer is a tenth faster with huge pages.
lint-tidy: private export GLIBC_TUNABLES = glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864
lint-tidy: all
	@printf '%s\n' $(TIDY_FILES) | xargs -P $(shell nproc) -I FILE \
		clang-tidy --quiet FILE -- -std=c11 -fno-caret-diagnostics $(DEFINES) $(CPPFLAGS) $(MPI_INCLUDES)
