# `make deb` writes $(BUILD)/tutti_VERSION_ARCHITECTURE.deb, with the back ends that `make install` would install.

DEB_STAGE := $(BUILD)/packaging/deb

.PHONY: deb
deb:
	@rm -rf $(DEB_STAGE)
	@umask 022 && $(MAKE) -s install PREFIX=/usr DESTDIR=$(abspath $(DEB_STAGE)) >/dev/null
	@umask 022 && packaging/deb $(DEB_STAGE) $(VERSION) $(BUILD)
