# `make run`, `make esp32` and `make test` set up all that they need.
#   make run LEVELS=normal SUITES=ECDHE-ECDSA OUT=runs/mine LIBRARY=mbedtls-2.28.10.tar.bz2

PYTHON ?= python3
LEVELS ?= all
SUITES ?=
LIBRARY ?=
OUT ?= runs/default

# Recipes read these from the environment, so that the shell takes no value for code.
export LEVELS SUITES LIBRARY OUT

BIN := .venv/bin
# By its path. Otherwise, beside a clone named tlscost, Python would take that folder for the package.
EDITABLE := --config-settings editable_mode=compat --editable
RUN_PACKAGES := binutils gcc graphviz libc6-dev libpapi-dev openssl python3-venv util-linux valgrind
ESP32_PACKAGES := gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf qemu-system-misc qemu-system-riscv
CORTEX_PACKAGES := gcc-arm-none-eabi picolibc-arm-none-eabi qemu-system-arm
AVR_PACKAGES := avr-libc gcc-avr libsimavr-dev
PEER_PACKAGES := curl libcoap3-bin mosquitto mosquitto-clients nginx
TEST_PACKAGES := chromium chromium-driver cmake git $(PEER_PACKAGES) $(AVR_PACKAGES) $(ESP32_PACKAGES) $(CORTEX_PACKAGES)
LINT_PACKAGES := clang-format clang-tidy libclang-rt-dev shellcheck $(AVR_PACKAGES) $(ESP32_PACKAGES) $(CORTEX_PACKAGES)

# The tests start the program a thousand times, which must not compile its modules each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run esp32 test test-slow lint bench bench-answers bench-model bench-plan accuracy docs summaries setup
.PHONY: bench-measuring drift run-packages dev-setup clean

run: setup
	@scripts/run_all_ciphersuites.sh "$$OUT" --levels "$$LEVELS" \
		$(if $(value SUITES),--suites "$$SUITES") $(if $(value LIBRARY),--library "$$LIBRARY")

# It has defaults of its own for OUT and LEVELS, so it passes on only what the user set.
esp32: setup
	@scripts/install_packages.sh $(ESP32_PACKAGES)
	@scripts/crosscheck_esp32.sh $(if $(filter-out file,$(origin OUT)),"$$OUT") \
		$(if $(filter-out file,$(origin LEVELS)),--levels "$$LEVELS") \
		$(if $(value SUITES),--suites "$$SUITES") $(if $(value LIBRARY),--library "$$LIBRARY")

test: dev-setup
	@scripts/install_packages.sh $(TEST_PACKAGES)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m "not slow"

test-slow: dev-setup
	@scripts/install_packages.sh $(TEST_PACKAGES)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m slow

lint: dev-setup
	@scripts/install_packages.sh $(LINT_PACKAGES)
	PATH="$$PWD/$(BIN):$$PATH" .ci/lint

bench: setup
	$(BIN)/python benchmarks/sweep_speed.py

bench-answers: setup
	$(BIN)/python benchmarks/answer_speed.py

bench-measuring: setup
	@scripts/install_packages.sh $(ESP32_PACKAGES) $(CORTEX_PACKAGES)
	$(BIN)/python benchmarks/measuring_speed.py

bench-model: setup
	@scripts/install_packages.sh $(ESP32_PACKAGES) $(CORTEX_PACKAGES)
	$(BIN)/python benchmarks/model_speed.py

bench-plan: setup
	@scripts/install_packages.sh $(CORTEX_PACKAGES)
	$(BIN)/python benchmarks/plan_speed.py

accuracy: setup
	$(BIN)/tlscost run --engines callgrind --out runs/reused
	$(BIN)/tlscost run --engines callgrind --out runs/exact --exact
	$(BIN)/python benchmarks/reuse_error.py runs/reused runs/exact

drift: setup
	@scripts/install_packages.sh $(ESP32_PACKAGES) $(CORTEX_PACKAGES)
	$(BIN)/python benchmarks/reference_drift.py $(if $(value LIBRARY),"$$LIBRARY")

docs: setup
	$(BIN)/python scripts/commands_page.py

# After a change to the reference results, or to how figures are derived from their counts.
summaries: setup
	$(BIN)/python -m tlscost.analysis.data.summaries

setup: .venv/installed

dev-setup: .venv/installed-dev

run-packages:
	@scripts/install_packages.sh $(RUN_PACKAGES)

.venv/installed: pyproject.toml | run-packages
	@echo "Installing tlscost into .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet $(EDITABLE) .
	@touch $@

.venv/installed-dev: .venv/installed
	@$(BIN)/python -m pip install --quiet $(EDITABLE) '.[dev]'
	@touch $@

clean:
	rm -rf .venv build dist ./*.egg-info
