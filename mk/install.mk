# make install | uninstall [PREFIX=DIR] [DESTDIR=DIR], and make dist. No installed file holds its own path, so
# the tree can be moved.

PREFIX ?= /usr/local
DIST ?= tutti-$(VERSION).tar.gz

HEADERS := $(wildcard include/*.h)
MANUALS := $(wildcard README.md CHANGELOG.md docs/*.*)
DIST_PATHS := $(wildcard Makefile README.md CHANGELOG.md LICENSE .ci .clang-format .clang-tidy .gitignore .shellcheckrc \
	$(LAYERS) bench docs examples include mk packaging tests)

# Each is SOURCE:DESTINATION.
INSTALLED_PROGRAMS := $(TOOL):bin/tutti $(RUNTIME):lib/libtutti.so
INSTALLED_DATA := $(BUILD)/packaging/tutti.1:share/man/man1/tutti.1 \
	$(BUILD)/packaging/tutti.pc:lib/pkgconfig/tutti.pc \
	$(BUILD)/packaging/modulefile:share/modulefiles/tutti/$(VERSION) \
	$(foreach file,$(HEADERS),$(file):$(file)) $(foreach file,$(MANUALS),$(file):share/doc/tutti/$(file))
OWN_FOLDERS := share/doc/tutti/docs share/doc/tutti share/modulefiles/tutti

$(BUILD)/packaging/%: packaging/%.in Makefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

$(BUILD)/packaging/tutti.1: packaging/manual $(TOOL)
	@mkdir -p $(@D)
	$^ >$@

.PHONY: install uninstall dist check-install
# Through the environment, so that any character in a path is safe. Not every shell expands PREFIX=~/DIR.
install uninstall: export TREE = $(DESTDIR)$(if $(filter ~%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))

# `install` makes a new file, so jobs that have the old library mapped go on unharmed.
install: $(foreach pair,$(INSTALLED_PROGRAMS) $(INSTALLED_DATA),$(firstword $(subst :, ,$(pair))))
	@for pair in $(INSTALLED_PROGRAMS); do install -D -m 755 "$${pair%:*}" "$$TREE/$${pair#*:}" || exit; done
	@for pair in $(INSTALLED_DATA); do install -D -m 644 "$${pair%:*}" "$$TREE/$${pair#*:}" || exit; done
	@echo "Installed Tutti $(VERSION) in $$TREE"

uninstall:
	@for pair in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do rm -f "$$TREE/$${pair#*:}" || exit; done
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
	@$(TEST_ENVIRONMENT) tests/run tests/install/fresh.bats
