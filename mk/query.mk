# Embeds db/queries/NAME.sql in the tool, as {"NAME", "text"} initialisers. A first line of "-- include FILE"
# puts that file in front.

$(BUILD)/generated/queries.inc: $(wildcard db/queries/*) db/queries
	@mkdir -p $(@D)
	@(cd db/queries && for file in *.sql; do \
		echo "{\"$${file%.sql}\","; \
		sed -e '/^--/d' -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' \
			$$(sed -n '1s/^-- include \([a-z.]*\).*/\1/p' $$file) $$file; echo "},"; \
	done) >$@

$(BUILD)/objects/db/query.o: $(BUILD)/generated/queries.inc

.PHONY: bench-query
bench-query: $(TOOL)
	@bench/query $(TOOL)
