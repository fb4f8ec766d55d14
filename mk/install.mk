# make install | uninstall [PREFIX=DIR] [DESTDIR=DIR], and make dist. No installed file holds its own path, so
# the tree can be moved.

PREFIX ?= /usr/local
DIST ?= tutti-$(VERSION).tar.gz

HEADERS := $(wildcard include/*.h)
MANUALS := $(wildcard README.md CHANGELOG.md docs/*.*)
DIST_PATHS := $(wildcard Makefile README.md CHANGELOG.md LICENSE .ci .clang-format .clang-tidy .gitignore .shellcheckrc \
	$(LAYERS) bench docs examples include mk packaging tests)

# Each is SOURCE:DESTINATION.
in_lib = $(foreach file,$1,$(file):lib/tutti/$(notdir $(file)))
INSTALLED_PROGRAMS := $(TOOL):bin/tutti $(RUNTIME):lib/libtutti.so $(call in_lib,$(GPU_MODULE))
INSTALLED_DATA := $(BUILD)/packaging/tutti.pc:lib/pkgconfig/tutti.pc $(call in_lib,$(DEFAULT_RECORD)) \
	$(BUILD)/packaging/modulefile:share/modulefiles/tutti/$(VERSION) \
	$(foreach file,$(wildcard packaging/openmpi/*),$(file):share/tutti/openmpi/$(notdir $(file))) \
	packaging/completion.bash:share/bash-completion/completions/tutti \
	packaging/completion.zsh:share/zsh/site-functions/_tutti \
	$(foreach file,$(HEADERS),$(file):$(file)) $(foreach file,$(MANUALS),$(file):share/doc/tutti/$(file))
OWN_FOLDERS := share/doc/tutti/docs share/doc/tutti share/modulefiles/tutti share/tutti/openmpi share/tutti lib/tutti
MAN_FOLDER := $(BUILD)/packaging/man

$(BUILD)/packaging/%: packaging/%.in Makefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

$(MAN_FOLDER)/tutti.1: $(wildcard packaging/manual/* docs/*.md) $(TOOL) $(WORKER)
	@rm -rf $(@D) && mkdir -p $(@D)
	packaging/manual/write $(TOOL) $(@D)

# Unless MPICC or MPICCS names the MPIs, every one that is found gets a back end.
MPICCS ?= $(if $(filter file,$(origin MPICC)),$(shell packaging/mpi-find))

# Makes the goal for each further ABI, in a build of its own.
for_other_abis = seen=' $(ABI) '; for mpicc in $(filter-out $(MPICC),$(MPICCS)); do \
		abi=$$(packaging/mpi-abi $$mpicc); \
		case $$seen in *" $$abi "*) continue;; esac; \
		seen="$$seen$$abi "; \
		$(MAKE) --no-print-directory $1 MPICC=$$mpicc 'MPIEXEC=$$(call launcher_of,$$(MPICC))' \
			BUILD=$(BUILD)/$${abi:-unknown} REUSE=$$(grep -qs '/mpi\.h' $(BUILD)/objects/mpi/api.d && echo $(BUILD)) || exit; \
	done

# `install` makes a new file, so jobs that have the old library mapped go on unharmed.
copy = for pair in $2; do install -D -m $1 "$${pair%:*}" "$$TREE/$${pair\#*:}" || exit; done
sources_of = $(foreach pair,$1,$(firstword $(subst :, ,$(pair))))

.PHONY: back-end back-ends install-back-end install uninstall dist check-install
# Through the environment, so that any character in a path is safe. Not every shell expands PREFIX=~/DIR.
install-back-end install uninstall: export TREE = \
	$(DESTDIR)$(if $(filter ~%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))

back-end: $(BACK_END) $(PROFILER) $(MPI_RECORD)
back-ends: all
	@+$(call for_other_abis,back-end)

install-back-end: back-end
	@$(call copy,755,$(call in_lib,$(BACK_END) $(PROFILER) $(WORKER)))
	@$(call copy,644,$(call in_lib,$(MPI_RECORD)))
	@echo "Installed the back end $(ABI), built with $(MPICC)"

install: install-back-end $(call sources_of,$(INSTALLED_PROGRAMS) $(INSTALLED_DATA)) $(MAN_FOLDER)/tutti.1
	@+$(call for_other_abis,install-back-end)
	@$(call copy,755,$(INSTALLED_PROGRAMS))
	@$(call copy,644,$(INSTALLED_DATA))
	@for page in $(MAN_FOLDER)/*; do install -D -m 644 $$page -t "$$TREE/share/man/man$${page##*.}" || exit; done
	@echo "Installed Tutti $(VERSION) in $$TREE"

uninstall:
	@for pair in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do rm -f "$$TREE/$${pair#*:}" || exit; done
	@rm -f "$$TREE"/lib/tutti/*.so "$$TREE"/lib/tutti/*.mpi "$$TREE"/share/man/man1/tutti.1 "$$TREE"/share/man/man?/tutti-*.?
	@for folder in $(OWN_FOLDERS); do \
		test ! -d "$$TREE/$$folder" || rmdir --ignore-fail-on-non-empty "$$TREE/$$folder" || exit; \
	done
	@echo "Removed Tutti from $$TREE"

dist:
	@tar --create --gzip --file '$(DIST)' --sort=name --owner=0 --group=0 --numeric-owner --exclude-backups \
		--exclude=__pycache__ --transform 's,^,tutti-$(VERSION)/,S' $(DIST_PATHS)
	@echo '$(DIST)'

# Builds twice from nothing, so it is not part of `make test`.
check-install:
	@$(TEST_ENVIRONMENT) tests/run tests/install/*.bats
