TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON)
AM_PY_LOG_FLAGS = -B
AM_TESTS_ENVIRONMENT = \
	export PYTHONPATH='$(abs_top_srcdir)/tests' BUILD_DIR='$(abs_top_builddir)' CC='$(CC)';

include tests/tenure/local.mk
include tests/harness/local.mk
include tests/access/local.mk
include tests/snapshot/local.mk
include tests/release/local.mk
include tests/report/local.mk
include tests/inspect-tenure/local.mk
include tests/mono/local.mk
include tests/boehm/local.mk
include tests/profile/local.mk
include tests/fuzz/local.mk
include tests/analysis/local.mk
include tests/shell/local.mk
include tests/diagnose/local.mk
include tests/budgets/local.mk
include tests/hangs/local.mk
include tests/lines/local.mk
include tests/limits/local.mk
include tests/corpus/local.mk
include tests/mods/local.mk
include tests/native/local.mk
include tests/monitor/local.mk
include tests/stripped/local.mk
include tests/sql/local.mk
include tests/export/local.mk
include tests/docs/local.mk
include tests/arm64/local.mk
include tests/unity/local.mk
