# Partitions random graphs with real DGL, and verifies them.
.PHONY: test-dgl

test-dgl: install $(VENVS)/dgl/.ready
	$(BIN)/python -m pytest tests/graphs/test_real_dgl.py $(ARGS)

# With pip, which takes a CPU build of torch if its settings offer one; uv ignores those settings.
$(VENVS)/dgl/.ready: requirements/dgl.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile --requirement $<
	$(@D)/bin/pip install --quiet --no-compile --no-deps dgl==1.1.3
	touch $@
