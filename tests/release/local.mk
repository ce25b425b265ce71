TESTS += tests/release/test_install.py tests/release/test_scripts.py
EXTRA_DIST += tests/release/test_install.py tests/release/test_scripts.py
