# The probe's libraries, and its checks that need a virtual machine or files from real sites.

TOOL_LIBRARIES += -libverbs

.PHONY: check-verbs check-shared-hwloc
SLOW_CHECKS += check-verbs
check-verbs: all
	@packaging/setup verbs
	@$(TEST_ENVIRONMENT) tests/run tests/slow/verbs.bats

check-shared-hwloc: all
	@$(TEST_ENVIRONMENT) tests/run tests/shared/hwloc.bats
