.PHONY: bench

# The datasets take about 10 GB in build/bench, and are kept for the next run.
bench: install $(VENVS)/bench/.installed
	$(BIN)/python -m benchmarks.speed $(ARGS)
	PYTHONPATH=$(VENVS)/bench $(BIN)/python -m benchmarks.untuned
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.streaming
	$(BIN)/python -m benchmarks.containers
	$(BIN)/python -m benchmarks.tables
	$(BIN)/python -m benchmarks.rtp
	$(BIN)/python -m benchmarks.graph
	$(BIN)/python -m benchmarks.drift

$(VENVS)/bench/.installed: requirements/bench.txt | install
	$(UV) pip install --quiet --python $(ENV) --target $(@D) --requirement $<
	touch $@
