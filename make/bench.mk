.PHONY: bench

# The datasets take about 10 GB in build/bench, and are kept for the next run.
bench: install
	$(BIN)/python -m benchmarks.speed $(ARGS)
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.streaming
	$(BIN)/python -m benchmarks.containers
	$(BIN)/python -m benchmarks.tables
	$(BIN)/python -m benchmarks.rtp
	$(BIN)/python -m benchmarks.graph
	$(BIN)/python -m benchmarks.drift
