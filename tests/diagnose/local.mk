# Blame, diagnose's findings about memory, and class patterns.
DIAGNOSE_TESTS = tests/diagnose/test_blame.py tests/diagnose/test_growth.py \
	tests/diagnose/test_looks.py tests/diagnose/test_names.py tests/diagnose/test_patterns.py
TESTS += $(DIAGNOSE_TESTS)
EXTRA_DIST += $(DIAGNOSE_TESTS) tests/diagnose/__init__.py tests/diagnose/Leaky.cs \
	tests/diagnose/Growing.cs tests/diagnose/Names.cs tests/diagnose/Zoo.cs
