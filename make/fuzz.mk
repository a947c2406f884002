# Fuzzing needs clang and its runtime (on Debian: clang libclang-rt-dev). The rest needs only g++.
SECONDS ?= 600
NATIVE_TARGETS := fuzz-framing fuzz-wire fuzz-message fuzz-recordio fuzz-tar
PYTHON_TARGETS := fuzz-rtp fuzz-dgl_files fuzz-rle fuzz-expression
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_FLAGS = -max_total_time=$(SECONDS) -timeout=30 -print_final_stats=1 -artifact_prefix=build/fuzz/$*-
XXHASH = -isystem $$($(BIN)/python -c 'import pyarrow; print(pyarrow.get_include())')
SUMMARY = >build/fuzz/$*.log 2>&1 && grep -H '^Done' build/fuzz/$*.log || { tail -40 build/fuzz/$*.log; false; }
.PHONY: fuzz $(NATIVE_TARGETS) $(PYTHON_TARGETS) test-sanitized

fuzz: $(NATIVE_TARGETS) $(PYTHON_TARGETS)

build/fuzz/native: fuzz/native.cc fuzz/seeds.py $(NATIVE) | install
	$(BIN)/python -m fuzz.seeds build/fuzz
	clang++ -std=c++17 -O1 -g -fsanitize=fuzzer $(SANITIZE) -Inative $(XXHASH) -o $@ \
	  $< $(filter-out native/bindings%,$(wildcard native/*.cc))

$(NATIVE_TARGETS): fuzz-%: build/fuzz/native
	mkdir -p build/fuzz/$*
	FUZZ_TARGET=$* $< build/fuzz/$* -max_len=2000 $(FUZZ_FLAGS) $(SUMMARY)

build/fuzz/atheris/.ready: requirements/fuzz.txt | install
	$(UV) pip install --quiet --python $(ENV) --target $(@D) --requirement $<
	touch $@

# The package, with its extension built under the sanitizers: for tests, and with coverage for atheris.
build/sanitized/recordgate/_native.so: COMPILER = g++ $(SANITIZE)
build/fuzz/package/recordgate/_native.so: COMPILER = \
  clang++ $(SANITIZE) -fsanitize=fuzzer-no-link -fno-sanitize=vptr,function
build/sanitized/recordgate/_native.so build/fuzz/package/recordgate/_native.so: $(NATIVE) | install
	mkdir -p $(@D)
	$(COMPILER) -std=c++17 -O1 -g1 -fPIC -shared -fvisibility=hidden -D_GLIBCXX_ASSERTIONS \
	  $$($(BIN)/python -m pybind11 --includes) $(XXHASH) -o $@ native/*.cc
	ln -sf $(abspath $(filter-out %.so %__pycache__,$(wildcard src/recordgate/*)) configs protos) $(@D)

# Python never frees some of its memory, and hides small blocks from ASan unless it uses malloc.
sanitized = ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
  LD_PRELOAD="$(1) $$(g++ -print-file-name=libstdc++.so)"

# It must be atheris's own ASan: under g++'s, the fuzzer runs but sees no coverage.
$(PYTHON_TARGETS): fuzz-%: build/fuzz/atheris/.ready build/fuzz/package/recordgate/_native.so
	$(call sanitized,$(abspath build/fuzz/atheris/asan_with_fuzzer.so)) \
	  PYTHONPATH=build/fuzz/package:build/fuzz/atheris \
	  $(BIN)/python -m fuzz.$* build/fuzz/$* $(FUZZ_FLAGS) $(SUMMARY)

NATIVE_TESTS := tests/native tests/formats/test_damage.py tests/jobs/test_spans.py \
  $(wildcard tests/formats/test_recordio*.py) tests/validation/test_rules.py \
  tests/validation/test_across_records.py tests/diffing/test_compare.py tests/diffing/test_pairing.py \
  tests/expressions/test_against_model.py tests/diffing/test_expect.py tests/diffing/test_narrowing.py \
  tests/validation/test_failures.py tests/validation/test_check_records.py \
  tests/formats/test_messages.py tests/formats/test_parquet.py tests/formats/test_webdataset.py \
  tests/conversion/test_arrays.py

test-sanitized: build/sanitized/recordgate/_native.so
	export PYTHONPATH=$(abspath build/sanitized) $(call sanitized,$$(g++ -print-file-name=libasan.so)); \
	$(BIN)/python -c "from recordgate import _native; assert 'sanitized' in _native.__file__" && \
	$(BIN)/python -m pytest --capture=sys $(NATIVE_TESTS) $(ARGS)
