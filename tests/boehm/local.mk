BOEHM_TESTS = tests/boehm/test_heap.py tests/boehm/test_running.py

TESTS += $(BOEHM_TESTS)
EXTRA_DIST += $(BOEHM_TESTS) tests/boehm/Traps.cs
