# Shortcuts around CMake that first install what is missing. See docs/building.md.
BUILD ?= build
PREFIX ?= /usr/local
CASES ?= examples
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
SINCE ?=
PORTABLE ?= $(if $(filter x86_64,$(shell uname -m)),ON,OFF)

KCHECK := $(BUILD)/bin/kcheck
PYTHON := .deps/venv/bin/python
CTEST := ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error

.PHONY: all configure demo test quick sanitize lint bench install wheel check-wheel clean
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) -j $(JOBS)

configure:
	@scripts/install-deps build
	@test -f $(BUILD)/build.ninja -a -z '$(CMAKE_FLAGS)' || cmake -S . -B $(BUILD) -G Ninja \
	  -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 $(CMAKE_FLAGS)

demo: configure
	cmake --build $(BUILD) -j $(JOBS) --target kcheck
	@echo; echo "A kernel with a fault:"
	$(KCHECK) examples/downsample/faulty.kcheck.json; test $$? = 1
	@echo; echo "The same kernel, mended:"
	$(KCHECK) examples/downsample/fixed.kcheck.json

test:
	@scripts/install-deps test
	@test $(PORTABLE) = OFF || scripts/install-deps release
	@# Configure again: an earlier build may predate the tests' Python environment.
	@$(MAKE) --no-print-directory all \
	  CMAKE_FLAGS='$(CMAKE_FLAGS) -DKCHECK_BUILD_TESTS=ON -DKCHECK_PORTABLE=$(PORTABLE)'
	$(CTEST)

quick: all
	$(CTEST) -L quick

sanitize:
	rm -f $(BUILD)-sanitize/sanitizer-reports/*
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)-sanitize PORTABLE=OFF \
	  CMAKE_FLAGS=-DKCHECK_SANITIZE=ON; \
	  status=$$?; ! grep -rE 'ERROR|runtime error' $(BUILD)-sanitize/sanitizer-reports && exit $$status

# clang-tidy is several times slower with precompiled headers, which also hide missing includes.
lint:
	@scripts/install-deps lint
	@$(MAKE) --no-print-directory configure BUILD=$(BUILD)/lint \
	  CMAKE_FLAGS='$(CMAKE_FLAGS) --log-level=WARNING -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON'
	scripts/lint $(BUILD)/lint '$(SINCE)'

bench: all
	@scripts/install-deps bench
	$(PYTHON) bench/single.py $(KCHECK) "$(CASES)"
	$(PYTHON) bench/batch.py $(KCHECK) "$(CASES)"
	$(PYTHON) bench/scaling.py $(KCHECK)
	PYTHONPATH=python:bench/generators $(PYTHON) bench/check_oob.py $(KCHECK)

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)" --strip

wheel:
	@scripts/install-deps wheel
	@$(MAKE) --no-print-directory configure CMAKE_FLAGS='$(CMAKE_FLAGS) -DKCHECK_PORTABLE=ON'
	cmake --build $(BUILD) -j $(JOBS) --target kcheck kcheck_preload kcheck_runtime
	scripts/pack-wheel $(BUILD) dist

check-wheel: wheel
	@scripts/install-deps release
	cmake --build $(BUILD) -j $(JOBS) --target linked-launcher
	KCHECK_BUILD_DIR=$(BUILD) KCHECK_WHEEL_DIR=dist $(PYTHON) -m pytest -q -rs test/release

clean:
	test ! -f $(BUILD)/build.ninja || cmake --build $(BUILD) --target clean
