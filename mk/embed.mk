# Text files that are built into the tool. $(BUILD)/generated/NAME.inc holds one initializer of a
# struct embedded_file (base/embedded.h) per file. A folder is a prerequisite so that removing a file is noticed.

$(BUILD)/generated/schema.inc: $(wildcard db/schema/*.sql) db/schema
$(BUILD)/objects/db/database.o: $(BUILD)/generated/schema.inc

$(BUILD)/generated/queries.inc: $(wildcard db/queries/*.sql db/queries/*.part) db/queries
$(BUILD)/objects/db/query.o: $(BUILD)/generated/queries.inc

$(BUILD)/generated/settings.inc: mpi_config/settings/candidates.yaml
$(BUILD)/objects/mpi_config/settings/candidates.o: $(BUILD)/generated/settings.inc

$(BUILD)/generated/%.inc: mk/embed.mk
	@mkdir -p $(@D)
	@for file in $(sort $(filter-out $<,$^)); do \
		test -f $$file || continue; \
		echo "{\"$${file##*/}\", \"\""; \
		sed -e 's/\r$$//' -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' $$file; echo "},"; \
	done >$@
