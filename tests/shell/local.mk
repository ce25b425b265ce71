SHELL_TESTS = \
	tests/shell/test_files.py \
	tests/shell/test_manual.py \
	tests/shell/test_scripts.py \
	tests/shell/test_terminal.py
TESTS += $(SHELL_TESTS)
EXTRA_DIST += $(SHELL_TESTS) tests/shell/__init__.py tests/shell/terminal.py
