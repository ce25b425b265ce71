LINE_TESTS = tests/lines/test_lines.py tests/lines/test_locals.py

TESTS += $(LINE_TESTS)
EXTRA_DIST += $(LINE_TESTS) \
	tests/lines/__init__.py \
	tests/lines/Allocates.cs \
	tests/lines/Dies.cs \
	tests/lines/Lines.cs \
	tests/lines/Pending.cs \
	tests/lines/common.py \
	tests/lines/host.c
