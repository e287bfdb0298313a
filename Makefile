# Each target installs what it needs, then drives CMake. See docs/development.md.

BUILD ?= build
PREFIX ?= /usr/local
# Where the compiler and libraries come from: system (through apt), or conda (into .tools/conda).
PACKAGES := $(shell scripts/package-source.sh "$(BUILD)")
ifeq ($(PACKAGES),conda)
  # With its default shell, make 3.81 looks programs up on the PATH that it was started with.
  SHELL := bash
  export PATH := $(CURDIR)/.tools/conda/bin:$(PATH)
  PYTHON ?= python3
  toolchain = --toolchain "$(CURDIR)/cmake/Conda.cmake"
endif
# More arguments for CMake, such as -DEBB_WERROR=ON.
CMAKE_FLAGS ?=
# More arguments for the sanitizers' ctest, such as --label-exclude timed.
CTEST_FLAGS ?=
# Debian's own, for which the test packages are installed.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
# End-to-end tests mostly wait, so more of them run at once than there are cores.
PYTEST_FLAGS ?= -n 3 --dist loadfile
# A cluster-autoscaler binary for `make bench` to compare with.
PEER ?=
# The trace, and the machine list, of which `make bench` plays an hour on a real control plane.
TRACE ?= ../shared/cost/traces/dev/azure-1.csv.gz
MACHINES ?= ../shared/cost/machines-few.csv
# Where the release files will be published, for the krew manifest.
DOWNLOAD_URL ?=
# The image's processor: amd64 or arm64. Other tools put an ARCH in the environment, so not ?=.
ARCH = amd64

packages = @EBB_PACKAGES=$(PACKAGES) EBB_BUILD="$(BUILD)" scripts/install-packages.sh
configure = cmake -G Ninja -S . --log-level=WARNING $(toolchain) $(CMAKE_FLAGS)
# The demo and the sanitizers' tests take far longer to build than to run, so they are not optimised.
unoptimised = -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0
sanitized = $(unoptimised) -DCMAKE_CXX_FLAGS=-g1
cores := $(shell getconf _NPROCESSORS_ONLN)
# $(call announce,PROGRAM,CPU MINUTES) says how long a first build will take.
announce = @[ -e $(1) ] || \
  echo "Building $(1): about $$(( ($(2) + $(cores) - 1) / $(cores) )) min on $(cores) cores."

.PHONY: all configured demo test test-programs sanitize threads bench lint docs install deb dist image \
  installed-files check-release clean
.NOTPARALLEL:

all: configured
	$(call announce,$(BUILD)/ebb,14)
	@cmake --build $(BUILD) --target ebb

configured:
	$(packages) build
	@if [ ! -f $(BUILD)/build.ninja ]; then $(configure) -B $(BUILD) -DEBB_TESTS=OFF; \
	elif [ -n "$(CMAKE_FLAGS)" ]; then $(configure) -B $(BUILD); fi

demo:
	$(packages) build
	$(call announce,$(BUILD)/demo/ebb-demo,4)
	@$(configure) -B $(BUILD)/demo $(unoptimised) -DEBB_TESTS=OFF
	@cmake --build $(BUILD)/demo --target ebb-demo
	@$(BUILD)/demo/ebb-demo
	@echo && echo 'To get ebb itself, run "make" for $(BUILD)/ebb, or "make install".'

test-programs:
	$(packages) build test
	$(call announce,$(BUILD)/ebb,18)
	@$(configure) -B $(BUILD) -DEBB_TESTS=ON
	@cmake --build $(BUILD)

test: test-programs
	@scripts/install-tools.sh
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $(cores)
	PATH="$(CURDIR)/.tools/bin:$$PATH" EBB="$(abspath $(BUILD))/ebb" \
	  $(PYTHON) -m pytest -q $(PYTEST_FLAGS)

