TESTS += tests/docs/test_examples.py tests/docs/test_structure.py
EXTRA_DIST += tests/docs/test_examples.py tests/docs/test_structure.py
