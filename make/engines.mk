# Runs jobs on Spark and on Beam's portable runner. It needs Java 8, 11 or 17, and is not part of CI.
.PHONY: test-engines

test-engines: install $(VENVS)/spark/.installed
	PYTHONPATH=$(abspath $(VENVS)/spark) $(BIN)/python -m pytest tests/beam/other_engines.py $(ARGS)

$(VENVS)/spark/.installed: requirements/spark.txt | install
	$(UV) pip install --quiet --python $(ENV) --target $(@D) --no-deps --requirement $<
	touch $@
