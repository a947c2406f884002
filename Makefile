# Every target does its own set-up, given Python, make and a C++ compiler.
PYTHON ?= python3
# TFX 1.16 runs on Python 3.11, and TFX 1.21 on 3.13.
TFX ?= $(shell $(PYTHON) -c "import sys; print('tfx116' if sys.version_info < (3, 12) else 'tfx121')")
VENVS ?= .venvs
export RECORDGATE_VENVS := $(abspath $(VENVS))
# Without cached bytecode, each import of Beam or TFX takes several times as long.
unexport PYTHONDONTWRITEBYTECODE
UV := $(VENVS)/uv/bin/uv
ENV := $(VENVS)/$(TFX)
BIN := $(ENV)/bin
NATIVE := $(wildcard native/*.cc native/*.h)
# Libraries that tests compare against, and that do not fit beside TFX.
ORACLES := $(VENVS)/sagemaker/.ready $(VENVS)/tfds/.ready $(VENVS)/writers/.ready

.PHONY: uv install oracles demo check test debian13 install-latest test-latest test-lowest \
  test-newest test-wheel lint protos lock snapshot clean
.DELETE_ON_ERROR:
.PRECIOUS: $(VENVS)/%/.ready

uv: | $(UV)
install: $(ENV)/.built
oracles: $(ORACLES)

demo: install
	rm -rf build/demo
	$(BIN)/recordgate demo build/demo
	$(BIN)/python -m recordgate.pipelines.demo build/demo

# A worker takes whole files, in order, so that each module's fixtures are built once.
PARALLEL := --numprocesses=auto --maxprocesses=8 --dist=loadfile --no-loadscope-reorder
PYTEST = $(BIN)/python -m pytest $(PARALLEL)

check: lint $(VENVS)/sagemaker/.ready
	$(PYTEST) -p tests.support.without_tfx -q -rfE $(ARGS)

test: install oracles
	$(PYTEST) $(TESTS) $(ARGS)

# A plain install, with the lowest versions that pyproject.toml allows and with the newest. They
# take the two Pythons that no TFX has here. uv looks for those on the path, or downloads them.
test-lowest: | $(UV)
	scripts/test-plain $(UV) $(VENVS)/lowest 3.10 lowest-direct arrayrecord -- $(PARALLEL) $(ARGS)

test-newest: | $(UV)
	scripts/test-plain $(UV) $(VENVS)/newest 3.12 highest -- $(PARALLEL) $(ARGS)

# The test files that touch TFX, TensorFlow, Beam or pyarrow, by their folder or by their words.
ON_TFX = $(sort $(wildcard tests/components/test_*.py tests/expressions/test_*.py) \
  $(shell grep -rlE --include='test_*.py' --exclude=test_real_dgl.py \
    '\b(tfx|tensorflow\w*|python_of|\w*beam|pyarrow|support\.containers)\b|Runner|[Pp]arquet' tests))

# Those tests on TFX 1.21, in a Debian 13 root unless this system is new enough.
NEW_ENOUGH = $(PYTHON) -c "import platform, sys; \
  sys.exit(sys.version_info[:2] != (3, 13) or platform.libc_ver()[1] < '2.39')"
latest = if $(NEW_ENOUGH); then make $(1); else scripts/in-debian13 make $(1) VENVS=/venvs; fi

debian13:
	$(NEW_ENOUGH) || scripts/in-debian13 true

install-latest:
	$(call latest,install oracles)

# ARGS arrives through the environment, with its quotes intact.
test-latest:
	$(call latest,test TESTS="$(ON_TFX)")

test-wheel: | $(UV)
	scripts/test-installs $(UV)

$(UV):
	$(PYTHON) -m venv $(VENVS)/uv
	$(VENVS)/uv/bin/pip install --quiet uv==0.13.15

$(VENVS)/%/.ready: requirements/%.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(VENVS)/uv/bin/python $(@D)
	$(UV) pip install --quiet --python $(@D) --requirement $<
	touch $@

$(ENV)/.built: $(ENV)/.ready $(NATIVE) setup.py pyproject.toml
	$(UV) pip install --quiet --python $(ENV) --no-deps --no-build-isolation \
	  --reinstall-package recordgate --editable .
	touch $@

# The type checker and the import linter need the mapped folders inside the package.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(UV) tool run --quiet clang-format==19.1.7 --dry-run --Werror native/*.cc native/*.h fuzz/*.cc
	rm -rf build/tree && mkdir -p build/tree/recordgate
	ln -s $(abspath $(wildcard src/recordgate/*) components configs pipelines protos) \
	  build/tree/recordgate/
	MYPYPATH=build/tree $(BIN)/mypy build/tree/recordgate
	MYPYPATH=build/tree $(BIN)/stubtest recordgate._native --mypy-config-file pyproject.toml \
	  --allowlist make/stubtest-allowlist.txt
	cp pyproject.toml build/tree/ && touch build/tree/recordgate/_native.py
	cd build/tree && $(abspath $(BIN))/lint-imports --no-cache
	$(call generate,build/protos)
	for file in build/protos/recordgate/protos/*; do cmp $$file protos/$${file##*/} || exit; done

generate = rm -rf $(1) && mkdir -p $(1) && $(BIN)/python -m grpc_tools.protoc \
  -Irecordgate/protos=protos --python_out=$(1) --pyi_out=$(1) protos/*.proto

protos: install
	$(call generate,build/protos)
	cp build/protos/recordgate/protos/* protos/

# Pins again. `make lock ARGS=--upgrade` takes the newest versions.
COMPILE = $(UV) pip compile --quiet --no-header --no-annotate $(ARGS)
lock: | $(UV)
	$(COMPILE) pyproject.toml requirements/tfx116.in --all-extras --python-version 3.11 \
	  -o requirements/tfx116.txt
	$(COMPILE) pyproject.toml requirements/tfx121.in --all-extras --python-version 3.13 \
	  --python-platform x86_64-manylinux_2_39 -o requirements/tfx121.txt
	for name in sagemaker tfds writers; do \
	  $(COMPILE) requirements/$$name.in -o requirements/$$name.txt || exit; done

snapshot: install
	scripts/snapshot-release $(UV) $(BIN)/python $(or $(RELEASE),$(error give RELEASE=COMMIT)) \
	  $(VERSION)

include $(wildcard make/*.mk)

clean:
	rm -rf build dist $(VENVS) src/recordgate/*.so
