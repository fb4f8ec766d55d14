# The built-in candidates of `tutti settings` are assembled into the tool.
$(BUILD)/objects/tuner/settings/candidates.o: tuner/settings/candidates.yaml
