# Embeds db/schema/VERSION-TOPIC.sql in the tool, as {VERSION, "text"} initialisers.

SCHEMA_FILES := $(sort $(wildcard db/schema/*.sql))

$(BUILD)/generated/schema.inc: $(SCHEMA_FILES) db/schema
	@mkdir -p $(@D)
	@for file in $(SCHEMA_FILES); do \
		name=$${file##*/}; echo "{$${name%%-*},"; \
		sed -e 's/\r$$//' -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' $$file; echo "},"; \
	done >$@

$(BUILD)/objects/db/database.o: $(BUILD)/generated/schema.inc
