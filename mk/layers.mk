# `make lint-layers` keeps includes in the order of LAYERS, and free of cycles.

.PHONY: lint-layers
lint: lint-layers
lint-layers:
	@tests/lint/layers $(LAYERS)
