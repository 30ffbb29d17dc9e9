# Each target installs what it needs into .env, and builds only what it needs.

JOBS ?= $(shell nproc)
ENV := $(shell realpath -m .env)
NINJA := $(ENV)/bin/ninja -C build -j $(JOBS)
USERS_PATH := $(PATH)
PYTHON ?= $(shell PATH='$(USERS_PATH)' command -v python3)
DEMO := out/demo

export PATH := $(ENV)/bin:$(PATH)
# One compile cache serves every clone: paths are made relative, and equal compilers are told by version.
export CCACHE_DIR ?= $(HOME)/.cache/anyrig/ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export CCACHE_COMPILERCHECK := %compiler% --version

CONFIGURE := $(ENV)/bin/cmake -S . -B build -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
	-DCMAKE_PREFIX_PATH=$(ENV) -DCMAKE_CXX_COMPILER=$(ENV)/bin/g++ -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
WITH_TORCH := -DANYRIG_TORCH_PREFIX=$(shell realpath -m .env-nn)

.PHONY: help build core view python wheel debian demo test sanitize fuzz figures lint format benchmark clean configure-dev
.NOTPARALLEL:

help: ## List these targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t 12

build: ## Build build/bin/anyrig, with the networks' module that models need
	@tools/environment.sh
	@tools/environment.sh nn
	@$(CONFIGURE) $(WITH_TORCH)
	@$(NINJA) anyrig anyrig-nn

core: ## Build it without fetching LibTorch
	@tools/environment.sh
	@test -f build/build.ninja || $(CONFIGURE)
	@$(NINJA) anyrig

view: ## Build it with the Rerun module, which --view needs
	@tools/environment.sh
	@tools/environment.sh view
	@$(CONFIGURE) -DANYRIG_RERUN_PREFIX=$(shell realpath -m .env-view)
	@$(NINJA) anyrig

python: configure-dev ## Build the Python package, with the networks, into build/site
	@$(NINJA) anyrig_python
	@$(ENV)/bin/cmake --install build --component python --prefix build/site >/dev/null

wheel: ## Build a wheel that needs nothing of this checkout, into dist; PYTHON=... picks its Python
	ANYRIG_LIBRARIES=bundled $(PYTHON) -m pip wheel --no-deps --wheel-dir dist .

debian: ## Build build-debian/bin/anyrig with the system's own compiler and libraries
	PATH='$(USERS_PATH)' cmake -S . -B build-debian -DCMAKE_BUILD_TYPE=Release
	PATH='$(USERS_PATH)' cmake --build build-debian --parallel $(JOBS)

demo: core ## Render a drive of a four-camera rig, run on it and score the result
	build/bin/anyrig simulate --rig kitti-360 --length 150 -o $(DEMO)/recording --overwrite
	build/bin/anyrig run $(DEMO)/recording -o $(DEMO)/run --overwrite
	build/bin/anyrig eval $(DEMO)/run/trajectory.tum $(DEMO)/recording/truth.tum
	@tools/screenshot.sh $(DEMO)/run/report.html $(DEMO)/demo.png
	@echo "Open $(DEMO)/run/report.html. The images and their truth are in $(DEMO)/recording."

test: python ## Run the unit tests, and those of the command, Python and the packages
	@$(NINJA)
	$(ENV)/bin/ctest --test-dir build --parallel $(JOBS) --output-on-failure --no-tests=error --progress
	$(ENV)/bin/pytest --quiet -rs

sanitize: configure-dev ## Run the tests under the address, undefined-behaviour and thread sanitizers
	JOBS=$(JOBS) tools/sanitize.sh address
	JOBS=$(JOBS) tools/sanitize.sh thread

fuzz: configure-dev ## Fuzz each parser for ten minutes; FUZZ_S=... sets the seconds, PARSERS="..." picks some
	JOBS=$(JOBS) tools/sanitize.sh fuzz $(PARSERS)

lint: configure-dev ## Check format, static analysis and types; FILES="..." picks files
	$(ENV)/bin/python tools/lint.py --jobs $(JOBS) $(FILES)

format: ## Format all C++ and Python
	@tools/environment.sh dev
	$(ENV)/bin/python tools/lint.py --format $(FILES)

benchmark: configure-dev ## Time the kernels; FLAGS="..." goes to Google Benchmark
	@$(NINJA) benchmarks/all
	for name in $(basename $(notdir $(wildcard benchmarks/*_benchmark.cpp))); do build/bin/$$name $(FLAGS) || exit; done

figures: core ## Measure accuracy and speed on the public datasets under DATA=..., and on rendered recordings
	$(if $(DATA),$(ENV)/bin/python benchmarks/figures.py "$(DATA)")
	@tools/environment.sh dev
	$(ENV)/bin/python benchmarks/all_round.py

clean: ## Remove the build and the demo's output, but not the environment
	rm -rf build build-address build-thread build-wheel build-debian dist $(DEMO)

configure-dev:
	@tools/environment.sh dev
	@tools/environment.sh nn
	@$(CONFIGURE) $(WITH_TORCH) -DANYRIG_TESTS=ON -DANYRIG_PYTHON=ON -DPython_EXECUTABLE=$(ENV)/bin/python
