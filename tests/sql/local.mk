TESTS += tests/sql/test_comparisons.py tests/sql/test_sql.py
EXTRA_DIST += tests/sql/__init__.py tests/sql/Jobs.cs tests/sql/Ledger.cs tests/sql/ledger.py \
	tests/sql/test_comparisons.py tests/sql/test_sql.py
