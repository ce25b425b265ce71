TESTS += tests/docs/test_examples.py
EXTRA_DIST += tests/docs/test_examples.py
EXTRA_DIST += docs/reading-values.md
