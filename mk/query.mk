# `make bench-query` times the stored queries.

.PHONY: bench-query
bench-query: $(TOOL)
	@bench/query $(TOOL)
