TESTS += tests/export/test_export.py
EXTRA_DIST += tests/export/load.js tests/export/test_export.py