sanitize:
	$(packages) build test sanitize
	@$(configure) -B $(BUILD)-sanitize $(sanitized) -DEBB_SANITIZE=address,undefined \
	  -DEBB_FUZZ_SEEDS=ON
	@cmake --build $(BUILD)-sanitize --target unit-tests
	ctest --test-dir $(BUILD)-sanitize --output-on-failure --no-tests=error --parallel $(cores) \
	  --label-regex unit $(CTEST_FLAGS)

# The engine, the readers and the API client are what runs on several threads.
threads:
	$(packages) build test sanitize
	@$(configure) -B $(BUILD)-threads $(sanitized) -DEBB_SANITIZE=thread
	@cmake --build $(BUILD)-threads --target model_test decide_test ingest_test kube_test live_test
	ctest --test-dir $(BUILD)-threads --output-on-failure --no-tests=error --parallel $(cores) \
	  --tests-regex '^(model|decide|ingest|kube|live)$$' $(CTEST_FLAGS)

bench:
	$(packages) build test
	@$(configure) -B $(BUILD) -DEBB_BENCH=ON
	@cmake --build $(BUILD) --target benchmarks
	@scripts/install-tools.sh
	$(PYTHON) bench/cost.py $(BUILD)
	$(PYTHON) bench/offline.py $(BUILD)
	$(PYTHON) bench/shapes.py $(BUILD)
	PYTHONPATH=tests/e2e:tests/clouds $(PYTHON) bench/serve.py $(BUILD)
	PYTHONPATH=tests/e2e $(PYTHON) bench/page.py $(BUILD)
	PATH="$(CURDIR)/.tools/bin:$$PATH" PYTHONPATH=tests/e2e:tests/clouds \
	  $(PYTHON) bench/live.py $(BUILD) $(if $(PEER),--peer "$(PEER)")
	PATH="$(CURDIR)/.tools/bin:$$PATH" PYTHONPATH=tests/e2e:tests/clouds \
	  $(PYTHON) bench/real_hour.py $(BUILD) "$(TRACE)" "$(MACHINES)"

lint:
	$(packages) lint
	@$(MAKE) --no-print-directory test-programs
	@scripts/install-tools.sh lint
	@scripts/lint.sh
	@scripts/tidy.sh $(BUILD)

docs: all
	@$(PYTHON) scripts/write_docs.py $(BUILD)/ebb

installed-files: configured
	$(call announce,$(BUILD)/ebb,14)
	@cmake --build $(BUILD) --target installed-files

install: installed-files
	@cmake --install $(BUILD) --prefix "$(PREFIX)" --strip

deb:
	$(packages) deb
	@$(MAKE) --no-print-directory installed-files
	@cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

dist:
	@EBB_PACKAGES=system scripts/install-packages.sh release
	@BUILD="$(BUILD)" DOWNLOAD_URL="$(DOWNLOAD_URL)" release/dist.sh

image:
	@EBB_PACKAGES=system scripts/install-packages.sh release image
	@BUILD="$(BUILD)" release/build.sh $(ARCH) ebb
	@BUILD="$(BUILD)" release/image.sh $(ARCH) "$(BUILD)/dist/ebb-image$(filter-out -amd64,-$(ARCH)).tar"

# dist comes last, so that its checksums cover the images. With CI set, no test is skipped.
check-release:
	$(packages) test release-test
	@EBB_PACKAGES=conda scripts/install-packages.sh build test libcxx
	@CI=true scripts/install-tools.sh
	@$(MAKE) --no-print-directory image ARCH=arm64
	@$(MAKE) --no-print-directory image deb dist ARCH=amd64
	CI=true PATH="$(CURDIR)/.tools/bin:$$PATH" BUILD="$(BUILD)" EBB="$(abspath $(BUILD))/ebb" \
	  $(PYTHON) -m pytest -q tests/release

clean:
	rm -rf $(BUILD) $(BUILD)-conda $(BUILD)-sanitize $(BUILD)-threads
