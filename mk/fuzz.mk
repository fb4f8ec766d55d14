# tests/fuzz/NAME.c is a libFuzzer harness for a reader of files. `make fuzz-NAME FUZZ_SECONDS=600` runs it under
# the sanitizers, from the samples in tests/fuzz/NAME/ and the words in tests/fuzz/NAME.dict if those exist.
# What it learns, and any input that fails, is kept in $(BUILD)/fuzz/.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZ_NAMES := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_FLAGS = -std=c11 -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all $(DEFINES)
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/objects/fuzz/%.o,$(call sources_in,base table fabric))

$(BUILD)/objects/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link,address,undefined -MMD -MP -c $< -o $@

$(BUILD)/fuzz/%: $(BUILD)/objects/fuzz/tests/fuzz/%.o $(FUZZ_OBJECTS)
	@mkdir -p $@.corpus
	$(FUZZ_CC) -fsanitize=fuzzer,address,undefined $^ $(RUNTIME_LIBRARIES) -lm -o $@

.PHONY: fuzz fuzz-programs $(FUZZ_NAMES:%=fuzz-%)
fuzz-programs: $(FUZZ_NAMES:%=$(BUILD)/fuzz/%)
fuzz: $(FUZZ_NAMES:%=fuzz-%)

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: $(BUILD)/fuzz/%
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -print_final_stats=1 -artifact_prefix=$<- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $(FUZZ_OPTIONS) $<.corpus $(wildcard tests/fuzz/$*/)
